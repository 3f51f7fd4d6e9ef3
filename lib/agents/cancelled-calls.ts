import { entryOf } from '../engine/flow';
import { isConversationStart } from '../executors/agent-traits';
import { ChatMessage, type ToolCall } from '../messages/chat/chat-message';
import { Conversation } from '../messages/chat/conversation';
import type { NodeContext } from '../runtime/deliveries/node-context';
import type { CallWatcher } from './tool-call';

/*
 * A cancel drops a turn, but not what its tools have done. A model that is not told of a payment
 * would make it again, so each call is kept until the run has finished with its input.
 */

/** The key of a pattern's state, or of an agent's `local`, that a cancel fills with `KeptCall`s. */
export const CANCELLED_CALLS = 'cancelled calls';

const UNKNOWN =
  'The run was cancelled while this call was under way, so its outcome is unknown. ' +
  'Find out whether it took effect before you repeat it.';
const NOT_RUN = 'The run was cancelled before this call was approved, so it did not run.';

interface KeptCall {
  /** What the turn was replying to. */
  readonly said?: Conversation;
  /** The model's message with the calls. */
  readonly reply: ChatMessage;
  /** The latest news of one of those calls: its result, or whether it waits for approval. */
  readonly callId?: string;
  readonly result?: ChatMessage;
  readonly isWaiting?: true;
}

/** Keeps the tool calls of one turn, for the conversation that outlasts a cancel. */
export class CallKeeper {
  private readonly place: 'state' | 'local' | undefined;
  /** A pattern has stored its input already. An agent's own memory needs it, once. */
  private unkept: Conversation | undefined;

  constructor(
    private readonly node: NodeContext,
    hasMemory: boolean,
    incoming: Conversation,
  ) {
    if (isConversationStart(node.outermostStart)) this.place = 'state';
    else if (hasMemory && !node.isInChild) [this.place, this.unkept] = ['local', incoming];
  }

  keepCalls(reply: ChatMessage): void {
    this.keep({ reply });
  }

  keepWaiting(reply: ChatMessage, { id }: ToolCall): void {
    this.keep({ reply, callId: id, isWaiting: true });
  }

  watcherOf(reply: ChatMessage, { id: callId }: ToolCall): CallWatcher {
    return {
      onResult: (result) => this.keep({ reply, callId, result }),
      onApproved: async () => {
        this.keep({ reply, callId });
        if (this.place) await this.node.save();
      },
    };
  }

  private keep(news: KeptCall): void {
    if (!this.place) return;
    // Inside a sub-workflow, the text beside the calls may be a draft that nobody has reviewed.
    const isDraft = this.node.isInChild && news.reply.content !== '';
    const reply = isDraft
      ? new ChatMessage({ ...news.reply, content: '', providerData: undefined })
      : news.reply;
    this.node.keepForCancel(this.place, CANCELLED_CALLS, {
      ...news,
      reply,
      ...(this.unkept && { said: this.unkept }),
    });
    this.unkept = undefined;
  }
}

/** What a cancel has left under `CANCELLED_CALLS`, as a conversation in which every call has a result. */
export function cancelledCalls(stored: unknown): Conversation | undefined {
  if (stored === undefined) return undefined;
  const byReply = new Map<string, KeptCall[]>();
  for (const kept of stored as KeptCall[]) entryOf(byReply, kept.reply.id, () => []).push(kept);
  return new Conversation(
    [...byReply.values()].flatMap((news) => {
      const { reply } = news[0]!;
      const calls = reply.toolCalls!;
      const latest = calls.map(({ id }) => news.filter(({ callId }) => callId === id).at(-1));
      const said = news.flatMap((one) => one.said ?? []);
      // Calls that all still waited for approval have done nothing to tell of.
      if (latest.every((one) => one?.isWaiting)) return said;
      return [...said, reply, ...calls.map((call, at) => resultOf(reply, call, latest[at]))];
    }),
  );
}

function resultOf(reply: ChatMessage, call: ToolCall, news: KeptCall | undefined): ChatMessage {
  const { result, isWaiting } = news ?? {};
  if (result) return result;
  return new ChatMessage({
    ...{ id: `${reply.id}-${call.id}`, role: 'tool', authorName: reply.authorName },
    ...{
      content: isWaiting ? NOT_RUN : UNKNOWN,
      toolCallId: call.id,
      toolName: call.name,
      isError: true,
    },
  });
}

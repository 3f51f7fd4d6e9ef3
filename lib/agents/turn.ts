import { quote } from '../errors/phrases';
import { describeIssues } from '../errors/refusals';
import { SuperstepError, type ValidationIssue } from '../errors/superstep-error';
import { AgentResponse } from '../messages/chat/agent-response';
import { totalUsage, type Usage } from '../messages/chat/calls';
import { ChatMessage, type ToolCall } from '../messages/chat/chat-message';
import { Conversation } from '../messages/chat/conversation';
import type { NodeContext } from '../runtime/deliveries/node-context';
import type { AgentSetup } from './agent-options';
import { ToolApprovalRequest } from './approval';
import { CallKeeper, CANCELLED_CALLS, cancelledCalls } from './cancelled-calls';
import { historyOf } from './history';
import { wholeReply } from './model-call';
import { parseOutput } from './structured-output';
import { callTool, type Decision } from './tool-call';

const MOST_CORRECTIONS = 2;

/** The key in `ctx.local` of the conversation as it stood at the node's last response. */
const MEMORY = 'thread';

/** How far a turn has come. While it waits for approval, this is kept in `ctx.local`. */
interface Progress {
  readonly incoming: Conversation;
  readonly messages: ChatMessage[];
  /** The ids of replies that did not fit the output type, and of our corrections. */
  readonly drafts: string[];
  /** For each call of the last message, once it has one. */
  results: (ChatMessage | null)[];
  usage: Usage;
  modelCalls: number;
  toolRounds: number;
  corrections: number;
}

/** One response in the making. On a retry or a resume it runs again, over its saved steps. */
export class Turn {
  private history: ChatMessage[] | undefined;
  private readonly keeper: CallKeeper;

  private constructor(
    private readonly setup: AgentSetup,
    private readonly node: NodeContext,
    private readonly progress: Progress,
  ) {
    this.keeper = new CallKeeper(node, this.hasMemory, progress.incoming);
  }

  static begin(setup: AgentSetup, node: NodeContext, incoming: Conversation): Turn {
    const counts = { usage: totalUsage([]), modelCalls: 0, toolRounds: 0, corrections: 0 };
    return new Turn(setup, node, { incoming, messages: [], drafts: [], results: [], ...counts });
  }

  static resume(setup: AgentSetup, node: NodeContext): Turn {
    const progress = node.ctx.local.get<Progress>(turnIdOf(node))!;
    node.ctx.local.delete(turnIdOf(node));
    return new Turn(setup, node, progress);
  }

  /** Works until the agent responds, or waits. `approvals` are for the calls that it waited on. */
  async run(approvals?: ReadonlyMap<string, Decision>): Promise<void> {
    const { setup, progress } = this;
    for (;;) {
      if (progress.results.length > 0) {
        await this.callTools(approvals);
        approvals = undefined;
        if (progress.results.includes(null)) return this.wait();
        const results = progress.results.splice(0) as ChatMessage[];
        progress.messages.push(...results);
        if (results.some((one) => !one.isError && this.endsTurn(one.toolName!))) {
          return this.respond();
        }
      }
      if (progress.toolRounds >= setup.maxTurns) throw this.outOfTurns();
      const { message, isSpent } = await this.nextReply();
      progress.messages.push(message);
      if (message.toolCalls) {
        // No tool runs for a result that the model will not get to read.
        const isLast = ++progress.toolRounds >= setup.maxTurns;
        if (isLast && !message.toolCalls.some(({ name }) => this.endsTurn(name))) {
          throw this.outOfTurns();
        }
        progress.results = message.toolCalls.map(() => null);
      } else if (setup.output) {
        const parsed = await parseOutput(setup.output.type, message.content);
        if (parsed.ok) return this.respond(parsed.value);
        this.correct(message, parsed.issues, isSpent);
      } else {
        return this.respond();
      }
    }
  }

  private nextReply(): Promise<{ message: ChatMessage; isSpent: boolean }> {
    const { setup, node, progress } = this;
    return wholeReply(setup, node, {
      nextStep: () => `model ${++progress.modelCalls}`,
      messages: () => this.modelInput(),
      onReply: (message) => message.toolCalls && this.keeper.keepCalls(message),
      count: (usage) => (progress.usage = totalUsage([progress.usage, usage])),
    });
  }

  private async modelInput(): Promise<ChatMessage[]> {
    const { setup, progress } = this;
    if (!this.history) {
      const all = setup.thread.concat(...this.soFar);
      this.history = await historyOf(all, setup.historyFilter);
    }
    if (this.history.length > 0) return [...this.history, ...progress.messages];
    const cause = setup.historyFilter ? 'its historyFilter kept none' : 'it was sent none';
    const message = `agent ${quote(setup.agent.name)} has no message to reply to: ${cause}.`;
    throw new SuperstepError('INVALID_INPUT', message);
  }

  /** Runs the calls side by side. All of them end, and are saved, before a failure is passed on. */
  private async callTools(approvals: ReadonlyMap<string, Decision> | undefined): Promise<void> {
    const { setup, node, progress } = this;
    const reply = progress.messages.at(-1)!;
    const calls = reply.toolCalls!;
    const outcomes = await Promise.allSettled(
      calls.map(async (call, position) => {
        if (approvals && !approvals.has(call.id)) return undefined;
        const step = `tool ${progress.modelCalls}.${position + 1}`;
        return callTool(
          setup,
          node,
          step,
          call,
          approvals?.get(call.id),
          this.keeper.watcherOf(reply, call),
        );
      }),
    );
    for (const [position, outcome] of outcomes.entries()) {
      if (outcome.status === 'rejected') throw outcome.reason;
      if (outcome.value instanceof ChatMessage) progress.results[position] = outcome.value;
      else if (outcome.value) this.ask(reply, calls[position]!, outcome.value.shown);
    }
  }

  private ask(reply: ChatMessage, call: ToolCall, input: unknown): void {
    // Later input may have passed this turn while it waited, so what it was sent comes first.
    const said = lastOfUser(this.progress.incoming) ?? lastOfUser(new Conversation(this.soFar));
    const request = new ToolApprovalRequest(this.setup.agent.name, call.name, call.id, input, said);
    this.node.requestInGroup(request, turnIdOf(this.node));
    this.keeper.keepWaiting(reply, call);
  }

  private correct(draft: ChatMessage, issues: readonly ValidationIssue[], isSpent: boolean): void {
    const { setup, progress } = this;
    const reasons = describeIssues(issues);
    if (++progress.corrections > MOST_CORRECTIONS) {
      if (!isSpent) {
        const message =
          `the reply of agent ${quote(setup.agent.name)} did not fit its output type after ` +
          `${MOST_CORRECTIONS} corrections: ${reasons}.`;
        throw new SuperstepError('INVALID_OUTPUT', message, { issues });
      }
      // This reply has failed an attempt already. The next attempt gets chances of its own.
      progress.corrections = 0;
    }
    const correction = new ChatMessage({
      id: `${draft.id}-fix`,
      role: 'user',
      content: `Your reply was refused: ${reasons}. Reply again, with only the corrected JSON.`,
    });
    progress.messages.push(correction);
    progress.drafts.push(draft.id, correction.id);
  }

  /** Other turns may pass meanwhile. They see what this one was sent, and it stays before them. */
  private wait(): void {
    this.node.ctx.local.set(turnIdOf(this.node), this.progress);
    this.remember(new Conversation(this.soFar));
  }

  private respond(value?: unknown): void {
    const { drafts, usage } = this.progress;
    const messages = this.progress.messages.filter(({ id }) => !drafts.includes(id));
    const conversation = new Conversation([...this.soFar, ...messages]);
    this.remember(conversation);
    const authorName = this.setup.agent.name;
    this.node.respond(new AgentResponse({ authorName, messages, conversation, usage, value }));
  }

  private remember(conversation: Conversation): void {
    if (!this.hasMemory) return;
    const { local } = this.node.ctx;
    local.set(MEMORY, conversation);
    if (local.get(CANCELLED_CALLS)) local.delete(CANCELLED_CALLS);
  }

  private get soFar(): Conversation[] {
    const { incoming } = this.progress;
    if (!this.hasMemory) return [incoming];
    const { local } = this.node.ctx;
    const earlier = [local.get<Conversation>(MEMORY), cancelledCalls(local.get(CANCELLED_CALLS))];
    return [...earlier.filter((one) => one !== undefined), incoming];
  }

  private get hasMemory(): boolean {
    return this.setup.memory && !this.node.worksInParallel;
  }

  private endsTurn(toolName: string): boolean {
    return this.setup.tools[toolName]?.endsTurn === true;
  }

  private outOfTurns(): SuperstepError {
    const { agent, maxTurns } = this.setup;
    return new SuperstepError(
      'MAX_TURNS',
      `agent ${quote(agent.name)} still called tools after ${maxTurns} model calls. ` +
        'Raise its maxTurns and resume the run, or change its instructions.',
    );
  }
}

/** The delivery that began the turn. Its requests carry this id, and so their answers find it. */
function turnIdOf(node: NodeContext): string {
  return node.answeredGroup ?? node.deliveryId;
}

function lastOfUser({ messages }: Conversation): ChatMessage | undefined {
  return messages.filter(({ role }) => role === 'user').at(-1);
}

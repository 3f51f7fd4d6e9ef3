import { createHash } from 'node:crypto';
import type { WorkflowContext } from '../executors/workflow-context';
import { AgentResponse } from '../messages/chat/agent-response';
import { ChatMessage, type ChatMessageFields } from '../messages/chat/chat-message';
import { Conversation, isChat, type Chat } from '../messages/chat/conversation';
import { plainMessage } from '../messages/chat/plain-message';
import { union, UnionToken } from '../messages/type-token';
import { NodeContext } from '../runtime/deliveries/node-context';

type Item = string | ChatMessageFields | Conversation | AgentResponse;

/** What an agent takes: text, a message, a conversation, a response, or a list of those. */
export type AgentInput = Item | readonly (Item | readonly Item[])[];

const item = union(String, ChatMessage, Conversation, AgentResponse, plainMessage);

/** The token for a handler that takes whatever an agent does. */
export const AgentInput = new UnionToken(
  [item, [union(item, [item])]] as const,
  'text or chat messages',
);

/**
 * The conversation that a handler's message stands for. Text becomes a user's message, and the
 * same one in every node that got it, so branches that meet again do not repeat it.
 */
export function conversationOf(input: AgentInput, ctx: WorkflowContext): Conversation {
  const { origin } = new NodeContext(ctx);
  return toConversation(input, (position) =>
    createHash('sha256')
      .update(JSON.stringify([...origin, position]))
      .digest('hex')
      .slice(0, 16),
  );
}

export function toConversation(input: AgentInput, idAt?: (position: number) => string) {
  const items: Item[] = [input].flat(2);
  const parts = items.map((one, position): Chat => {
    if (isChat(one)) return one;
    if (one instanceof AgentResponse) return one.conversation;
    const fields: ChatMessageFields =
      typeof one === 'string' ? { role: 'user', content: one } : one;
    return new ChatMessage({ ...fields, id: fields?.id ?? idAt?.(position) });
  });
  const [first] = parts;
  return parts.length === 1 && first instanceof Conversation ? first : new Conversation(parts);
}

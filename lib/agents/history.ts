import { kindOf } from '../errors/phrases';
import { ChatMessage, type ChatMessageFields } from '../messages/chat/chat-message';
import { Conversation } from '../messages/chat/conversation';
import type { HistoryFilter } from './agent-options';

/** What a model may see of a conversation. */
export async function historyOf(
  conversation: Conversation,
  filter: HistoryFilter | undefined,
): Promise<ChatMessage[]> {
  if (!filter) return withPairedCalls(conversation.messages);
  const kept = await filter(conversation.messages);
  if (!Array.isArray(kept)) {
    throw new TypeError(`its historyFilter must return a list of messages, not ${kindOf(kept)}.`);
  }
  return withPairedCalls(new Conversation(kept as ChatMessageFields[]).messages);
}

/** Providers refuse a call without its result, or the reverse, and a filter may cut anywhere. */
function withPairedCalls(messages: readonly ChatMessage[]): ChatMessage[] {
  const paired: ChatMessage[] = [];
  for (const [at, message] of messages.entries()) {
    if (message.role === 'tool') continue;
    if (!message.toolCalls?.length) {
      paired.push(message);
      continue;
    }
    const results = new Map<string | undefined, ChatMessage>();
    for (let next = at + 1; messages[next]?.role === 'tool'; next++) {
      results.set(messages[next]!.toolCallId, messages[next]!);
    }
    const toolCalls = message.toolCalls.filter(({ id }) => results.has(id));
    if (toolCalls.length === message.toolCalls.length) paired.push(message);
    else if (toolCalls.length > 0 || message.content !== '') {
      // What the provider kept describes the message as it was.
      paired.push(new ChatMessage({ ...message, toolCalls, providerData: undefined }));
    }
    paired.push(...toolCalls.map(({ id }) => results.get(id)!));
  }
  return paired;
}

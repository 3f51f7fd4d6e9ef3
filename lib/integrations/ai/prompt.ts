import type { ModelMessage } from 'ai';
import type { ChatMessage } from '../../index';
import { assistantParts } from './provider-data';

interface Reader {
  readonly name: string;
  readonly instructions: string;
  readonly modelInfo: { readonly provider: string };
}

/** A model takes a last message of its own as text to complete, and some refuse a first one. */
const NUDGE: ModelMessage = { role: 'user', content: 'Continue.' };

/** A conversation among many, as one of them sees it: only its own messages are the assistant's. */
export function toPrompt(reader: Reader, history: readonly ChatMessage[], lastInstruction = '') {
  // Not every provider takes a system message in the middle of a conversation.
  const notes = history.filter(({ role }) => role === 'system').map(({ content }) => content);
  const system = [reader.instructions, ...notes, lastInstruction].filter(Boolean).join('\n\n');

  const messages: ModelMessage[] = [];
  const giveTurn = () => {
    if ((messages.at(-1)?.role ?? 'assistant') === 'assistant') messages.push(NUDGE);
  };
  let caller: ChatMessage | undefined;
  for (const message of history) {
    if (message.role === 'assistant') caller = message;
    const converted = toModelMessage(reader, message, caller);
    // Providers refuse an empty message.
    if (!converted?.content.length) continue;
    if (converted.role === 'assistant') giveTurn();
    messages.push(converted);
  }
  giveTurn();
  return { system: system || undefined, messages };
}

/** `caller` is the last message of an assistant, and so the one that a tool's result answers. */
function toModelMessage(
  reader: Reader,
  message: ChatMessage,
  caller: ChatMessage | undefined,
): ModelMessage | undefined {
  const { role, content, authorName, toolCallId = '', isError } = message;
  const speaker = caller?.authorName ?? reader.name;
  const isOwn = speaker === reader.name;
  switch (role) {
    case 'system':
      return undefined;
    case 'user':
      return { role, content: labelled(authorName, content) };
    case 'assistant':
      if (!isOwn) return { role: 'user', content: retold(speaker, message) };
      if (!content.trim() && !message.toolCalls?.length) return undefined;
      return { role, content: assistantParts(message, reader.modelInfo.provider) };
    case 'tool': {
      const toolName = caller?.toolCalls?.find(({ id }) => id === toolCallId)?.name ?? 'a tool';
      if (!isOwn) {
        const label = `${isError ? 'error' : 'result'} of ${toolName} for ${speaker}`;
        return { role: 'user', content: `[${label}] ${content}` };
      }
      const output = { type: isError ? 'error-text' : 'text', value: content } as const;
      return { role, content: [{ type: 'tool-result', toolCallId, toolName, output }] };
    }
  }
}

function retold(speaker: string, { content, toolCalls = [] }: ChatMessage): string {
  const calls = toolCalls.map(({ name, input = {} }) =>
    labelled(`${speaker} calls ${name}`, JSON.stringify(input)),
  );
  return [labelled(speaker, content), ...calls].filter(Boolean).join('\n');
}

function labelled(label: string | undefined, text: string): string {
  if (!text.trim()) return '';
  return label ? `[${label}] ${text}` : text;
}

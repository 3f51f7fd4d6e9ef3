import { createHash } from 'node:crypto';
import type { AssistantContent, ProviderMetadata, ToolCallPart } from 'ai';
import type { ChatMessage, ToolCall } from '../../index';
import type { Step } from './generate';

/** A part of a reply, less the text and the calls: the message holds those, and is stored once. */
type Outline = { readonly providerOptions?: ProviderMetadata } & (
  | { readonly type: 'reasoning'; readonly text: string }
  | { readonly type: 'text'; readonly length: number }
  | { readonly type: 'tool-call' }
);

interface ProviderData {
  readonly provider: string;
  /** Of the text. OpenAI is sent an item's id in place of its text, which would undo an edit. */
  readonly digest: string;
  readonly parts: readonly Outline[];
}

type Parts = Exclude<AssistantContent, string>;

/** What it takes to show a provider its reply exactly as it gave it, signatures included. */
export function toProviderData(
  { content, text }: Step,
  provider: string,
): ProviderData | undefined {
  const parts = content.flatMap((part): Outline[] => {
    const providerOptions = 'providerMetadata' in part ? part.providerMetadata : undefined;
    const { type } = part;
    if (type === 'reasoning') return [{ type, text: part.text, providerOptions }];
    if (type === 'text' && part.text) return [{ type, length: part.text.length, providerOptions }];
    return type === 'tool-call' && !part.providerExecuted ? [{ type, providerOptions }] : [];
  });
  const isPlain = parts.every((part) => part.type !== 'reasoning' && !part.providerOptions);
  return isPlain ? undefined : { provider, digest: digestOf(text), parts };
}

/** An assistant's message, as `provider` is to see it. */
export function assistantParts(message: ChatMessage, provider: string): Parts {
  const { content, toolCalls = [] } = message;
  const calls = toolCalls.map(toCallPart);
  const outline = outlineOf(message, provider);
  if (!outline) return content.trim() ? [{ type: 'text', text: content }, ...calls] : calls;
  let at = 0;
  return outline.map((part) => {
    const { providerOptions } = part;
    if (part.type === 'reasoning') return part;
    if (part.type === 'tool-call') return { ...calls.shift()!, providerOptions };
    return { type: 'text', text: content.slice(at, (at += part.length)), providerOptions };
  });
}

/** It is of no use once the agent has another provider, or a filter has changed the message. */
function outlineOf({ content, toolCalls = [], providerData }: ChatMessage, provider: string) {
  const data = providerData as Partial<ProviderData> | null | undefined;
  if (data?.provider !== provider || data.digest !== digestOf(content)) return undefined;
  const calls = data.parts?.filter(({ type }) => type === 'tool-call');
  return calls?.length === toolCalls.length ? data.parts : undefined;
}

function toCallPart({ id, name, input }: ToolCall): ToolCallPart {
  // Providers refuse arguments that are not an object, even those that their own model wrote.
  const isObject = typeof input === 'object' && input !== null && !Array.isArray(input);
  return { type: 'tool-call', toolCallId: id, toolName: name, input: isObject ? input : {} };
}

function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, 12);
}

import { randomUUID } from 'node:crypto';
import { recogniseCopies } from '../../errors/copies';
import { kindOf } from '../../errors/phrases';
import { refuseIssues } from '../../errors/refusals';
import { type ValidationIssue } from '../../errors/superstep-error';
import { LARGEST_VALUE } from '../encoded';

export const ROLES = ['system', 'user', 'assistant', 'tool'] as const;

export type ChatRole = (typeof ROLES)[number];

export interface ToolCall {
  /** Unique in its message. */
  readonly id: string;
  readonly name: string;
  /** The arguments as the model wrote them: JSON data, or the text if that was not JSON. */
  readonly input: unknown;
}

/** A chat message as plain data. Wherever an agent takes a message, this will do. */
export interface ChatMessageFields {
  /** Two messages with one id are the same message, and a model sees only the first. */
  readonly id?: string;
  readonly role: ChatRole;
  readonly content: string;
  readonly authorName?: string;
  /** In an `assistant` message. */
  readonly toolCalls?: readonly ToolCall[];
  /** In a `tool` message: the call whose result this is. */
  readonly toolCallId?: string;
  readonly toolName?: string;
  readonly isError?: boolean;
  /** JSON data that the author's provider needs to see again, such as signed reasoning. */
  readonly providerData?: unknown;
}

/** One message of a conversation. It is frozen, so a run stores it once however often it is sent. */
export class ChatMessage implements ChatMessageFields {
  readonly id: string;
  readonly role: ChatRole;
  readonly content: string;
  declare readonly authorName?: string;
  declare readonly toolCalls?: readonly ToolCall[];
  declare readonly toolCallId?: string;
  declare readonly toolName?: string;
  declare readonly isError?: boolean;
  declare readonly providerData?: unknown;

  constructor(fields: ChatMessageFields) {
    refuseIssues('A chat message', issuesOfMessage(fields));
    this.id = fields.id ?? randomUUID();
    this.role = fields.role;
    this.content = fields.content;
    const { authorName, toolCalls, toolCallId, toolName, isError, providerData } = fields;
    const rest = { authorName, toolCalls, toolCallId, toolName, isError, providerData };
    Object.assign(this, frozenJson(rest));
    Object.freeze(this);
  }
}

recogniseCopies(ChatMessage, 'ChatMessage');

export function issuesOfMessage(
  value: unknown,
  roles: readonly ChatRole[] = ROLES,
): ValidationIssue[] {
  if (typeof value !== 'object' || value === null) {
    return [{ path: '', message: `expected { role, content }, got ${kindOf(value)}` }];
  }
  const fields = value as Record<keyof ChatMessageFields, unknown>;
  const { role, content, toolCalls = [], isError = false } = fields;
  const issues: ValidationIssue[] = [];
  const demand = (path: string, isMet: boolean, what: string) =>
    isMet || issues.push({ path, message: `must be ${what}` });
  demand('role', roles.includes(role as ChatRole), `one of ${roles.join(', ')}`);
  const isText = typeof content === 'string' && content.length <= LARGEST_VALUE;
  demand('content', isText, `text of at most ${LARGEST_VALUE / 1e6} MB`);
  for (const key of ['id', 'authorName', 'toolCallId', 'toolName'] as const) {
    const isNeeded = role === 'tool' && key === 'toolCallId';
    if (isNeeded || fields[key] !== undefined) demand(key, typeof fields[key] === 'string', 'text');
  }
  demand('isError', typeof isError === 'boolean', 'true or false');
  const areCalls = Array.isArray(toolCalls) && toolCalls.every(isToolCall);
  demand('toolCalls', areCalls, 'a list of { id, name, input }');
  return issues;
}

function isToolCall(call: Partial<ToolCall> | null): boolean {
  return typeof call?.id === 'string' && typeof call.name === 'string';
}

/** A live message holds exactly what a stored one would. */
function frozenJson(value: object): unknown {
  return JSON.parse(JSON.stringify(value), (_key, part: unknown) => Object.freeze(part));
}

/** A call of a tool, or its result. */
export function isToolUse({ role, toolCalls }: ChatMessage): boolean {
  return role === 'tool' || Boolean(toolCalls?.length);
}

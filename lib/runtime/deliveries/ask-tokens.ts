import { BoundedMap } from '../../engine/bounded-map';
import type { Request } from '../../engine/flow';
import type { ValidationIssue } from '../../errors/superstep-error';
import type { Codec } from '../../messages/codec';
import type { MessageType } from '../../messages/message-type';
import { parse } from '../../messages/outside-data';
import { issuesBySchema } from '../../messages/schema-check';

/*
 * The token of a `ctx.ask` exists only while its handler runs. To refuse a wrong answer at once, a
 * process keeps the tokens of its latest asks, and for any other has the JSON Schema in the request.
 */

const MOST_KEPT = 1000;

const byWorkflow = new WeakMap<Codec, Map<string, MessageType>>();

export function keepToken(codec: Codec, requestId: string, type: MessageType): void {
  const kept = byWorkflow.get(codec) ?? new BoundedMap<string, MessageType>(MOST_KEPT);
  byWorkflow.set(codec, kept.set(requestId, type));
}

export function keptToken(codec: Codec, requestId: string): MessageType | undefined {
  return byWorkflow.get(codec)?.get(requestId);
}

export async function issuesOfAnswer(
  codec: Codec,
  { id, schema }: Request,
  answer: unknown,
): Promise<readonly ValidationIssue[]> {
  const type = keptToken(codec, id);
  if (!type) return schema === undefined ? [] : issuesBySchema(schema, answer);
  const parsed = await parse(type, codec.copy(answer, 'answer'));
  return parsed.ok ? [] : parsed.issues;
}

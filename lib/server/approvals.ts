import { isDeepStrictEqual } from 'node:util';
import {
  Approval,
  toJsonSchema,
  type JsonSchema,
  type PendingRequest,
  type Responses,
} from '../index';
import { isPlainObject } from '../messages/object-kind';
import type { ServedWorkflow } from './served';

/** A workflow as one HTTP request sees it. */
export interface Visit {
  readonly workflow: ServedWorkflow;
  /** Set where the server, and not the body, says who approves. */
  readonly identify?: () => Promise<string | undefined>;
}

const APPROVAL = toJsonSchema(Approval)!;
const { approved, reason } = APPROVAL.properties!;
const UNSIGNED = { ...APPROVAL, properties: { approved: approved!, reason: reason! } };

/** What a client should send in answer to `request`. */
export async function schemaFor(
  visit: Visit,
  request: PendingRequest,
): Promise<JsonSchema | undefined> {
  const schema = await visit.workflow.responseSchema(request);
  return visit.identify && isDeepStrictEqual(schema, APPROVAL) ? UNSIGNED : schema;
}

/** Puts the caller's name in each `Approval`, whatever the body says. `asked` reads the open requests. */
export async function signed(
  visit: Visit,
  responses: Responses | undefined,
  asked: () => Promise<readonly PendingRequest[]>,
): Promise<Responses | undefined> {
  if (!visit.identify || !responses) return responses;
  const by = await visit.identify();
  const others = new Set<string>();
  for (const request of await asked()) {
    if (!Object.hasOwn(responses, request.requestId)) continue;
    if ((await schemaFor(visit, request)) !== UNSIGNED) others.add(request.requestId);
  }
  return Object.fromEntries(
    Object.entries(responses).map(([id, answer]) => [
      id,
      isPlainObject(answer) && !others.has(id) ? { ...answer, by } : answer,
    ]),
  );
}

import { isDeepStrictEqual } from 'node:util';
import {
  Approval,
  toJsonSchema,
  type JsonSchema,
  type PendingRequest,
  type Responses,
} from '../index';
import { isPlainObject } from '../messages/object-kind';
import { knownAs } from '../runtime/calls/receipts';
import type { ServedWorkflow } from './served';

/** A workflow as one HTTP request, or one command, sees it. */
export interface Visit {
  readonly workflow: ServedWorkflow;
  /** Set where the server, and not the body, says who approves. */
  readonly signsApprovals?: boolean;
  /** The caller's name, if they have one. */
  readonly by?: string;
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
  return visit.signsApprovals && schema ? unsigned(schema) : schema;
}

/** Puts the caller's name in each `Approval`, whatever the body says. `asked` reads the open requests. */
export async function signed(
  visit: Visit,
  responses: Responses | undefined,
  asked: () => Promise<readonly PendingRequest[]>,
): Promise<Responses | undefined> {
  const { signsApprovals, by } = visit;
  if (!signsApprovals || !responses) return responses;
  const schemas = new Map<string, JsonSchema | undefined>();
  for (const request of await asked()) {
    if (!Object.hasOwn(responses, request.requestId)) continue;
    schemas.set(request.requestId, await visit.workflow.responseSchema(request));
  }
  // A request that was not open a moment ago may be by now, so its answer is signed too.
  const entries = Object.entries(responses).map(([id, answer]) => {
    return [id, sign(answer, schemas.has(id) ? schemas.get(id) : APPROVAL, by)] as const;
  });
  // A repeat finds its request closed, and so may be signed differently.
  return knownAs(responses, Object.fromEntries(entries));
}

function sign(answer: unknown, schema: JsonSchema | undefined, by: string | undefined): unknown {
  if (schema?.anyOf) return schema.anyOf.reduce((value, one) => sign(value, one, by), answer);
  if (schema?.items && Array.isArray(answer))
    return answer.map((item) => sign(item, schema.items, by));
  const isApproval = isPlainObject(answer) && 'approved' in answer;
  return isApproval && isDeepStrictEqual(schema, APPROVAL) ? { ...answer, by } : answer;
}

function unsigned(schema: JsonSchema): JsonSchema {
  if (schema.anyOf) return { ...schema, anyOf: schema.anyOf.map(unsigned) };
  if (schema.items) return { ...schema, items: unsigned(schema.items) };
  return isDeepStrictEqual(schema, APPROVAL) ? UNSIGNED : schema;
}

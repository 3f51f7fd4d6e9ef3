import { RUN_STATUSES } from '../executors/run-status';
import type { JsonSchema } from '../index';
import type { Answers } from './api';

const text = { type: 'string' };
const integer = { type: 'integer' };
const anything = {};
const open = { type: 'object' };
const list = (items: JsonSchema) => ({ type: 'array', items });

export const ref = (name: string): JsonSchema => ({ $ref: `#/components/schemas/${name}` });

/** A key that ends in `?` is optional. */
function object(fields: Record<string, JsonSchema>): JsonSchema {
  const entries = Object.entries(fields).map(
    ([key, schema]) => [key.replace(/\?$/, ''), schema] as const,
  );
  const required = Object.keys(fields).filter((key) => !key.endsWith('?'));
  return { type: 'object', properties: Object.fromEntries(entries), required };
}

const page = (name: string) => object({ items: list(ref(name)), 'nextCursor?': text });

const workflow = { name: text, 'description?': text, isDurable: { type: 'boolean' } };
const request = { requestId: text, executorId: text, 'path?': list(text), data: anything };
const checkpoint = {
  checkpointId: text,
  'previousCheckpointId?': text,
  runId: text,
  iterationCount: integer,
  timestamp: integer,
  kind: { enum: ['entry', 'superstep', 'responses', 'replay'] },
};

export const SCHEMAS: Record<string, JsonSchema> = {
  Status: { type: 'string', enum: RUN_STATUSES },
  Fault: object({ code: text, message: text }),
  Problem: object({
    type: text,
    title: text,
    status: integer,
    code: text,
    detail: text,
    'issues?': list(object({ path: text, message: text })),
  }),
  WorkflowSummary: object(workflow),
  Workflow: object({ ...workflow, graph: open, 'inputSchema?': open }),
  RunSummary: object({
    runId: text,
    status: ref('Status'),
    createdAt: integer,
    updatedAt: integer,
  }),
  Run: object({
    runId: text,
    status: ref('Status'),
    seq: integer,
    'error?': ref('Fault'),
    outputs: list(anything),
    intermediateOutputs: list(anything),
    warnings: list(ref('Fault')),
    requests: list(ref('Request')),
  }),
  Request: object({ runId: text, ...request, 'responseSchema?': open }),
  Event: object({
    type: text,
    runId: text,
    timestamp: integer,
    'seq?': integer,
    'executorId?': text,
    'iteration?': integer,
    'path?': list(text),
    'data?': anything,
  }),
  CheckpointSummary: object(checkpoint),
  Checkpoint: object({
    ...checkpoint,
    state: open,
    messages: list(
      object({ sourceId: text, 'targetId?': text, 'requestId?': text, 'data?': anything }),
    ),
    pendingRequests: list(object(request)),
    joins: list(object({ targetId: text, held: list(open), missing: list(text) })),
    deliveries: list(
      object({ executorId: text, durationMs: { type: 'number' }, attempts: integer }),
    ),
  }),
  Accepted: object({ runId: text }),
};

export const ANSWERS: Record<keyof Answers, JsonSchema | undefined> = {
  listWorkflows: page('WorkflowSummary'),
  getWorkflow: ref('Workflow'),
  listRuns: page('RunSummary'),
  startRun: ref('Accepted'),
  getRun: ref('Run'),
  deleteRun: undefined,
  listEvents: page('Event'),
  listInbox: page('Request'),
  listRequests: page('Request'),
  answerRequest: ref('Accepted'),
  cancelRun: undefined,
  resumeRun: ref('Accepted'),
  listCheckpoints: page('CheckpointSummary'),
  getCheckpoint: ref('Checkpoint'),
  replayCheckpoint: ref('Accepted'),
};

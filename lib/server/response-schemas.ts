import { RUN_STATUSES } from '../executors/run-status';
import type { EdgeDescription, JsonSchema, WorkflowEvent } from '../index';
import type { ResponseBodies } from './api';

const text = { type: 'string' };
const integer = { type: 'integer' };
const flag = { type: 'boolean' };
const moment = { type: 'string', format: 'date-time' };
const anything = {};
const open = { type: 'object' };
const withDetails = { description: "Only with the server's option failureDetails" };
const kept = { description: 'Left out by a server with authorize, unless it has failureDetails' };
const outcome = { enum: ['done', 'failed', 'unknown'], description: 'How the step ended' };
const list = (items: JsonSchema) => ({ type: 'array', items });

export const TEXTS: JsonSchema = { type: 'object', additionalProperties: text };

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

/* As keys, so that the compiler finds one that is missing. */
const EVENT_TYPES: Record<Exclude<WorkflowEvent['type'], 'node_update' | 'state_update'>, 0> = {
  ...{ started: 0, status: 0, output: 0, intermediate: 0, custom: 0, warning: 0, failed: 0 },
  ...{ superstep_started: 0, superstep_completed: 0, checkpoint_saved: 0 },
  ...{ executor_waiting: 0, executor_invoked: 0, executor_completed: 0 },
  ...{ executor_set_aside: 0, executor_retrying: 0, executor_failed: 0 },
  ...{ agent_update: 0, agent_progress: 0, agent_response: 0, model_call: 0, tool_call: 0 },
  ...{ turn_started: 0 },
  ...{ request_info: 0, request_timed_out: 0, request_withdrawn: 0, signal_received: 0 },
  ...{ timer_set: 0, timer_fired: 0, timer_withdrawn: 0, undo_started: 0 },
};
const EDGE_KINDS: Record<EdgeDescription['kind'], 0> = {
  edge: 0,
  error: 0,
  fanOut: 0,
  fanIn: 0,
  switch: 0,
  select: 0,
  map: 0,
};

const workflow = { name: text, 'description?': text, isDurable: { type: 'boolean' } };
const node = { executorId: text, 'path?': list(text) };
const request = {
  requestId: text,
  ...node,
  data: anything,
  'key?': text,
  'timeoutAt?': moment,
  'responseSchema?': open,
};
const requestDetail = { runId: text, ...request };
const usage = {
  inputTokens: integer,
  outputTokens: integer,
  totalTokens: integer,
  'cachedInputTokens?': integer,
  'cacheWriteTokens?': integer,
  'reasoningTokens?': integer,
};
const run = {
  runId: text,
  status: ref('RunStatus'),
  seq: integer,
  metadata: TEXTS,
  labels: TEXTS,
  'queue?': object({
    priority: integer,
    'at?': moment,
    waitsForPermit: { type: 'boolean' },
  }),
  'error?': ref('Problem'),
  outputs: list(anything),
  intermediateOutputs: list(anything),
  warnings: list(ref('Problem')),
  pendingRequests: list(ref('RequestDetail')),
  pendingTimers: list(ref('PendingTimer')),
  keptSignals: list(ref('KeptSignal')),
  pendingUndos: list(ref('PendingUndo')),
  pendingInputs: list(anything),
  'usage?': object({ ...usage, byModel: { type: 'object', additionalProperties: ref('Usage') } }),
};
const checkpoint = {
  checkpointId: text,
  'previousCheckpointId?': text,
  runId: text,
  iterationCount: integer,
  timestamp: integer,
  kind: { enum: ['entry', 'superstep', 'responses', 'timers', 'replay'] },
};

const flow = {
  state: open,
  messages: list(
    object({
      sourceId: text,
      'targetId?': text,
      'requestId?': text,
      'data?': anything,
      'endedBy?': { enum: ['clock', 'withdrawal'] },
      'isUndo?': { const: true },
    }),
  ),
  pendingRequests: list(object(request)),
  pendingTimers: list(ref('PendingTimer')),
  joins: list(object({ targetId: text, held: list(open), missing: list(text) })),
  'children?': list(ref('ChildSnapshot')),
};

export const SCHEMAS: Record<string, JsonSchema> = {
  RunStatus: { type: 'string', enum: RUN_STATUSES },
  Usage: object(usage),
  Problem: object({
    code: text,
    message: text,
    'cause?': ref('ErrorInfo'),
    'input?': {
      description:
        'The message of the delivery that failed, or the answer or signal that was dropped',
    },
    'index?': { ...integer, description: 'The position of the map element that failed' },
    'by?': { ...text, description: 'Who cancelled, or sent the signal' },
    'reason?': { ...text, description: 'Why the run cancelled itself' },
  }),
  ErrorInfo: object({
    message: text,
    'name?': text,
    'code?': { type: ['string', 'number'] },
    'stack?': { ...text, ...withDetails },
    'data?': withDetails,
    'cause?': ref('ErrorInfo'),
    'errors?': list(ref('ErrorInfo')),
  }),
  DeliverySummary: object({
    executorId: text,
    durationMs: { type: 'number' },
    attempts: integer,
    'error?': ref('Problem'),
    'failedTo?': { ...list(text), description: 'The targets of the error edges that took it' },
    'isPause?': { const: true, description: "A state graph's pause at the node" },
    'isSetAside?': { const: true, description: 'It waits in ctx.ask or ctx.sleep' },
  }),
  PendingTimer: object({
    timerId: text,
    ...node,
    at: moment,
    'key?': text,
    'targetId?': text,
    'data?': kept,
  }),
  KeptSignal: object({ key: text, 'by?': text, 'data?': kept }),
  PendingUndo: object({ ...node, outcome, 'data?': kept }),
  ProblemDetails: object({
    type: text,
    title: text,
    status: integer,
    code: text,
    detail: text,
    'issues?': list(object({ path: text, message: text })),
    'alreadyAnswered?': { const: true },
    'accepted?': { enum: [true, 'unknown'], description: 'Whether the call was stored' },
  }),
  WorkflowSummary: object(workflow),
  WorkflowDetail: object({ ...workflow, graph: ref('Graph'), 'inputSchema?': open, isChat: flag }),
  Graph: object({
    'version?': { ...integer, description: 'Absent for 1' },
    start: text,
    nodes: list(object({ id: text, accepts: text, 'child?': ref('Graph') })),
    edges: list(object({ kind: { enum: Object.keys(EDGE_KINDS) } })),
  }),
  RunSummary: object({
    runId: text,
    status: ref('RunStatus'),
    hasPendingRequests: { type: 'boolean' },
    createdAt: integer,
    updatedAt: integer,
    metadata: TEXTS,
    labels: TEXTS,
    cursor: text,
  }),
  RunDetail: object(run),
  AwaitedRun: object({ ...run, timedOut: { type: 'boolean' } }),
  OpenRequestDetail: object({
    ...requestDetail,
    metadata: TEXTS,
    createdAt: integer,
    cursor: text,
  }),
  RequestDetail: object(requestDetail),
  WorkflowEvent: object({
    type: { type: 'string', enum: Object.keys(EVENT_TYPES) },
    runId: text,
    timestamp: integer,
    'seq?': integer,
    'executorId?': text,
    'iteration?': integer,
    'takeovers?': {
      ...integer,
      description: 'On started: how many holders in a row died or stalled',
    },
    'path?': list(text),
    'data?': {
      description:
        'On agent_progress, its kind is reasoning, tool_started, tool_progress, source or reset',
    },
    'status?': ref('RunStatus'),
    'requestId?': text,
    'timerId?': text,
    'key?': { ...text, description: 'That of a request, a timer or a signal' },
    'timeoutAt?': moment,
    'at?': { ...moment, description: 'On timer_set: when it is due' },
    'targetId?': text,
    'by?': { ...text, description: 'On signal_received: who sent it' },
    'outcome?': outcome,
    'deliveries?': list(ref('DeliverySummary')),
  }),
  CheckpointSummary: object(checkpoint),
  Checkpoint: object({ ...checkpoint, ...flow, deliveries: list(ref('DeliverySummary')) }),
  ChildSnapshot: object({ executorId: text, ...flow }),
  RunPicture: object({
    seq: integer,
    status: ref('RunStatus'),
    supersteps: integer,
    isAbandoned: flag,
    'graph?': ref('Graph'),
    nodes: list(ref('NodePicture')),
  }),
  NodePicture: object({
    path: list(text),
    state: text,
    deliveries: integer,
    'durationMs?': { type: 'number' },
    from: list(text),
    failuresFrom: list(text),
    activeFrom: list(text),
    'missing?': list(text),
    isOpen: flag,
  }),
  DeliveryDetail: object({
    state: { enum: ['done', 'failed', 'waiting', 'unfinished'] },
    'index?': integer,
    'sourceId?': text,
    'input?': anything,
    sent: list(object({ 'targetId?': text, 'data?': anything })),
    writes: list(object({ key: text, 'data?': anything, 'isAppended?': { const: true } })),
    attempts: integer,
    'durationMs?': { type: 'number' },
    'error?': ref('Problem'),
    'thrownAt?': { ...text, ...kept },
    failedCalls: list(text),
    children: list(ref('ChildSnapshot')),
  }),
  Accepted: object({ runId: text }),
};

export const RESPONSE_BODIES: Record<keyof ResponseBodies, JsonSchema | undefined> = {
  listWorkflows: page('WorkflowSummary'),
  getWorkflow: ref('WorkflowDetail'),
  listRuns: page('RunSummary'),
  countRuns: object({ count: integer }),
  startRun: ref('Accepted'),
  getRun: ref('RunDetail'),
  waitForRun: ref('AwaitedRun'),
  deleteRun: undefined,
  listEvents: page('WorkflowEvent'),
  listInbox: page('OpenRequestDetail'),
  countRequests: object({ count: integer }),
  getOutcome: object({
    state: { enum: ['open', 'answered', 'timed_out', 'withdrawn', 'closed'] },
    'response?': anything,
    'by?': text,
    'closedAt?': integer,
  }),
  getPicture: ref('RunPicture'),
  listDeliveries: object({
    items: list(ref('DeliveryDetail')),
    'nextCursor?': text,
    total: integer,
    failed: integer,
    unfinished: integer,
    'nodes?': list(object({ path: list(text), state: text, total: integer, failed: integer })),
  }),
  getPrompt: object({
    'instructions?': text,
    messages: list(open),
    tools: list(open),
    'toolChoice?': anything,
  }),
  getChat: object({ messages: list(open) }),
  fireTimer: ref('Accepted'),
  listRequests: page('RequestDetail'),
  answerRequest: ref('Accepted'),
  sendSignal: ref('Accepted'),
  cancelRun: undefined,
  resumeRun: ref('Accepted'),
  listCheckpoints: page('CheckpointSummary'),
  getCheckpoint: ref('Checkpoint'),
  replayCheckpoint: ref('Accepted'),
};

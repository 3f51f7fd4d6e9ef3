import type { CallOptions, Responses, Runtime } from '../index';
import type { ResponseBodies, WorkflowSummary } from './api';
import { signed, type Visit } from './approvals';
import type { Body } from './body';
import type { Query } from './query';
import { history, inbox, paged, requestsOf, runDetail } from './reading';
import type { PathParameters } from './routes';
import type { PreparedWorkflow, ServedWorkflow } from './served';

/** A request, read and checked. An operation finds the path parameters that its route has. */
export interface Call extends Visit, Omit<Required<PathParameters>, 'workflow'> {
  readonly served: PreparedWorkflow;
  readonly query: Query;
  readonly body: Body;
  readonly runtime: () => Promise<Runtime>;
}

type OfWorkflow = Exclude<keyof ResponseBodies, 'listWorkflows'>;

export function summaryOf({ name, description, isDurable }: ServedWorkflow): WorkflowSummary {
  return { name: name!, description, isDurable };
}

export const OPERATIONS: { [Name in OfWorkflow]: (call: Call) => Promise<ResponseBodies[Name]> } = {
  async getWorkflow({ served, workflow }) {
    return { ...summaryOf(workflow), graph: workflow.toJSON(), inputSchema: served.inputSchema() };
  },

  listRuns({ workflow, query }) {
    const { status } = query;
    return paged(
      query,
      (page) => workflow.runs.list({ ...page, status }),
      ({ runId }) => runId,
    );
  },

  async startRun(call) {
    const { input, runtime } = await call.served.prepareRun(call.body.input as never);
    const options = { ...(await optionsOf(call, runtime)), ...newRunOf(call) };
    return call.workflow.runs.start(input as never, options);
  },

  getRun: (call) => runDetail(call, call.runId),

  deleteRun: ({ workflow, runId }) => workflow.runs.delete(runId).then(() => undefined),

  listEvents: ({ workflow, runId, query }) => history(workflow, runId, query),

  listInbox: (call) => inbox(call, call.query),

  async listRequests(call) {
    return { items: await requestsOf(call, await call.workflow.runs.get(call.runId)) };
  },

  async answerRequest(call) {
    const { workflow, runId, requestId, body } = call;
    const from = { runId, responses: await answersToRun(call, { [requestId]: body.response }) };
    return workflow.runs.resume(from, await optionsOf(call));
  },

  cancelRun: ({ workflow, runId }) => workflow.runs.cancel(runId).then(() => undefined),

  async resumeRun(call) {
    const { workflow, served, runId, body } = call;
    const prepared = 'input' in body ? await served.prepareRun(body.input as never) : undefined;
    // As in `execute`, an input that brings secrets to an unfinished run is there only for those.
    const isReminder =
      prepared?.runtime.platformContext !== undefined &&
      !['IDLE', 'CANCELLED'].includes((await workflow.runs.get(runId)).status);
    const input = (isReminder ? undefined : prepared?.input) as never;
    const from = { runId, responses: await answersToRun(call, body.responses), input };
    const options = await optionsOf(call, prepared?.runtime);
    const { takeOver, adoptGraph } = body as CallOptions;
    return workflow.runs.resume(from, { ...options, takeOver, adoptGraph });
  },

  listCheckpoints({ workflow, runId, query }) {
    const list = workflow.checkpoints.list.bind(workflow.checkpoints, runId);
    return paged(query, list, ({ checkpointId }) => checkpointId);
  },

  getCheckpoint: ({ workflow, checkpointId }) => workflow.checkpoints.get(checkpointId),

  async replayCheckpoint(call) {
    const { workflow, checkpointId: replayFrom, body } = call;
    const unset = ((body.unset ?? []) as string[]).map((key) => [key, undefined] as const);
    const state = { ...(body.state as object), ...Object.fromEntries(unset) };
    const asked = async () => (await workflow.checkpoints.get(replayFrom)).pendingRequests;
    const responses = await signed(call, body.responses as Responses, asked);
    const options = { ...(await optionsOf(call)), ...newRunOf(call) };
    return workflow.runs.resume({ replayFrom, state, responses }, options);
  },
};

function answersToRun(call: Call, responses: unknown): Promise<Responses | undefined> {
  const asked = async () => (await call.workflow.runs.get(call.runId)).getPendingRequests();
  return signed(call, responses as Responses, asked);
}

function newRunOf({ body }: Call): CallOptions {
  const { runId, metadata } = body as CallOptions;
  return { runId, metadata };
}

/** Where the server's own `runtime` has any of a body's secrets, it alone says what they all are. */
async function optionsOf(
  { workflow, runtime }: Call,
  prepared: Runtime = {},
): Promise<CallOptions> {
  const own = await runtime();
  const isOverruled = ['platformContext', 'connectionDetails'].some((key) => key in own);
  return {
    streaming: workflow.streamsTokens,
    runtime: isOverruled ? own : { ...prepared, ...own },
  };
}

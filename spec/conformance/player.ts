import { collect } from '../support/helpers';

export const actionsOf = ({ input, script = [] }) => [{ do: 'run', input }, ...script];

function sorted(items, key = (item) => item) {
  const json = (item) => JSON.stringify(key(item));
  return [...items].sort((a, b) => (json(a) < json(b) ? -1 : Number(json(a) > json(b))));
}

const askedBy = ({ executorId, data }) => [executorId, data];

/** Plays a scenario's actions. `open` gives a new workflow for it, on the same runs. */
export class Player {
  saved = [];
  runId;
  workflow;

  constructor(
    readonly scenario,
    readonly open,
  ) {}

  async play(action) {
    this.workflow ??= await this.open(this.scenario);
    const { events, error } = await collect(await this.streamFor(action));
    if (events.length === 0) return { error: error.code };
    const ofType = (wanted) => events.filter(({ type }) => type === wanted);
    this.runId = events[0].runId;
    this.saved.push(...ofType('checkpoint_saved').filter(({ kind }) => kind !== 'replay'));
    const invokedIn = (step) =>
      ofType('executor_invoked').filter(({ iteration }) => iteration === step.iteration);
    return {
      state: events.at(-1).status,
      error: error?.code ?? null,
      outputs: sorted(ofType('output').map(({ data }) => data)),
      intermediate: sorted(ofType('intermediate').map(({ data }) => data)),
      pending: (await this.pending()).map(askedBy),
      steps: ofType('superstep_completed').map((step) => sorted(invokedIn(step).map(askedBy))),
      lineage: await this.lineage(),
    };
  }

  async streamFor({ do: verb, input, value, take, id, from, edges }) {
    const { runId } = this;
    const answering = (requests) =>
      Object.fromEntries(requests.map(({ requestId }) => [requestId, value]));
    if (verb === 'run') {
      return runId ? this.workflow.resumeStream({ runId, input }) : this.workflow.runStream(input);
    }
    if (verb === 'answer') {
      const requests = id ? [{ requestId: id }] : (await this.pending()).slice(0, take);
      return this.workflow.resumeStream({ runId, responses: answering(requests) });
    }
    const scenario = { ...this.scenario, edges: edges ?? this.scenario.edges };
    this.workflow = await this.open(scenario);
    const replayFrom = this.saved[from].checkpointId;
    const { pendingRequests } = await this.workflow.checkpoints.get(replayFrom);
    const responses = value === undefined ? undefined : answering(sorted(pendingRequests, askedBy));
    return this.workflow.resumeStream({ replayFrom, responses });
  }

  async pending() {
    return sorted((await this.workflow.runs.get(this.runId)).getPendingRequests(), askedBy);
  }

  async lineage() {
    const { checkpoints } = this.workflow;
    const [newest] = await checkpoints.list(this.runId, { newestFirst: true, limit: 1 });
    const counts = [];
    for (let id = newest.checkpointId; id;) {
      const { kind, iterationCount, previousCheckpointId } = await checkpoints.get(id);
      if (kind !== 'replay') counts.unshift(iterationCount);
      id = previousCheckpointId;
    }
    return counts;
  }
}

import { InMemoryCheckpointStorage } from 'superstep';
import { collect } from '../support/helpers';
import named from './named.json';
import random from './random.json';
import { buildScenario } from './scenario';

const CODES = {
  'duplicate-edge': 'EDGE_DUPLICATION',
  'type-mismatch': 'TYPE_COMPATIBILITY',
  unreachable: 'GRAPH_CONNECTIVITY',
  'output-selection': 'OUTPUT_SELECTION',
  'duplicate-id': 'EXECUTOR_DUPLICATION',
  'empty-id': 'INVALID_EXECUTOR',
  'no-handlers': 'INVALID_EXECUTOR',
  'duplicate-handler': 'INVALID_EXECUTOR',
  'group-too-small': 'INVALID_EDGE_GROUP',
  'switch-default': 'INVALID_EDGE_GROUP',
  handler: 'EXECUTOR_FAILED',
  'max-iterations': 'MAX_ITERATIONS',
  condition: 'ROUTING_FAILED',
  'bad-selection': 'ROUTING_FAILED',
  'input-type': 'INVALID_INPUT',
  'response-type': 'INVALID_RESPONSE',
  'graph-changed': 'GRAPH_CHANGED',
  'no-pending': 'UNKNOWN_REQUEST',
  'unknown-request': 'UNKNOWN_REQUEST',
};

function sorted(items, key = (item) => item) {
  const json = (item) => JSON.stringify(key(item));
  return [...items].sort((a, b) => (json(a) < json(b) ? -1 : Number(json(a) > json(b))));
}

const askedBy = ({ executorId, data }) => [executorId, data];

class Player {
  storage = new InMemoryCheckpointStorage();
  saved = [];
  runId;
  workflow;

  constructor(readonly scenario) {
    this.workflow = buildScenario(scenario, this.storage);
  }

  async play(action) {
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
    this.workflow = buildScenario(scenario, this.storage);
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

describe('behaviour recorded from Microsoft Agent Framework', () => {
  const scenarios = [...named, ...random];

  it.each(scenarios.filter((one) => one.expect.build))('refuses to build $name', (scenario) => {
    const code = CODES[scenario.expect.build];
    expect(() => new Player(scenario)).toThrow(expect.objectContaining({ code }));
  });

  it.each(scenarios.filter((one) => !one.expect.build))('plays $name', async (scenario) => {
    const player = new Player(scenario);
    const actions = [{ do: 'run', input: scenario.input }, ...(scenario.script ?? [])];
    expect(actions).toHaveLength(scenario.expect.legs.length);
    for (const [index, action] of actions.entries()) {
      const leg = scenario.expect.legs[index];
      expect(await player.play(action)).toMatchObject({ ...leg, error: CODES[leg.error] ?? null });
    }
  });
});

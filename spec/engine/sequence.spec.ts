import { START, StateGraph } from 'superstep/state-graph';
import { apply } from '../../lib/engine/apply';
import { Halt } from '../../lib/engine/halt';
import { Lanes } from '../../lib/engine/lanes';
import { newRun } from '../../lib/engine/run';
import { Scope } from '../../lib/engine/scope';
import { commitSuperstep, nextAction } from '../../lib/engine/sequence';
import { topologyOf } from '../../lib/engine/topology';
import { modelOf } from '../../lib/graph/model';
import { childOf, deploys, mapOver } from '../runtime/support';
import { answerAll, Asker, chain, failureOf, node, output, thrownBy } from '../support/helpers';

const SHAPE = { nodes: [{ id: 'a' }, { id: 'b' }], edges: [] };
const DONE = { ms: 0 };

/** A scope with an input in flight. With `targets`, it is routed to those nodes. */
function scopeOf(targets, { strict = true, maxIterations = 10, concurrency } = {}) {
  const run = newRun(SHAPE, false, 0);
  const port = { runId: 'r', record: (change) => apply(run, change, []) };
  const nodes = new Map([['a', { concurrency }]]);
  const rules = { strict, maxIterations, model: modelOf(undefined), nodes };
  const scope = new Scope(port, rules, topologyOf(SHAPE), run.flow, new Halt(), maxIterations);
  scope.record({ op: 'input', to: 'a', value: 0 });
  if (targets) scope.record({ op: 'route', deliveries: [...targets].map(deliveryTo) });
  return scope;
}

const deliveryTo = (to) => ({ to, message: 0 });
const setting = (value) => ({ ms: 0, state: [['key', { reset: true, value }]] });

describe('nextAction', () => {
  it('routes, delivers, commits and rests', () => {
    const scope = scopeOf();
    const route = nextAction(scope);
    scope.record({ op: 'route', deliveries: [deliveryTo('a')] });
    const deliver = nextAction(scope, route);
    const [lane] = deliver.lanes.all;
    deliver.lanes.finish(lane, deliver.lanes.take(lane), DONE);
    const commit = nextAction(scope, deliver);
    commitSuperstep(scope);
    const actions = [route, deliver, commit, nextAction(scope, commit)];
    expect(actions.map(({ kind }) => kind)).toEqual(['route', 'deliver', 'commit', 'rest']);
  });

  it('carries on a superstep that was cut short, without routing it again', () => {
    const scope = scopeOf('ab');
    scope.record({ op: 'finish', delivery: 0, effects: DONE });
    const { kind, lanes } = nextAction(scope);
    expect([kind, lanes.unfinished]).toEqual(['deliver', 1]);
    expect(lanes.all.map((lane) => lanes.take(lane))).toEqual([undefined, 1]);
  });

  it('fails with the first failure in the fixed order, whichever came first', () => {
    const scope = scopeOf('aab');
    const deliver = nextAction(scope);
    for (const index of [2, 0, 1]) deliver.lanes.fail(index, `error ${index}`);
    expect(nextAction(scope, deliver)).toEqual({ kind: 'fail', error: 'error 0' });
  });

  it('commits conflicting writes only if the graph is not strict', () => {
    const after = (strict) => {
      const scope = scopeOf('ab', { strict });
      const deliver = nextAction(scope);
      deliver.lanes.all.forEach((lane, index) => deliver.lanes.finish(lane, index, setting(index)));
      return nextAction(scope, deliver);
    };
    expect(after(false).kind).toBe('commit');
    expect(thrownBy(() => after(true)).code).toBe('STATE_CONFLICT');
  });

  it('fails at the limit only if work is left', () => {
    const after = (sends) => {
      const scope = scopeOf('a', { maxIterations: 1 });
      scope.record({ op: 'finish', delivery: 0, effects: { ms: 0, sends } });
      commitSuperstep(scope);
      return nextAction(scope);
    };
    expect(after(undefined).kind).toBe('rest');
    expect(after([{ value: 1 }])).toMatchObject({ error: { code: 'MAX_ITERATIONS' } });
  });
});

describe('Lanes', () => {
  it("hands out each node's deliveries in order, and once", () => {
    const lanes = new Lanes(scopeOf('aab', { concurrency: 2 }));
    const [a, b] = lanes.all;
    expect([a.concurrency, b.concurrency, lanes.unfinished]).toEqual([2, 1, 3]);
    expect([b, a, a, a, b].map((lane) => lanes.take(lane) ?? '-').join('')).toBe('201--');
  });

  it('after a failure starts only what comes before it', () => {
    const lanes = new Lanes(scopeOf('aabb'));
    const [a, b] = lanes.all;
    lanes.fail(lanes.take(b), 'error');
    expect([b, a, a].map((lane) => lanes.take(lane))).toEqual([undefined, 0, 1]);
  });

  it('gives no other attempt to a delivery that had used its last one', () => {
    const scope = scopeOf('ab');
    const fault = { code: 'EXECUTOR_FAILED', message: 'spent' };
    scope.record({ op: 'attempt', delivery: 1, failed: 3, fault });
    const lanes = new Lanes(scope);
    expect(lanes.failure).toMatchObject({ index: 1, error: fault });
    expect(lanes.all.map((lane) => lanes.take(lane))).toEqual([0, undefined]);
  });

  it.each([
    [1, 'saved'],
    [2, undefined],
  ])('with a concurrency of %i shows the next delivery the write %s', (concurrency, expected) => {
    const scope = scopeOf('aab', { concurrency });
    scope.record({ op: 'finish', delivery: 0, effects: setting('saved') });
    const lanes = new Lanes(scope);
    const [a, b] = lanes.all;
    expect([lanes.take(a), lanes.take(b)]).toEqual([1, 2]);
    expect([a.state?.get('key').value, b.state]).toEqual([expected, undefined]);
  });
});

describe('maxIterations', () => {
  /** Asks again after each answer, until one says `stop`. */
  function interview(options) {
    const [ask, out] = [new Asker('ask'), output()];
    return chain([ask], { maxIterations: 3, ...options })
      .addEdge(ask, ask, (text) => !text.endsWith('stop'))
      .addEdge(ask, out, (text) => text.endsWith('stop'));
  }

  async function answerMany(deploy, answers) {
    let result = await deploy().run('q', { runId: 'r' });
    for (const answer of answers) result = await deploy().resume(answerAll(result, answer));
    return result;
  }

  it('counts from the last answer, and leaves the numbers of iterations as they are', async () => {
    const deploy = deploys(interview);
    const result = await answerMany(deploy, ['a', 'b', 'c', 'stop']);
    expect(result.getOutputs()).toEqual(['q:a:b:c:stop']);
    expect((await deploy().checkpoints.list('r')).at(-1).iterationCount).toBe(9);
  });

  it('does so in a child and its parent, without a store', async () => {
    const child = interview().build().asExecutor('child');
    const workflow = chain([child, output()], { maxIterations: 2 }).build();
    const result = await answerMany(() => workflow, ['a', 'b', 'c', 'stop']);
    expect(result.getOutputs()).toEqual(['q:a:b:c:stop']);
  });

  it("takes a map's answers one by one", async () => {
    const worker = childOf([new Asker('ask'), output()]);
    const deploy = deploys(() => mapOver(worker, {}, { maxIterations: 2 }));
    let result = await deploy().run([1, 2, 3, 4, 5]);
    for (const { requestId } of result.getPendingRequests()) {
      result = await deploy().resume({ runId: result.runId, responses: { [requestId]: 'y' } });
    }
    expect(result.getOutputs()).toEqual([['1:y', '2:y', '3:y', '4:y', '5:y']]);
  });

  it('stops a loop that follows an answer, and a bare resume buys no more', async () => {
    const spin = jest.fn((message, ctx) => ctx.sendMessage(message));
    const deploy = deploys(() => {
      const loop = node('loop', spin);
      return chain([new Asker('ask'), loop], { maxIterations: 4 }).addEdge(loop, loop);
    });
    expect((await failureOf(answerMany(deploy, ['a']))).code).toBe('MAX_ITERATIONS');
    expect((await failureOf(deploy().resume({ runId: 'r' }))).code).toBe('MAX_ITERATIONS');
    expect(spin).toHaveBeenCalledTimes(3);
  });

  it('counts from the input if the graph is not strict', async () => {
    const deploy = deploys(() => interview({ strict: false }));
    expect((await failureOf(answerMany(deploy, ['a', 'stop']))).code).toBe('MAX_ITERATIONS');
  });

  it('counts from each input of a state graph', async () => {
    const graph = new StateGraph({ n: {} }).addNode('add', ({ n }) => ({ n: n + 1 }));
    const deploy = deploys(() => graph.toBuilder({ name: 'test', maxIterations: 1 }));
    graph.addEdge(START, 'add');
    await deploy().run({ n: 1 }, { runId: 'r' });
    const result = await deploy().resume({ runId: 'r', input: { n: 5 } });
    expect(result.getOutputs()).toEqual([{ n: 6 }]);
  });
});

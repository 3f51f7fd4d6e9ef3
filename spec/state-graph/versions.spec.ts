import { InMemoryCheckpointStorage } from 'superstep';
import { concurrent, handoff, sequential } from 'superstep/patterns';
import { END, START, StateGraph, StateWorkflow } from 'superstep/state-graph';
import { ScriptedAgent } from 'superstep/testing';
import { answerAll, failureOf } from '../support/helpers';

const SPEC = { log: { reducer: (all, more) => [...all, ...more], default: () => [] } };

function wire(graph, names) {
  for (const [at, name] of [...names, END].entries()) graph.addEdge(names[at - 1] ?? START, name);
  return graph;
}

const act = (name) => async (_, ctx) => ({
  log: [name === 'ask' ? await ctx.ask('?', { response: String }) : name],
});

function nodesOf(names) {
  const graph = new StateGraph(SPEC);
  for (const name of names) graph.addNode(name, act(name));
  return graph;
}

const graphOf = (names, options = {}) =>
  wire(nodesOf(names), names).compile({ name: 'graph', ...options });

/** The run must be refused by `check` and by `resume`, and stay as it was. */
async function expectRefused(workflow, waiting, answer, thing) {
  const error = { code: 'GRAPH_CHANGED', message: expect.stringContaining(thing) };
  expect(await workflow.runs.check()).toMatchObject([{ error }]);
  expect(await failureOf(workflow.resume(answerAll(waiting, answer)))).toMatchObject(error);
  expect((await workflow.runs.get(waiting.runId)).getPendingRequests()).toEqual(
    waiting.getPendingRequests(),
  );
}

it('moves a state graph that waits in a node to a version with one more', async () => {
  const storage = new InMemoryCheckpointStorage();
  const waiting = await graphOf(['a', 'ask', 'b'], { storage }).run({});
  const names = ['a', 'ask', 'new', 'b'];
  const refused = graphOf(names, { storage }).resume(answerAll(waiting, 'yes'));
  expect(await failureOf(refused)).toMatchObject({ code: 'GRAPH_CHANGED' });
  const result = await graphOf(names, { storage, version: 2 }).resume(answerAll(waiting, 'yes'));
  expect(result.getOutputs()).toEqual([{ log: ['a', 'yes', 'new', 'b'] }]);
});

it('moves a paused state graph, and refuses one whose next node is gone', async () => {
  const options = { storage: new InMemoryCheckpointStorage(), pauseAfter: ['a'] };
  const paused = await graphOf(['a', 'b'], options).run({});
  const without = graphOf(['a', 'c'], { ...options, version: 2 });
  const longer = graphOf(['a', 'b', 'c'], { ...options, version: 2 });
  expect(await without.runs.check()).toMatchObject([{ error: { code: 'GRAPH_CHANGED' } }]);
  const result = await longer.resume(answerAll(paused, {}));
  expect(result.getOutputs()).toEqual([{ log: ['a', 'b', 'c'] }]);
});

it('moves a state workflow by its graphVersion', async () => {
  const storage = new InMemoryCheckpointStorage();
  const workflowOf = (names, graphVersion?) =>
    new (class extends StateWorkflow {
      config = { name: 'flow', description: '', enableAudit: false, storage, graphVersion };
      defineState = () => SPEC;
      setupNodes = (graph) => names.forEach((name) => graph.addNode(name, act(name)));
      setupEdges = (graph) => void wire(graph, names);
    })().workflow;
  const waiting = await workflowOf(['ask']).run({});
  const result = await workflowOf(['ask', 'new'], 2).resume(answerAll(waiting, 'yes'));
  expect(result.getOutputs()).toMatchObject([{ log: ['yes', 'new'] }]);
});

it('moves a pattern that gains an agent', async () => {
  const storage = new InMemoryCheckpointStorage();
  const agent = (name) => new ScriptedAgent({ name, replies: () => `${name} here` });
  const build = (pattern, names, options) =>
    pattern({ name: pattern.name, participants: names.map(agent), ...options })
      .withCheckpointing(storage)
      .build();

  const reviewed = await build(sequential, ['a', 'b'], { review: ['a'] }).run('hi');
  const longer = build(sequential, ['a', 'b', 'c'], { review: ['a'], version: 2 });
  const result = await longer.resume(answerAll(reviewed, { approved: true }));
  expect(result.getOutputs().at(-1).text).toBe('c here');

  const { runId } = await build(handoff, ['a', 'b'], {}).run('hi');
  const larger = build(handoff, ['a', 'b', 'c'], { version: 2 });
  expect(await larger.runs.check()).toEqual([]);
  const next = await larger.resume({ runId, input: 'again' });
  expect(next.getOutputs().at(-1).text).toBe('a here');
});

describe('a node that has finished while its sibling waits', () => {
  const edge = (to) => (graph) => graph.addEdge('a', to);
  const router =
    (...to) =>
    (graph) =>
      graph.addConditionalEdges('a', () => to[0], to);

  async function moving(first, second) {
    const storage = new InMemoryCheckpointStorage();
    const build = (link, version) => {
      const graph = nodesOf(['a', 'ask', 'screen', 'pay'])
        .addEdge(START, 'a')
        .addEdge(START, 'ask');
      graph.addConditionalEdges('ask', () => END, ['screen', END]).addEdge('screen', 'pay');
      return link(graph).compile({ name: 'graph', storage, version });
    };
    return [build(second, 2), await build(first, 1).run({})];
  }

  it.each([
    ['its pick has no edge', router('pay'), router('screen')],
    ['its edge has become a router', edge('pay'), router('pay', 'screen')],
    ['a router has replaced its edge', edge('pay'), router('screen')],
  ])('cannot move if %s', async (_, first, second) => {
    const [workflow, waiting] = await moving(first, second);
    await expectRefused(workflow, waiting, 'yes', 'the route from "a" to "pay"');
  });

  it.each([
    ['its router has another route', router('pay'), router('screen', 'pay'), ['pay']],
    ['its router has become an edge', router('pay'), edge('pay'), ['pay']],
    ['its edge leads elsewhere', edge('pay'), edge('screen'), ['screen', 'pay']],
  ])('moves if %s', async (_, first, second, rest) => {
    const [workflow, waiting] = await moving(first, second);
    const result = await workflow.resume(answerAll(waiting, 'yes'));
    expect(result.getOutputs()).toEqual([{ log: ['a', 'yes', ...rest] }]);
  });
});

describe('a join that gains a source', () => {
  it('refuses a run that is past it, and takes one that is not', async () => {
    const storage = new InMemoryCheckpointStorage();
    const build = (from, version) => {
      const more = from ? ['c'] : [];
      const graph = nodesOf(['ask', 'b', 'pay', ...more])
        .addEdge(START, 'ask')
        .addEdge(START, 'b');
      if (from) graph.addEdge(from, 'c');
      return graph
        .addEdge(['ask', 'b', ...more], 'pay')
        .compile({ name: 'graph', storage, version });
    };
    const waiting = await build(undefined, 1).run({});
    await expectRefused(build(START, 2), waiting, 'yes', 'past "c"');
    const result = await build('ask', 2).resume(answerAll(waiting, 'yes'));
    expect(result.getOutputs()).toEqual([{ log: ['yes', 'b', 'c', 'pay'] }]);
  });

  it('refuses a round of concurrent agents that is under way', async () => {
    const storage = new InMemoryCheckpointStorage();
    const build = (names, version) => {
      const participants = names.map((name) => new ScriptedAgent({ name, replies: () => name }));
      return concurrent({ name: 'all', participants, review: ['a'], version })
        .withCheckpointing(storage)
        .build();
    };
    const waiting = await build(['a', 'b'], 1).run('hi');
    await expectRefused(build(['a', 'b', 'c'], 2), waiting, { approved: true }, 'past "c"');
  });
});

describe('a subgraph that waits', () => {
  const parentOf = (storage, names, version) => {
    const inner = new StateGraph({ log: { default: () => [] } });
    for (const name of names)
      inner.addNode(name, async ({ log }, ctx) => ({
        log: [...log, name.startsWith('ask') ? await ctx.ask(name, { response: String }) : name],
      }));
    const graph = new StateGraph(SPEC).addNode('sub', wire(inner, names).compile());
    return wire(graph, ['sub']).compile({ name: 'parent', storage, version });
  };

  it('moves with its parent, as often as that does', async () => {
    const storage = new InMemoryCheckpointStorage();
    let run = await parentOf(storage, ['a', 'ask 1'], 1).run({});
    const second = ['a', 'ask 1', 'b', 'ask 2', 'ask 3'];
    run = await parentOf(storage, second, 2).resume(answerAll(run, 'one'));
    run = await parentOf(storage, second, 2).resume(answerAll(run, 'two'));
    const third = parentOf(storage, ['b', 'ask 3', 'c'], 3);
    expect(await third.runs.check()).toEqual([]);
    run = await third.resume(answerAll(run, 'three'));
    expect(run.getOutputs()).toEqual([{ log: ['a', 'one', 'b', 'two', 'three', 'c'] }]);
  });

  it('keeps its run from a version without the node that asks', async () => {
    const storage = new InMemoryCheckpointStorage();
    const waiting = await parentOf(storage, ['ask', 'a'], 1).run({});
    await expectRefused(parentOf(storage, ['a'], 2), waiting, 'yes', 'of "ask" in "sub"');
  });

  it('goes on once the forgotten version is raised', async () => {
    const storage = new InMemoryCheckpointStorage();
    const waiting = await parentOf(storage, ['ask'], 1).run({});
    const forgotten = parentOf(storage, ['ask', 'a'], 1).resume(answerAll(waiting, 'yes'));
    expect(await failureOf(forgotten)).toMatchObject({ code: 'GRAPH_CHANGED' });
    const result = await parentOf(storage, ['ask', 'a'], 2).resume({ runId: waiting.runId });
    expect(result.getOutputs()).toEqual([{ log: ['yes', 'a'] }]);
  });
});

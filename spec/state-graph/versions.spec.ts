import { InMemoryCheckpointStorage } from 'superstep';
import { handoff, sequential } from 'superstep/patterns';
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

function graphOf(names, options) {
  const graph = new StateGraph(SPEC);
  for (const name of names) graph.addNode(name, act(name));
  return wire(graph, names).compile({ name: 'graph', ...options });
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

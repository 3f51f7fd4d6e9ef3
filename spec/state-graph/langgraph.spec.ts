import * as langgraph from '@langchain/langgraph';
import fc from 'fast-check';
import { InMemoryCheckpointStorage } from 'superstep';
import { END, START, StateGraph } from 'superstep/state-graph';

/* Mixed case and digits, so that the order of names differs from that of adding, and from a locale's. */
const NAMES = ['m', 'B', 'a10', 'z', 'a9', 'Z', '_c', 'k'];
const FUEL = 12;

const graphs = fc.integer({ min: 2, max: NAMES.length }).chain((size) => {
  const some = (minLength, maxLength) =>
    fc.uniqueArray(fc.nat(size - 1), { minLength, maxLength: Math.min(size, maxLength) });
  const node = fc.record({
    parent: fc.nat(),
    next: some(0, 2),
    routes: fc.option(some(1, 3), { freq: 2 }),
    isMapped: fc.boolean(),
    join: fc.option(some(2, 3), { freq: 2 }),
    turns: fc.nat(3),
  });
  return fc.array(node, { minLength: size, maxLength: size });
});

/**
 * Plain edges and joins lead forward only. Routers lead anywhere, until the fuel is used up. A join is
 * its target's only way in: LangGraph.js jams one whose target something else wakes in the same step.
 */
function wire(graph, nodes) {
  for (const [at, { turns }] of nodes.entries()) {
    graph.addNode(NAMES[at], async ({ log, hash }) => {
      for (let left = turns; left > 0; left--) await new Promise(setImmediate);
      const seen = `${NAMES[at]}@${log.length}`;
      return { log: [seen], hash: at + 1, first: seen, [`own${at}`]: hash };
    });
  }
  graph.addEdge(START, NAMES[0]);
  const joins = nodes.map(({ join }, at) => join?.filter((from) => from < at) ?? []);
  const isFree = (at) => joins[at].length < 2;
  for (const [at, { parent, next, routes, isMapped }] of nodes.entries()) {
    if (!isFree(at))
      graph.addEdge(
        joins[at].map((from) => NAMES[from]),
        NAMES[at],
      );
    else if (at > 0) graph.addEdge(parent % 5 === 0 ? START : NAMES[parent % at], NAMES[at]);
    for (const to of next.filter((to) => to > at && isFree(to)))
      graph.addEdge(NAMES[at], NAMES[to]);
    if (!routes) continue;
    const label = (name) => (isMapped ? `to ${name}` : name);
    const targets = [...routes.filter(isFree).map((to) => NAMES[to]), END];
    const router = ({ log, hash }) =>
      log.length > FUEL ? label(END) : targets.filter((_, bit) => (hash >> bit) & 1).map(label);
    const map = Object.fromEntries(targets.map((name) => [label(name), name]));
    graph.addConditionalEdges(NAMES[at], router, isMapped ? map : undefined);
  }
  return graph;
}

const SPEC = {
  log: { default: () => [], reducer: (all, more) => all.concat(more) },
  hash: { default: () => 7, reducer: (hash, n) => (hash * 31 + n) % 1009 },
  first: { reducer: (first) => first },
  ...Object.fromEntries(NAMES.map((_, at) => [`own${at}`, {}])),
};

it('ends 200 random graphs in the same state as LangGraph.js, also from every checkpoint', async () => {
  const { Annotation } = langgraph;
  const annotations = Object.entries(SPEC).map(([key, one]) => [
    key,
    one.reducer ? Annotation(one) : Annotation(),
  ]);
  const State = Annotation.Root(Object.fromEntries(annotations));
  const property = fc.asyncProperty(graphs, fc.nat(99), async (nodes, hash) => {
    const theirs = wire(new langgraph.StateGraph(State), nodes).compile();
    const expected = await theirs.invoke({ hash }, { recursionLimit: 100 });
    const storage = new InMemoryCheckpointStorage();
    const ours = wire(new StateGraph(SPEC), nodes).compile({ name: 'random', storage });
    expect((await ours.run({ hash }, { runId: 'r' })).getOutputs()).toEqual([expected]);
    for (const { checkpointId } of (await ours.checkpoints.list('r')).slice(0, -1)) {
      expect((await ours.resume({ replayFrom: checkpointId })).getOutputs()).toEqual([expected]);
    }
  });
  await fc.assert(property, { seed: 6, numRuns: 200 });
});

import fc from 'fast-check';
import { Case, Default, Executor, Handler, ResponseHandler, WorkflowBuilder } from 'superstep';

/*
 * Random graphs are stages in a line, each of which may branch, join, map, loop or hold a child.
 * Every node folds its message, its counter and the shared log into a short digest, so any
 * difference in order or in state shows in the outputs.
 */

const plainNode = fc.record({
  asks: fc.constantFrom(false, false, false, true),
  yields: fc.boolean(),
  sends: fc.constantFrom(1, 1, 1, 1, 2),
  step: fc.boolean(),
  concurrency: fc.constantFrom(1, 1, 3),
});

export const graphs = fc.letrec((tie) => ({
  node: fc.oneof(
    { maxDepth: 2 },
    { arbitrary: plainNode, weight: 6 },
    { arbitrary: fc.record({ child: tie('graph') }), weight: 1 },
  ),
  stage: fc.record({
    kind: fc.constantFrom('edge', 'diamond', 'join', 'live', 'select', 'switch', 'map', 'loop'),
    nodes: fc.tuple(tie('node'), tie('node'), tie('node')),
  }),
  graph: fc.array(tie('stage'), { minLength: 1, maxLength: 2 }),
})).graph;

function digest(value) {
  let hash = 7;
  for (const character of JSON.stringify(value))
    hash = (hash * 31 + character.charCodeAt(0)) % 99991;
  return hash;
}

/** `hooks.before(ctx)` runs ahead of every handler, and `hooks.step(key)` inside every step. */
class Digester extends Executor {
  constructor(
    id,
    readonly spec,
    readonly hooks,
  ) {
    super(id, { concurrency: spec.concurrency });
  }

  @Handler({ input: Object })
  async take(message, ctx) {
    await this.hooks.before?.(ctx);
    const value = digest([this.id, message, ctx.local.get('seen'), ctx.state.get('log')]);
    ctx.local.append('seen', value);
    ctx.state.append('log', value);
    if (this.spec.step)
      await ctx.step('work', ({ idempotencyKey }) => void this.hooks.step?.(idempotencyKey));
    // Enough bytes that snapshots fall inside runs, in the middle of supersteps too.
    ctx.state.set(
      this.spec.concurrency > 1 ? `${this.id} ${value}` : this.id,
      this.spec.concurrency > 1 ? 0 : 'x'.repeat(this.hooks.padding ?? 0),
    );
    if (this.spec.asks) ctx.requestInfo(value);
    else this.pass(value, ctx);
  }

  @ResponseHandler({ request: Number, response: Number })
  async answered(request, answer, ctx) {
    await this.hooks.before?.(ctx);
    this.pass(digest([request, answer]), ctx);
  }

  pass(value, ctx) {
    if (this.spec.yields) ctx.yieldOutput(value);
    for (let sent = 0; sent < this.spec.sends; sent++)
      ctx.sendMessage(this.spec.list ? [value, sent, value].slice(value % 4) : value + sent);
  }
}

export function builderOf(stages, hooks) {
  let count = 0;
  const make = (spec) =>
    spec.child
      ? builderOf(spec.child, hooks).build().asExecutor(`n${count++}`)
      : new Digester(`n${count++}`, spec, hooks);
  const simple = (more?) => make({ sends: 1, concurrency: 1, ...more });
  let tail = simple();
  const builder = new WorkflowBuilder({
    name: 'random',
    startExecutor: tail,
    strict: false,
    maxIterations: 500,
  });
  const isEven = (n) => n % 2 === 0;
  for (const { kind, nodes } of stages) {
    const [a, b, next] = nodes.map(make);
    if (kind === 'edge') builder.addEdge(tail, next);
    if (kind === 'diamond') builder.addFanOutEdges(tail, [a, b]).addEdge(b, next).addEdge(a, next);
    if (kind === 'join') builder.addFanOutEdges(tail, [a, b]).addFanInEdges([b, a], next);
    if (kind === 'live')
      builder
        .addEdge(tail, a)
        .addEdge(tail, b, isEven)
        .addFanInEdges([a, b], next, { wait: 'live' });
    if (kind === 'select')
      builder
        .addMultiSelectionEdgeGroup(tail, [a, b], (n, ids) => ids.slice(n % 2))
        .addFanInEdges([a, b], next);
    if (kind === 'switch')
      builder
        .addSwitchCaseEdgeGroup(tail, [Case(isEven, a), Default(b)])
        .addEdge(a, next)
        .addEdge(b, next);
    if (kind === 'map') {
      const source = simple({ list: true });
      builder.addEdge(tail, source).addMapEdges(source, a, next, { onError: 'collect' });
    }
    if (kind === 'loop') {
      const again = simple();
      builder
        .addEdge(tail, again)
        .addEdge(again, again, (n) => n % 3 === 0)
        .addEdge(again, next);
    }
    tail = next;
  }
  return builder.addEdge(tail, simple({ yields: true, sends: 0 }));
}

/** Answers every other request at each rest, by what it asks rather than by its random id. */
export async function answerToTheEnd(resume, first) {
  let result = first;
  while (result.status !== 'IDLE') {
    const requests = result.getPendingRequests().filter((_, index) => index % 2 === 0);
    const responses = Object.fromEntries(
      requests.map(({ requestId, data }) => [requestId, data % 10]),
    );
    result = await resume({ runId: result.runId, responses });
  }
  return result;
}

/** All that can be seen of a finished run, apart from ids and times. */
export async function endOf(workflow, runId) {
  const [last] = await workflow.checkpoints.list(runId, { newestFirst: true, limit: 1 });
  const { state, joins, iterationCount } = await workflow.checkpoints.get(last.checkpointId);
  return {
    outputs: (await workflow.runs.get(runId)).getOutputs(),
    log: state.log,
    joins,
    iterationCount,
  };
}

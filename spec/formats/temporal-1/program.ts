import { Executor, executor, Handler, ResponseHandler, WorkflowBuilder } from 'superstep';
import { START, StateGraph } from 'superstep/state-graph';

/* A user's program, as it was when it left the histories in this folder. It never changes. */

const node = (id, handle, options = {}) => executor(id, { input: Object, ...options }, handle);
const pass = (id) => node(id, (message, ctx) => ctx.sendMessage(message));
const output = () => node('output', (message, ctx) => ctx.yieldOutput(message));
const graph = (name, startExecutor, options = {}) =>
  new WorkflowBuilder({ name, startExecutor, ...options });

class Ask extends Executor {
  @Handler({ input: Object })
  ask(message, ctx) {
    ctx.requestInfo(message);
  }

  @ResponseHandler({ request: Object, response: String })
  answered(request, answer, ctx) {
    ctx.sendMessage(`${request}:${answer}`);
  }
}

function child(id, options = {}) {
  const first = pass('first');
  const inner = graph(id, first).addChain([first, new Ask('ask'), output()]);
  return inner.build().asExecutor(id, options);
}

export const PLACEMENTS = { children: { first: { cheap: true } } };

/** Handlers await `visit(label)` before each effect. The recording makes some of them fail or hang. */
export function builders(visit) {
  const visiting = (id, options = {}) =>
    node(
      id,
      async (message, ctx) => (await visit(`${id} ${message}`), ctx.sendMessage(message)),
      options,
    );
  return {
    children() {
      const [list, solo, each] = [pass('list'), child('solo'), child('each', { concurrency: 3 })];
      const [gathered, end] = [pass('gathered'), output()];
      return graph('children', list)
        .addEdge(list, solo)
        .addMapEdges(list, each, gathered)
        .addFanInEdges([solo, gathered], end);
    },

    retrying() {
      const pay = async (_, ctx) => {
        const key = await ctx.step(
          'charge',
          async () => (await visit('charge'), ctx.idempotencyKey),
        );
        await visit(`attempt ${ctx.attempt}`);
        ctx.yieldOutput(key === ctx.idempotencyKey ? 'same key' : 'another key');
      };
      const start = pass('start');
      const nodes = [visiting('sibling'), node('pay', pay, { retry: { attempts: 3, delayMs: 1 } })];
      return graph('retrying', start).addFanOutEdges(start, nodes).addEdge(nodes[0], output());
    },

    failed() {
      const twice = node('twice', (_, ctx) => [1, 2].forEach((n) => ctx.sendMessage(n)));
      const nodes = [visiting('early'), visiting('late')];
      return graph('failed', twice).addFanOutEdges(twice, nodes).addEdge(nodes[0], output());
    },

    collecting() {
      const list = pass('list');
      const worker = visiting('element', { concurrency: 3 });
      return graph('collecting', list).addMapEdges(list, worker, output(), { onError: 'collect' });
    },

    cancelled() {
      const [start, work] = [pass('start'), visiting('work')];
      return graph('cancelled', start)
        .addFanOutEdges(start, [output(), work])
        .addEdge(
          work,
          node('end', () => {}),
        );
    },

    queued() {
      const work = visiting('work');
      return graph('queued', work, { queueInputs: true }).addChain([
        work,
        new Ask('ask'),
        output(),
      ]);
    },

    interrupted() {
      const ask = new Ask('ask');
      return graph('interrupted', ask).addChain([ask, visiting('work'), output()]);
    },

    limited() {
      const ask = new Ask('ask');
      return graph('limited', ask, { maxIterations: 3 }).addEdge(ask, ask);
    },

    state() {
      const log = { default: () => [], reducer: (all, more) => all.concat(more) };
      const logging = (name) => async () => (await visit(name), { log: [name] });
      return new StateGraph({ log })
        .addNode('calm', logging('calm'))
        .addNode('slow', logging('slow'))
        .addEdge(START, 'calm')
        .addEdge(START, 'slow')
        .toBuilder({ name: 'state' });
    },
  };
}

/** Says yes to the first `count` open requests of a run. */
export function yesTo(run, count = Infinity) {
  const requests = run.getPendingRequests().slice(0, count);
  const responses = Object.fromEntries(requests.map(({ requestId }) => [requestId, 'yes']));
  return { runId: run.runId, responses };
}

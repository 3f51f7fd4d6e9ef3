import { setTimeout as sleep } from 'node:timers/promises';
import { Executor, executor, Handler, ResponseHandler, WorkflowBuilder } from 'superstep';

/** What a finished delivery or step leaves in the log, so that a test can tell what was saved. */
const marker = (label) => `<saved ${label}>`;
export const MARKERS = /(?<=<saved )[^>]+/g;

/** `trace` hears of every handler and step as it starts: `{ runId, label, key }`. */
export function workflowsOn(storage, trace = () => {}) {
  function begin(label, ctx) {
    trace({ runId: ctx.runId, label, key: ctx.idempotencyKey });
    ctx.state.append('done', marker(label));
  }
  const step = (label, ctx, ms = 1) =>
    ctx.step(label, async ({ idempotencyKey: key }) => {
      trace({ runId: ctx.runId, label, key });
      await sleep(ms);
      return marker(label);
    });
  const node = (id, handle, options = {}) =>
    executor(id, { input: Object, ...options }, (message, ctx) => {
      begin(typeof message === 'number' ? `${id} ${message}` : id, ctx);
      return handle(message, ctx);
    });
  const pass = (id) => node(id, (message, ctx) => ctx.sendMessage(message));
  const report = (id) => node(id, (message, ctx) => ctx.yieldOutput(message));

  class Asker extends Executor {
    @Handler({ input: Object })
    ask(message, ctx) {
      begin(`${this.id} asks`, ctx);
      ctx.requestInfo(message);
    }

    @ResponseHandler({ request: Object, response: String })
    answered(request, answer, ctx) {
      begin(`${this.id} hears`, ctx);
      ctx.sendMessage([request, answer]);
    }
  }

  const builder = (name, startExecutor) =>
    new WorkflowBuilder({ name, startExecutor }).withCheckpointing(storage);

  /** Parallel deliveries with steps, a map, a child that asks, a join, and a request. */
  function order() {
    const [start, gather, approve] = [pass('start'), pass('gather'), new Asker('approve')];
    const branches = ['charge', 'reserve'].map((id, at) =>
      node(id, async (_, ctx) => {
        await step(`${id} first`, ctx, 1 + 3 * at);
        // Enough bytes for the log to reach a snapshot.
        await ctx.step('bulk', () => 'x'.repeat(35_000));
        await step(`${id} second`, ctx);
        ctx.yieldOutput(id);
        ctx.sendMessage(id);
      }),
    );
    const split = node('split', (_, ctx) => ctx.sendMessage([1, 2, 3, 4, 5]));
    const square = async (n, ctx) => {
      await step(`price ${n}`, ctx, n);
      ctx.yieldOutput(`line ${n}`);
      ctx.sendMessage(n * n);
    };
    const pack = node('pack', async (message, ctx) => {
      await step('label', ctx);
      ctx.sendMessage(message);
    });
    const child = new WorkflowBuilder({ startExecutor: pack })
      .addChain([pack, new Asker('courier'), report('shipped')])
      .build()
      .asExecutor('shipping');
    const end = node('end', (message, ctx) => ctx.yieldOutput([message, ctx.state.get('done')]));
    return builder('order', start)
      .addFanOutEdges(start, [...branches, split, child])
      .addMapEdges(split, node('line', square, { concurrency: 3 }), gather)
      .addFanInEdges([...branches, gather, child], approve)
      .addEdge(approve, end)
      .build();
  }

  function question() {
    const ask = new Asker('ask');
    return builder('question', ask).addEdge(ask, report('successor')).build();
  }

  /** Has a request open while another branch is still at work, until `gate` opens. */
  function review(gate) {
    const [start, ask, relay] = [pass('start'), new Asker('ask'), pass('relay')];
    const slow = node('slow', async (_, ctx) => {
      ctx.signal.addEventListener('abort', () => trace({ runId: ctx.runId, label: 'aborted' }));
      await gate;
      ctx.yieldOutput('slow');
    });
    return builder('review', start)
      .addFanOutEdges(start, [ask, relay])
      .addEdge(relay, slow)
      .addEdge(ask, report('successor'))
      .build();
  }

  /** One of two branches takes a step, and then holds on until `gate` opens. */
  function held(gate?) {
    const [start, other] = [pass('start'), pass('other')];
    const hold = node('hold', async (_, ctx) => {
      const receipt = await step('charge', ctx);
      trace({ runId: ctx.runId, label: 'holding' });
      await gate;
      ctx.sendMessage(receipt);
    });
    return builder('held', start)
      .addFanOutEdges(start, [hold, other])
      .addFanInEdges([hold, other], report('end'))
      .build();
  }

  /** Counts down to 1, and yields each number. */
  function countdown({ stepMs = 0, bytes = 0 } = {}) {
    const count = node('count', async (n, ctx) => {
      await step(`work ${n}`, ctx, stepMs);
      ctx.state.append('ballast', 'x'.repeat(bytes));
      ctx.yieldOutput(n);
      if (n > 1) ctx.sendMessage(n - 1);
    });
    return builder('countdown', count).addEdge(count, count).build();
  }

  /** An agent that books, and then pays with approval. With `dies`, it is killed between the two. */
  function booking({ dies = false } = {}) {
    const note = (label, { idempotencyKey: key }) => trace({ label, key });
    const tool = (label) => (_, context) => (note(label, context), label);
    const agent = {
      name: 'clerk',
      tools: {
        book: { execute: tool('book') },
        pay: { execute: tool('pay'), needsApproval: true },
      },
      reply(request) {
        const round = (request.messages.length - 1) / 2;
        note(`model ${round}`, request);
        if (round === 1 && dies) process.kill(process.pid, 'SIGKILL');
        return round < 2 ? { toolCalls: [{ name: ['book', 'pay'][round] }] } : { text: 'done' };
      },
    };
    const say = node('say', ({ text }, ctx) => ctx.yieldOutput(text));
    return builder('booking', agent).addEdge(agent, say).build();
  }

  return { order, question, review, held, countdown, booking };
}

/** Takes a run of `order` to its end, from wherever a killed process left it. */
export async function finishOrder(workflow, runId) {
  let result = await workflow.run('order', { runId }).catch((error) => {
    if (error.code !== 'RUN_EXISTS') throw error;
    return workflow.resume({ runId }, { takeOver: true });
  });
  while (result.status !== 'IDLE') {
    const [{ requestId }] = result.getPendingRequests();
    result = await workflow.resume({ runId, responses: { [requestId]: 'yes' } });
  }
}

export const orderId = (number) => String(number).padStart(6, '0');

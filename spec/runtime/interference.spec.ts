import { Executor, Handler, InMemoryCheckpointStorage } from 'superstep';
import { fakeClock, fastForward } from '../support/fake-clock';
import { Asker, chain, collect, failureOf, gate, never, node, output } from '../support/helpers';

/* Calls that meet: shutdowns, take-overs, cancels, deploys and other runs. */

let storage;
beforeEach(() => (storage = new InMemoryCheckpointStorage()));
const stored = (builder, options?) => builder.withCheckpointing(storage, options).build();

async function recovered(workflow, runId = 'r') {
  await workflow.runs.recover();
  await collect(workflow.runs.watch(runId));
  return workflow.runs.get(runId);
}

describe('a shutdown', () => {
  it.each([
    ['swallows', () => {}],
    ['wraps', (cause) => Promise.reject(new Error('wrapped', { cause }))],
  ])('holds a child back under an interceptor that %s errors', async (_, onError) => {
    let shutdown;
    const build = () => {
      const slow = node('slow', async (n, ctx) => {
        if (!shutdown) {
          jest.useFakeTimers();
          shutdown = first.runs.shutdown({ graceMs: 1000 });
          await jest.advanceTimersByTimeAsync(600);
          jest.useRealTimers();
        }
        ctx.sendMessage(n * 2);
      });
      const split = node('split', (list, ctx) => ctx.sendMessage(list));
      const child = chain([slow, output()]).build().asExecutor('child');
      const interceptors = [{ intercept: (_, next) => next().catch(onError) }];
      const builder = chain([split], { interceptors });
      return stored(builder.addMapEdges(split, child, output(), { onError: 'collect' }));
    };
    const first = build();
    expect((await failureOf(first.run([1, 2], { runId: 'r' }))).code).toBe('INTERRUPTED');
    await shutdown;
    expect((await recovered(build())).getOutputs()).toEqual([
      [2, 4].map((value) => ({ ok: true, value })),
    ]);
  });

  it('stops a call and a recovery that have not reached their runs yet', async () => {
    const handle = jest.fn(never);
    const workflow = stored(chain([node('a', handle)]));
    const failure = failureOf(workflow.run(1, { runId: 'r' }));
    await workflow.runs.shutdown();
    expect((await workflow.runs.get('r')).status).toBe('INTERRUPTED');
    expect((await failure).code).toBe('INTERRUPTED');
    const recovery = workflow.runs.recover();
    await workflow.runs.shutdown();
    expect((await recovery).resumed).toEqual([]);
    expect(handle).not.toHaveBeenCalled();
  });

  it("keeps the call's own maxIterations for the recovery", async () => {
    let shutdown;
    const build = () => {
      const count = node('count', (n, ctx) => {
        if (n === 5) shutdown ??= first.runs.shutdown();
        return n < 150 ? ctx.sendMessage(n + 1) : ctx.yieldOutput(n);
      });
      return stored(chain([count]).addEdge(count, count));
    };
    const first = build();
    await failureOf(first.run(0, { runId: 'r', maxIterations: Infinity }));
    await shutdown;
    expect((await recovered(build())).getOutputs()).toEqual([150]);
  });
});

it.each([
  ['UNKNOWN_REQUEST', { responses: { none: 1 } }, []],
  ['RUN_UNFINISHED', { input: 2 }, []],
  ['GRAPH_CHANGED', {}, [output('more')]],
])('leaves the holder at work when a takeOver is refused with %s', async (code, from, extra) => {
  const [entered, release] = [gate(), gate()];
  const slow = node('slow', async (n, ctx) => {
    entered.open();
    await release.opened;
    ctx.yieldOutput(n);
  });
  const working = stored(chain([slow])).run(1, { runId: 'r' });
  await entered.opened;
  const taker = stored(chain([slow, ...extra]));
  const refusal = await failureOf(taker.resume({ runId: 'r', ...from }, { takeOver: true }));
  release.open();
  expect([refusal.code, (await working).getOutputs()]).toEqual([code, [1]]);
});

it.each(['here', 'elsewhere'])('cancels once from %s, and spares the next input', async (where) => {
  fakeClock();
  const [entered, release] = [gate(), gate()];
  const slow = node('slow', async (n, ctx) => {
    entered.open();
    await (n === 1 ? never() : release.opened);
    ctx.yieldOutput(n);
  });
  const holder = stored(chain([slow]));
  const next = holder.run(1, { runId: 'r' }).catch(() => holder.resume({ runId: 'r', input: 2 }));
  await entered.opened;
  await fastForward((where === 'here' ? holder : stored(chain([slow]))).runs.cancel('r'));
  release.open();
  expect((await next).getOutputs()).toEqual([2]);
});

it('fails a handler that lets through the error of another run with the same id', async () => {
  const shipping = stored(chain([node('ship', never)], { name: 'shipping' }));
  await shipping.runs.start(1, { runId: 'r' });
  const orders = stored(chain([node('order', (_, { runId }) => shipping.resume({ runId }))]));
  const error = await failureOf(orders.run(1, { runId: 'r' }));
  expect([error.code, error.cause.code]).toEqual(['EXECUTOR_FAILED', 'RUN_BUSY']);
  expect((await orders.runs.get('r')).status).toBe('FAILED');
  await shipping.runs.shutdown();
});

it('picks the handler by type again when a deploy has reused its name', async () => {
  class Before extends Executor {
    @Handler({ input: Number }) handle() {
      throw new Error('broken');
    }
  }
  class After extends Executor {
    @Handler({ input: String }) handle(_, ctx) {
      ctx.yieldOutput('text');
    }
    @Handler({ input: Number }) count(_, ctx) {
      ctx.yieldOutput('number');
    }
  }
  await failureOf(stored(chain([new Before('a')])).run(1, { runId: 'r' }));
  const result = await stored(chain([new After('a')])).resume({ runId: 'r' });
  expect(result.getOutputs()).toEqual(['number']);
});

it('saves a step that ends after the one beside it has failed the attempt', async () => {
  const failed = gate();
  const charge = jest.fn(() => failed.opened);
  const pay = (_, ctx) =>
    Promise.all([
      ctx.step('charge', charge),
      ctx.step('flaky', () => ctx.attempt > 1 || Promise.reject(new Error('flaky'))),
    ]);
  const retry = { attempts: 2, delayMs: 1, when: () => (failed.open(), true) };
  await stored(chain([node('pay', pay, { retry })])).run(1);
  expect(charge).toHaveBeenCalledTimes(1);
});

it("shows a child's retry.when what the handler threw", async () => {
  const [thrown, when] = [new Error('inner'), jest.fn(() => false)];
  const child = chain([node('a', () => Promise.reject(thrown))]).build();
  await failureOf(
    stored(chain([child.asExecutor('child', { retry: { attempts: 2, when } })])).run(1),
  );
  expect(when.mock.calls).toEqual([[thrown]]);
});

it("warns once of a child's incomplete join, though the run stops as the child ends", async () => {
  const stop = new AbortController();
  const [start, a] = ['start', 'a'].map((id) => node(id, (n, ctx) => ctx.sendMessage(n)));
  const mute = node('mute', () => {});
  const child = chain([start], { strict: false })
    .addFanOutEdges(start, [a, mute])
    .addFanInEdges([a, mute], output())
    .build();
  const intercept = ({ executorId }, next) =>
    next().then(() => executorId === 'child' && stop.abort());
  const workflow = stored(chain([child.asExecutor('child')], { interceptors: [{ intercept }] }));
  await failureOf(workflow.run(1, { runId: 'r', signal: stop.signal }));
  expect((await workflow.resume({ runId: 'r' })).getWarnings()).toHaveLength(1);
});

it('takes many answers at once, and loads the run a few times for each', async () => {
  const split = node('split', (list, ctx) => list.forEach((item) => ctx.sendMessage(item)));
  const workflow = stored(chain([split, new Asker(), output()], { maxIterations: Infinity }));
  const waiting = await workflow.run(Array.from({ length: 60 }, (_, at) => at));
  const post = jest.spyOn(storage, 'post');
  const { runId } = waiting;
  const answer = ({ requestId }) => workflow.resume({ runId, responses: { [requestId]: 'y' } });
  await Promise.all(waiting.getPendingRequests().map(answer));
  expect((await workflow.runs.get(runId)).getOutputs()).toHaveLength(60);
  expect(post.mock.calls.length).toBeLessThan(4 * 60);
});

it('ends a watch of an interrupted run that holds an unread answer', async () => {
  const workflow = stored(chain([new Asker()]));
  const [{ requestId }] = (await workflow.run(1, { runId: 'r' })).getPendingRequests();
  const from = { runId: 'r', responses: { [requestId]: 'y' } };
  await failureOf(workflow.resume(from, { signal: AbortSignal.abort() }));
  expect((await collect(workflow.runs.watch('r'))).events.at(-1).status).toBe('INTERRUPTED');
});

it('calls a checkpoint unknown, not corrupt, when keepLast frees it during the read', async () => {
  const fill = node('fill', (n, ctx) => ctx.state.set('page', `${n}`.padEnd(40_000)));
  const workflow = stored(chain([fill]), { keepLast: 2 });
  await workflow.run(0, { runId: 'r' });
  const [{ checkpointId }] = await workflow.checkpoints.list('r');
  const read = storage.read.bind(storage);
  storage.read = async (key, range) => {
    if (range.only !== 'snapshot') return read(key, range);
    storage.read = read;
    for (let input = 1; input < 9; input++) await workflow.resume({ runId: 'r', input });
    return read(key, range);
  };
  expect((await failureOf(workflow.checkpoints.get(checkpointId))).code).toBe('UNKNOWN_CHECKPOINT');
});

it('lets the event loop turn while it routes', async () => {
  let hasTurned = false;
  let sawTurn = false;
  const spray = node('spray', (_, ctx) => {
    for (let n = 0; n < 50; n++) ctx.sendMessage(n);
  });
  const condition = (n) => {
    if (n === 0) setImmediate(() => (hasTurned = true));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    sawTurn = hasTurned;
    return false;
  };
  await chain([spray]).addEdge(spray, output(), condition).build().run(0);
  expect(sawTurn).toBe(true);
});

it('cuts a huge message short, and keeps its cause whole', async () => {
  const thrown = new Error('x'.repeat(1e6));
  const error = await failureOf(stored(chain([node('a', () => Promise.reject(thrown))])).run(1));
  expect([error.message.length, error.cause]).toEqual([20_001, thrown]);
});

import { executor } from 'superstep';
import { childOf, mapOver, stores, virtualClock } from '../runtime/support';
import { chain, collect, failureOf, never, node, output, thrownBy } from '../support/helpers';
import { cluster, gauge, START, statusesOf, warnings } from './support';

const ONE = { name: 'api', concurrency: 1 };

/** Each input is how long its handler takes. */
function limited(limit, more = {}) {
  const [calls, starts] = [gauge(), []];
  const processes = cluster((options, own) => {
    const work = (ms, { runId }) => (
      starts.push(processes.clock.now()),
      calls.enter(runId, own.sleep(ms))
    );
    return chain([node('call', work, { limit, ...more })], options);
  });
  return { calls, starts, ...processes };
}

it('holds across processes and workflows, and serves waiters as they came', async () => {
  const { clock, spawn, calls } = limited({ name: 'api', concurrency: 3 });
  const [first, second] = [spawn(), spawn()];
  const workflows = [first.workflow, second.workflow, first.build({ name: 'other' })];
  const ids = Array.from({ length: 30 }, (_, at) => `r${at}`);
  for (const [at, runId] of ids.entries()) {
    await workflows[at % 3].runs.start(1000 + 300 * (at % 3), { runId });
    await clock.advance(10);
  }
  await clock.advance(20_000);
  expect([calls.most, calls.now, calls.order]).toEqual([3, 0, ids]);
  expect(clock.actions).toEqual([]);
});

it.each([['no store', () => undefined], ...stores])(
  'holds for the elements of maps, with %s',
  async (_, newStorage) => {
    const [calls, storage] = [gauge(), newStorage()];
    const work = async (n, ctx) => (
      await calls.enter(n, new Promise(setImmediate)),
      ctx.sendMessage(n)
    );
    const builder = mapOver(
      node('w', work, { concurrency: 9, limit: { name: 'm', concurrency: 2 } }),
    );
    const build = () => (storage ? builder.withCheckpointing(storage) : builder).build();
    const workflows = [build(), build()];
    const results = await Promise.all(workflows.map((one) => one.run([1, 2, 3, 4, 5])));
    expect(results.map((one) => one.getOutputs()[0].length)).toEqual([5, 5]);
    expect(calls.most).toBe(2);
    await Promise.all(workflows.map(({ runs }) => runs.shutdown()));
  },
);

it('is apart for each value of by', async () => {
  const { clock, spawn, calls } = limited({ ...ONE, by: (ctx) => ctx.metadata.tenant });
  const { runs } = spawn();
  for (const runId of ['a1', 'a2', 'a3', 'b1'])
    await runs.start(1000, { runId, metadata: { tenant: runId[0] } });
  await clock.advance(500);
  expect(calls.order).toEqual(['a1', 'b1']);
});

it.each([
  [() => ({}), 'must give text or a number'],
  [(ctx) => ctx.message.no.such, 'Cannot read'],
])('fails the attempt if by goes wrong', async (by, words) => {
  const error = await failureOf(
    limited({ ...ONE, by })
      .spawn()
      .workflow.run(1),
  );
  expect([error.code, error.message]).toEqual(['EXECUTOR_FAILED', expect.stringContaining(words)]);
});

it('starts no more than perMinute in any minute, among processes', async () => {
  const { clock, spawn, starts } = limited({ name: 'api', perMinute: 4 });
  const both = [spawn(), spawn()];
  for (let at = 0; at < 10; at++) await both[at % 2].runs.start(1).then(() => clock.advance(1000));
  await clock.advance(120_000);
  expect(starts.map((at) => (at - START) / 1000)).toEqual([0, 1, 2, 3, 60, 61, 62, 63, 120, 121]);
});

it("keeps a live holder's permit, and lets a dead one's lapse", async () => {
  const { clock, spawn, calls } = limited(ONE);
  const [holder, other] = [spawn(), spawn()];
  await holder.runs.start(1e6, { runId: 'long' });
  await other.runs.start(1, { runId: 'next' });
  await clock.advance(30_000);
  expect(calls.order).toEqual(['long']);
  holder.die();
  await clock.advance(14_000);
  expect(calls.order).toEqual(['long', 'next']);
});

it('is not passed after an outage that outlasts every permit', async () => {
  warnings();
  const { clock, spawn, calls } = limited(ONE);
  const [holder, other] = [spawn(), spawn()];
  await holder.runs.start(40_000);
  await other.runs.start(1);
  await clock.advance(1000);
  holder.isCutOff = other.isCutOff = true;
  await clock.advance(20_000);
  other.isCutOff = false;
  await clock.advance(1500);
  holder.isCutOff = false;
  await clock.advance(20_000);
  expect([calls.most, calls.order.length]).toEqual([1, 2]);
});

it('spends no timeoutMs on waiting, tells of the wait, and leaves the line at a cancel', async () => {
  const { clock, spawn, calls } = limited(ONE, { timeoutMs: 1500 });
  const one = spawn();
  for (const runId of ['a', 'b', 'c']) await one.runs.start(1000, { runId });
  const last = collect(one.workflow.runStream(1000, { runId: 'd' }));
  await clock.advance(10);
  await one.runs.cancel('b');
  await clock.advance(3000);
  expect(await statusesOf(one)).toEqual({ a: 'IDLE', b: 'CANCELLED', c: 'IDLE', d: 'IDLE' });
  expect(calls.order).toEqual(['a', 'c', 'd']);
  const waits = (await last).events.filter(({ type }) => type === 'executor_waiting');
  expect(waits).toMatchObject([{ executorId: 'call', data: { limit: 'api' } }]);
});

it('holds no permit between two attempts', async () => {
  const [clock, order] = [virtualClock(), []];
  const flaky = (text, { attempt }) => {
    order.push(text);
    if (text === 'flaky' && attempt === 1) throw new Error('no');
  };
  const options = { limit: ONE, retry: { attempts: 2, delayMs: 1000 } };
  const { runs } = chain([node('n', flaky, options)], { clock }).build();
  for (const text of ['flaky', 'sound']) await runs.start(text);
  await clock.advance(2000);
  expect(order).toEqual(['flaky', 'sound', 'flaky']);
});

it('counts a cancelled handler until it has really ended', async () => {
  const { clock, spawn, calls } = limited(ONE);
  const { runs } = spawn();
  for (const runId of ['deaf', 'next']) await runs.start(1000, { runId });
  await clock.advance(10);
  await runs.cancel('deaf');
  await clock.advance(3000);
  expect([calls.most, calls.order]).toEqual([1, ['deaf', 'next']]);
});

describe('a backlog that waits for permits', () => {
  const byTenant = { ...ONE, by: (ctx) => ctx.metadata.tenant };
  const enqueue = ({ runs }, runId, more = {}) =>
    runs.enqueue(1000, { runId, metadata: { tenant: runId[0] }, ...more });
  const backlog = Array.from({ length: 30 }, (_, at) => `a${at}`);

  it('holds up no other tenant, and keeps its order and its priorities', async () => {
    const { clock, spawn, calls } = limited(byTenant);
    const one = spawn();
    for (const runId of backlog) await enqueue(one, runId);
    await enqueue(one, 'b');
    one.runs.work({ maxActiveRuns: 8 });
    await clock.advance(500);
    expect(calls.order).toEqual(['a0', 'b']);
    expect(await one.runs.count({ status: 'QUEUED' })).toBe(28);
    expect((await one.runs.get('a9')).queue).toEqual({ priority: 0, waitsForPermit: true });
    await enqueue(one, 'a!', { priority: 1 });
    await clock.advance(31_000);
    expect(calls.order).toEqual(['a0', 'b', 'a!', ...backlog.slice(1)]);
    expect(await one.runs.count({ status: 'IDLE' })).toBe(32);
  });

  it('does not fill the worker, however many tenants wait', async () => {
    const { clock, spawn, calls } = limited({ name: 'api', perMinute: 1, by: byTenant.by });
    const one = spawn();
    for (const tenant of 'abcdefgh') for (const n of '123') await enqueue(one, tenant + n);
    one.runs.work({ maxActiveRuns: 6 });
    await clock.advance(5000);
    await enqueue(one, 'z');
    await clock.advance(100);
    expect(calls.order.at(-1)).toBe('z');
  });

  it('gives way once its other branches have ended', async () => {
    const order = [];
    const { clock, spawn } = cluster((options, own) => {
      const start = node('start', (ms, ctx) => ctx.sendMessage(ms));
      const call = node('call', (ms, ctx) => (order.push(ctx.runId), own.sleep(ms)), {
        limit: byTenant,
      });
      return chain([start], options).addFanOutEdges(start, [
        node('beside', () => own.sleep(10)),
        call,
      ]);
    });
    const one = spawn();
    for (const runId of [...backlog, 'b']) await enqueue(one, runId);
    one.runs.work({ maxActiveRuns: 8 });
    await clock.advance(500);
    expect(order).toEqual(['a0', 'b']);
  });

  it('loads a map once more at most, and not for each element', async () => {
    const { clock, spawn } = cluster((options, own) =>
      mapOver(
        node('w', (n, ctx) => own.sleep(10).then(() => ctx.sendMessage(n)), { limit: ONE }),
        {},
        options,
      ),
    );
    const { runs, workflow } = spawn();
    let starts = 0;
    workflow.events$.subscribe(({ type }) => type === 'started' && starts++);
    for (let count = 0; count < 5; count++) await runs.enqueue(Array(20).fill(0));
    runs.work({ maxActiveRuns: 8 });
    await clock.advance(2000);
    expect(await runs.count({ status: 'IDLE' })).toBe(5);
    expect(starts).toBeLessThanOrEqual(10);
  });

  it.each([
    ['a worker', (runs) => runs.work({ maxActiveRuns: 8 })],
    ['one call of recover', (runs) => runs.recover({ maxActiveRuns: 8 })],
  ])('is found in the store by %s of another process', async (_, start) => {
    const { clock, spawn, calls } = limited(byTenant);
    const [old, next] = [spawn(), spawn()];
    for (const runId of backlog) await enqueue(old, runId);
    old.runs.work({ maxActiveRuns: 8 });
    await clock.advance(500);
    const stopping = old.runs.shutdown({ graceMs: 2000 });
    await clock.advance(2000).then(() => stopping);
    start(next.runs);
    await clock.advance(31_000);
    expect([calls.most, calls.order]).toEqual([1, backlog]);
  });
});

it('shows a watcher and an interceptor that a run waits, and goes back to the queue', async () => {
  const calls = [];
  const interceptRun = async (run, next) => {
    await next();
    if (run.runId === 'c') calls.push([run.isResumed, run.status]);
  };
  const { clock, spawn } = cluster((options, own) =>
    chain([node('n', own.sleep, { limit: ONE })], { ...options, interceptors: [{ interceptRun }] }),
  );
  const { runs } = spawn();
  for (const runId of ['a', 'b', 'c']) await runs.enqueue(1000, { runId });
  const watching = collect(runs.watch('c'));
  await clock.advance(100);
  runs.work({ maxActiveRuns: 8 });
  await clock.advance(4000);
  const seen = (await watching).events.flatMap(
    ({ type, status }) => status ?? type.match(/waiting/) ?? [],
  );
  expect(seen.slice(0, 5)).toEqual(['QUEUED', 'IN_PROGRESS', 'waiting', 'QUEUED', 'IN_PROGRESS']);
  expect(calls).toEqual([
    [false, 'QUEUED'],
    [true, 'IDLE'],
  ]);
});

describe('with sub-workflows', () => {
  function nested(outer, inner, childOptions = {}) {
    const calls = gauge();
    const processes = cluster((options, own, isReversed) => {
      const [around, within] = isReversed ? [inner, outer] : [outer, inner];
      const pause = node('pause', (n, ctx) => own.sleep(10).then(() => ctx.sendMessage(n)));
      const work = (n, ctx) => calls.enter(n, own.sleep(1000)).then(() => ctx.yieldOutput(n));
      const child = childOf(
        [pause, node('work', work, { limit: within })],
        {},
        { limit: around, ...childOptions },
      );
      return chain([child], { ...options, name: isReversed ? 'reversed' : 'test' });
    });
    return { calls, ...processes };
  }
  async function finish(clock, workflows) {
    const results = Promise.all(workflows.map((one, at) => one.run(at)));
    await clock.advance(15_000);
    return (await Promise.race([results, Promise.resolve().then(() => [])])).flatMap((one) =>
      one.getOutputs(),
    );
  }

  it("lends a parent's permit to its child", async () => {
    const { clock, spawn, calls } = nested(ONE, ONE);
    const { workflow } = spawn();
    expect([await finish(clock, [workflow, workflow, spawn().workflow]), calls.most]).toEqual([
      [0, 1, 2],
      1,
    ]);
  });

  it('does not deadlock two that nest the same limits the other way round', async () => {
    const { clock, spawn, calls } = nested({ ...ONE, name: 'left' }, { ...ONE, name: 'right' });
    const [one, other] = [spawn().workflow, spawn(true).workflow];
    expect([await finish(clock, [one, other, one, other]), calls.most]).toEqual([[0, 1, 2, 3], 1]);
  });

  it("spends no parent's timeoutMs on its child's wait", async () => {
    const { clock, spawn } = nested(undefined, ONE, { timeoutMs: 1500 });
    const { workflow } = spawn();
    expect(await finish(clock, [workflow, workflow, workflow])).toEqual([0, 1, 2]);
  });
});

it.each([
  [{ concurrency: 1 }, 'limit.name'],
  [{ name: 'a' }, 'concurrency, perMinute or both'],
  [{ name: 'a', concurrency: 0 }, 'limit.concurrency'],
  [{ name: 'a', perMinute: Infinity }, 'limit.perMinute'],
  [{ ...ONE, by: 'tenant' }, 'limit.by'],
  [{ ...ONE, concurrency: 2 }, 'the same on every node'],
])('refuses the limit %p at build', (limit, words) => {
  const nodes = [
    executor('a', { input: Object, limit: ONE }, never),
    node('b', never, { limit }),
    output(),
  ];
  const error = thrownBy(() => chain(nodes).build());
  expect([error.code, error.message]).toEqual(['INVALID_OPTION', expect.stringContaining(words)]);
});

it('gets its permit back from a handler that is cancelled between a step and its ask', async () => {
  const { clock, spawn } = cluster((options, { sleep }) => {
    const work = async (text, ctx) => {
      if (text === 'asks')
        await Promise.all([
          ctx.step('slow', () => sleep(1000)).catch(() => {}),
          ctx.ask('?', { response: String }),
        ]);
      ctx.yieldOutput(text);
    };
    return chain([node('call', work, { limit: ONE })], options);
  });
  const { runs } = spawn();
  await runs.start('asks', { runId: 'first' });
  await clock.advance(500);
  await runs.cancel('first');
  await runs.start('next', { runId: 'second' });
  await clock.advance(2000);
  expect(await statusesOf({ runs })).toEqual({ first: 'CANCELLED', second: 'IDLE' });
});

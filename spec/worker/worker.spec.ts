import { bootstrap, WorkflowDefinition, WorkflowModule } from 'superstep';
import { SqliteCheckpointStorage } from 'superstep/sqlite';
import { stores, through } from '../runtime/support';
import { settle } from '../support/fake-clock';
import { answerAll, Asker, chain, failureOf, never, node, output } from '../support/helpers';
import { cluster, gauge, statusesOf, warnings } from './support';

const enqueueAll = async ({ runs }, ids) => {
  for (const runId of ids) await runs.enqueue(runId, { runId });
};
const numbered = (count) => Array.from({ length: count }, (_, at) => `r${at}`);

function busy(ms) {
  const calls = gauge();
  const work = (own) => node('work', (text) => calls.enter(text, own.sleep(ms)));
  return { calls, ...cluster((options, own) => chain([work(own)], options)) };
}

it.each([
  ['a worker', (runs) => runs.work({ maxActiveRuns: 7 })],
  ['one call of recover', (runs) => runs.recover({ maxActiveRuns: 7 })],
  ['repeated calls of recover', (runs) => [1, 2, 3].map(() => runs.recover({ maxActiveRuns: 7 }))],
  ['a worker with recover', (runs) => [runs.work({ maxActiveRuns: 7 }), runs.recover()]],
])('%s holds no more than maxActiveRuns, and gets through the backlog', async (_, start) => {
  const { clock, spawn, calls } = busy(100);
  const one = spawn();
  await enqueueAll(one, numbered(40));
  start(one.runs);
  await clock.advance(600);
  expect([calls.most, calls.order]).toEqual([7, numbered(40)]);
  expect(await one.runs.count({ status: 'IDLE' })).toBe(40);
});

it("leaves slots for an application's other workflows when one has a backlog without end", async () => {
  const { clock, storage } = cluster(undefined);
  const definitions = ['stuck', 'quick'].map((name) => {
    class Definition {
      define = (builder) =>
        builder.setStartExecutor(node(name, name === 'stuck' ? never : () => {}));
    }
    WorkflowDefinition({ name, clock })(Definition);
    return Definition;
  });
  @WorkflowModule({ workflows: definitions })
  class App {}
  const app = await bootstrap(App, { storage, graceMs: 0, recover: { maxActiveRuns: 20 } });
  const [stuck, quick] = app.workflows;
  await enqueueAll(stuck, numbered(50));
  await clock.advance(1000);
  await enqueueAll(quick, numbered(50));
  await clock.advance(1000);
  expect(await stuck.runs.count({ status: 'IN_PROGRESS' })).toBe(18);
  expect(await quick.runs.count({ status: 'IDLE' })).toBe(50);
  await app.close();
});

it('polls once a second for any number of workflows, and little more for 1,000 watchers', async () => {
  const { clock, spawn } = cluster((options) => chain([node('stuck', never)], options));
  const one = spawn();
  for (const name of numbered(20)) one.build({ name }).runs.work();
  await clock.advance(1000);
  one.calls.length = 0;
  await clock.advance(10_000);
  expect(one.calls).toEqual(Array(10).fill('poll'));
  await spawn().runs.start(1, { runId: 'r' });
  for (let count = 0; count < 1000; count++) one.runs.watch('r').subscribe();
  await clock.advance(1000);
  one.calls.length = 0;
  await clock.advance(10_000);
  expect(one.calls.length).toBeLessThanOrEqual(50);
});

it('reads 10,000 watched runs a second at most, however often a wait begins or a worker polls', async () => {
  const { clock, storage, spawn } = cluster((options) => chain([output()], options));
  const { runs, build } = spawn();
  build({ name: 'other' }).runs.work({ everyMs: 50 });
  await enqueueAll({ runs }, numbered(2000));
  const stop = new AbortController();
  const wait = (runId) => failureOf(runs.wait(runId, { signal: stop.signal }));
  const waits = numbered(2000).map(wait);
  await clock.advance(1000);
  const poll = jest.spyOn(storage, 'poll');
  for (const runId of numbered(50)) {
    waits.push(wait(runId));
    await clock.advance(20);
  }
  const read = poll.mock.calls.flatMap(([query]) => query.runs).length;
  expect(read).toBeGreaterThanOrEqual(4 * 2000);
  expect(read).toBeLessThanOrEqual(10_000);
  stop.abort();
  await Promise.all(waits);
});

it('loads a run twice for a wait, however often a worker of that process takes it up', async () => {
  const nap = node('nap', async (count, ctx) => {
    for (let naps = 0; naps < count; naps++) await ctx.sleep(1000);
    ctx.yieldOutput('rested');
  });
  const { clock, spawn } = cluster((options) => chain([nap], options));
  const readsOf = async (isAwaited) => {
    const { runs, calls } = spawn();
    const { runId } = await runs.enqueue(5);
    const waiting = isAwaited && runs.wait(runId);
    runs.work();
    await clock.advance(10_000);
    if (waiting) expect((await waiting).getOutputs()).toEqual(['rested']);
    await runs.shutdown();
    return calls.filter((method) => method === 'head').length;
  };
  expect((await readsOf(true)) - (await readsOf(false))).toBe(2);
});

it('stops only its own runs, lets short ones finish, and leaves the rest due', async () => {
  const { clock, spawn } = cluster((options, own) =>
    chain([node('n', (ms) => own.sleep(ms))], options),
  );
  const one = spawn();
  for (const ms of [100, 9000]) await one.runs.enqueue(ms, { runId: `${ms}` });
  const worker = one.runs.work();
  await one.runs.start(9000, { runId: 'own' });
  await settle();
  const stopping = worker.stop({ graceMs: 1000 });
  await one.runs.enqueue(1, { runId: 'late' });
  await clock.advance(3000);
  await stopping;
  const left = { 100: 'IDLE', 9000: 'INTERRUPTED', own: 'IN_PROGRESS', late: 'QUEUED' };
  expect(await statusesOf(one)).toEqual(left);
  expect((await spawn().runs.recover()).resumed).toEqual(['9000', 'late']);
});

it('is ended by runs.shutdown', async () => {
  const { clock, spawn } = busy(1);
  const one = spawn();
  one.runs.work();
  await one.runs.shutdown();
  await enqueueAll(one, ['r']);
  await clock.advance(5000);
  expect([await statusesOf(one), clock.actions]).toEqual([{ r: 'QUEUED' }, []]);
});

describe('a run that this program cannot take', () => {
  it('is reported once, is not loaded again until it changes, and holds up no other', async () => {
    const heard = warnings();
    const { clock, spawn } = cluster((options, _, id) =>
      chain([output(id)], { ...options, queueInputs: true }),
    );
    const [old, current] = [spawn('old'), spawn('new')];
    await enqueueAll(old, ['a', 'b']);
    await enqueueAll(current, ['c']);
    current.runs.work({ maxActiveRuns: 1 });
    await clock.advance(1000);
    current.calls.length = 0;
    await clock.advance(5000);
    expect(new Set(current.calls)).toEqual(new Set(['poll']));
    expect(await statusesOf(current)).toEqual({ a: 'QUEUED', b: 'QUEUED', c: 'IDLE' });
    expect(heard.map(({ code }) => code)).toEqual(['GRAPH_CHANGED', 'GRAPH_CHANGED']);
    await old.runs.cancel('a');
    expect((await current.runs.recover()).refused).toMatchObject([{ runId: 'b' }]);
    expect((await old.runs.recover()).resumed).toEqual(['b']);
  });

  it('may be damaged', async () => {
    const heard = warnings();
    const { clock, storage, spawn } = busy(1);
    const one = spawn();
    const mark = { status: 'QUEUED', hasPendingRequests: false, due: true, inboxRead: 0, at: 1 };
    const record = { index: 0, text: 'noise', checkpoint: false, snapshot: true };
    await storage.enqueue({ workflow: 'test', runId: 'bad' }, record, mark, { priority: 9 });
    await enqueueAll(one, ['good']);
    one.runs.work({ maxActiveRuns: 1 });
    await clock.advance(5000);
    expect(heard).toMatchObject([{ code: 'CHECKPOINT_CORRUPT' }]);
    expect(await statusesOf(one)).toEqual({ bad: 'QUEUED', good: 'IDLE' });
  });

  it('may fail before it reads its inbox', async () => {
    warnings();
    const interceptRun = jest.fn((run, next) => (run.isResumed ? undefined : next()));
    const { clock, spawn } = cluster((options) =>
      chain([new Asker()], { ...options, interceptors: [{ interceptRun }] }),
    );
    const one = spawn();
    await failureOf(one.workflow.resume(answerAll(await one.workflow.run('q'), 'a')));
    one.runs.work();
    await clock.advance(10_000);
    expect(interceptRun).toHaveBeenCalledTimes(3);
  });
});

describe('the option runtime', () => {
  const reading = (options) =>
    chain([node('n', (_, ctx) => ctx.yieldOutput(ctx.runtime.key))], options);

  it('is made for each run, and a run whose runtime cannot be made waits for another try', async () => {
    const heard = warnings();
    const { clock, spawn } = cluster(reading);
    const { runs } = spawn();
    const keys = { b: 'key of b' };
    for (const runId of ['a', 'b']) await runs.enqueue(0, { runId, metadata: { tenant: runId } });
    const runtime = async ({ metadata }) => ({ key: keys[metadata.tenant].toUpperCase() });
    runs.work({ runtime, maxActiveRuns: 1 });
    await clock.advance(40_000);
    expect([await statusesOf({ runs }), heard.length]).toEqual([{ a: 'QUEUED', b: 'IDLE' }, 1]);
    keys.a = 'key of a';
    await clock.advance(30_000);
    expect((await runs.get('a')).getOutputs()).toEqual(['KEY OF A']);
  });

  it('is not asked again and again for a run with an answer waiting, and its error stays out of the warning', async () => {
    const heard = warnings();
    const { clock, storage, spawn } = cluster((options) => chain([new Asker(), output()], options));
    const [client, one] = [spawn(), spawn()];
    const asking = await client.workflow.run('q', { runId: 'r' });
    await storage.acquire({ workflow: 'test', runId: 'r' }, { holder: 'dead', ttlMs: 1000 }, true);
    await client.runs.resume(answerAll(asking, 'a'));
    client.die();
    const runtime = jest.fn().mockRejectedValueOnce(new Error('token=secret'));
    one.runs.work({ runtime });
    await clock.advance(30_000);
    expect(runtime).toHaveBeenCalledTimes(1);
    expect(heard).toEqual([{ message: expect.not.stringContaining('secret') }]);
    await clock.advance(2000);
    expect((await one.runs.get('r')).getOutputs()).toEqual(['q:a']);
  });

  it('holds up no other run when it never answers', async () => {
    const { clock, spawn } = cluster(reading);
    const one = spawn();
    await enqueueAll(one, ['slow']);
    one.runs.work({ runtime: ({ runId }) => (runId === 'slow' ? never() : {}) });
    await clock.advance(100);
    await enqueueAll(one, ['quick']);
    await clock.advance(1000);
    expect(await statusesOf(one)).toEqual({ slow: 'QUEUED', quick: 'IDLE' });
  });

  it.each([{ runtime: 'secret' }, { maxActiveRuns: 0 }, { everyMs: -1 }, { other: 1 }])(
    'is checked: %p',
    (options) => {
      expect(() => reading({}).build().runs.work(options)).toThrow(
        expect.objectContaining({ code: 'INVALID_OPTION' }),
      );
    },
  );
});

describe('when the store is down', () => {
  const counting = (calls) => (options, own) => {
    const loop = node('loop', async (n, ctx) => {
      await ctx.step('call', () => (calls.push(n), own.sleep(1000)));
      if (n < 2) ctx.sendMessage(n + 1);
    });
    return chain([loop], options).addEdge(loop, loop);
  };

  it('warns once, and the work goes on afterwards with no effect repeated, even past its lease', async () => {
    const [heard, calls] = [warnings(), []];
    const { clock, spawn } = cluster(counting(calls));
    const [first, second] = [spawn(), spawn()];
    await first.runs.enqueue(0, { runId: 'r' });
    first.runs.work();
    await clock.advance(500);
    second.runs.work();
    await clock.advance(1000);
    first.isCutOff = second.isCutOff = true;
    await clock.advance(30_000);
    first.isCutOff = second.isCutOff = false;
    await clock.advance(5000);
    expect([await statusesOf(first), calls]).toEqual([{ r: 'IDLE' }, [0, 1, 2]]);
    expect(heard).toMatchObject([{ code: 'STORAGE_FAILED' }, { code: 'STORAGE_FAILED' }]);
  });

  it('lets go of the work after a minute, and takes it up again when the store is back', async () => {
    const [heard, calls] = [warnings(), []];
    const { clock, spawn } = cluster(counting(calls));
    const one = spawn();
    one.runs.work();
    await one.runs.start(0, { runId: 'r' });
    one.isCutOff = true;
    await clock.advance(100_000);
    one.isCutOff = false;
    await clock.advance(10_000);
    expect([await statusesOf(one), calls, heard.length]).toEqual([{ r: 'IDLE' }, [0, 0, 1, 2], 1]);
  });

  it('fails a run at last whose work the store refuses for good, while it takes other records', async () => {
    warnings();
    const { clock, storage } = cluster(undefined);
    const picky = through(storage, (method, [, record], perform) =>
      method === 'append' && record.text.includes('huge')
        ? Promise.reject(new Error('too long'))
        : perform(),
    );
    const workflow = chain([node('n', (_, ctx) => ctx.yieldOutput('huge'))], { clock })
      .withCheckpointing(picky)
      .build();
    const codeOf = async (call) => (await failureOf(call)).code;
    await codeOf(workflow.run(0, { runId: 'r' }));
    for (let tries = 1; tries < 13; tries++) await codeOf(workflow.resume({ runId: 'r' }));
    expect([await statusesOf(workflow), (await workflow.runs.recover()).resumed]).toEqual([
      { r: 'INTERRUPTED' },
      [],
    ]);
    expect(await codeOf(workflow.resume({ runId: 'r' }))).toBe('STORAGE_FAILED');
    expect(await statusesOf(workflow)).toEqual({ r: 'FAILED' });
  });

  it('takes runs over again through recover, after a claim of its background has failed', async () => {
    warnings();
    const { clock, spawn } = busy(1000);
    const [dead, one] = [spawn(), spawn()];
    await dead.runs.start('lost', { runId: 'lost' });
    dead.die();
    await enqueueAll(one, ['a']);
    await one.runs.recover({ maxActiveRuns: 1 });
    one.isCutOff = true;
    await clock.advance(70_000);
    one.isCutOff = false;
    for (let calls = 0; calls < 2; calls++)
      await one.runs.recover().then(() => clock.advance(5000));
    expect(await statusesOf(one)).toEqual({ lost: 'IDLE', a: 'IDLE' });
  });

  it('stops for good once the store is closed', async () => {
    const [heard, { clock }] = [warnings(), cluster(undefined)];
    const storage = new SqliteCheckpointStorage(':memory:');
    const { runs } = chain([output()], { clock }).withCheckpointing(storage).build();
    runs.work();
    await clock.advance(100);
    await storage.close();
    await clock.advance(5000);
    expect([heard, clock.actions]).toMatchObject([
      [{ message: expect.stringContaining('was closed') }],
      [],
    ]);
    expect((await failureOf(runs.enqueue(1))).accepted).toBeUndefined();
  });

  it.each(stores)(
    'tells a caller, and leaves the run due and not FAILED, on %s',
    async (_, newStorage) => {
      let faults = 1;
      const storage = through(newStorage(), (method, _, perform) =>
        method === 'append' && faults-- > 0 ? Promise.reject(new Error('reset')) : perform(),
      );
      const workflow = chain([output()]).withCheckpointing(storage).build();
      const { code, accepted } = await failureOf(workflow.run('a', { runId: 'r' }));
      const { status, error } = await workflow.runs.get('r');
      expect([code, accepted, status, error.code]).toEqual([
        'STORAGE_FAILED',
        true,
        'INTERRUPTED',
        code,
      ]);
      await workflow.runs.recover();
      expect((await workflow.runs.wait('r')).getOutputs()).toEqual(['a']);
    },
  );
});

import { InMemoryCheckpointStorage } from 'superstep';
import { fakeClock, fastForward } from '../support/fake-clock';
import { chain, collect, failureOf, gate, never, node, output, tag } from '../support/helpers';

const retry = (attempts, more = {}) => ({ retry: { attempts, delayMs: 0, ...more } });

describe('retry', () => {
  it('keeps only what the last attempt did, under one idempotency key', async () => {
    const keys = new Set();
    const flaky = node(
      'flaky',
      (message, ctx) => {
        keys.add(ctx.idempotencyKey);
        message.push(ctx.attempt);
        ctx.state.append('tries', ctx.attempt);
        ctx.yieldOutput([message, ctx.state.get('tries')]);
        if (ctx.attempt < 3) throw new Error('not yet');
      },
      retry(3),
    );
    const workflow = chain([flaky]).withCheckpointing(new InMemoryCheckpointStorage()).build();
    const result = await workflow.run([]);
    expect([result.getOutputs(), keys.size]).toEqual([[[[3], [3]]], 1]);
    const { checkpointId } = (await workflow.checkpoints.list(result.runId)).at(-1);
    expect((await workflow.checkpoints.get(checkpointId)).deliveries).toEqual([
      { executorId: 'flaky', attempts: 3, durationMs: expect.any(Number) },
    ]);
  });

  it('doubles its delay, adds jitter, and gives up after the last attempt', async () => {
    const workflow = chain([node('a', () => JSON.parse('{'), retry(4, { delayMs: 8 }))]).build();
    const { events, error } = await collect(workflow.runStream(0));
    const retries = events.filter(({ type }) => type === 'executor_retrying');
    expect(retries.map(({ attempt }) => attempt)).toEqual([1, 2, 3]);
    retries.forEach(({ delayMs }, index) => expect(delayMs / 2 ** index).toBeCloseTo(9, -0.4));
    expect(events.filter(({ type }) => type === 'executor_failed')).toMatchObject([{ attempt: 4 }]);
    expect(error.code).toBe('EXECUTOR_FAILED');
  });

  it('asks `when` about the error that was thrown', async () => {
    const handle = jest
      .fn()
      .mockRejectedValueOnce({ status: 503 })
      .mockRejectedValue({ status: 401 });
    const error = await failureOf(
      chain([node('a', handle, retry(9, { when: ({ status }) => status >= 500 }))])
        .build()
        .run(0),
    );
    expect([handle.mock.calls.length, error.cause]).toEqual([2, { status: 401 }]);
  });

  it('stops waiting when the run is interrupted', async () => {
    const workflow = chain([node('a', () => JSON.parse('{'), retry(2, { delayMs: 1e9 }))]).build();
    const abort = new AbortController();
    workflow.events$.subscribe(({ type }) => type === 'executor_retrying' && abort.abort());
    expect((await failureOf(workflow.run(0, { signal: abort.signal }))).code).toBe('INTERRUPTED');
  });
});

it('times out each attempt, aborts it and refuses what it does later', async () => {
  const contexts = [];
  const hang = (_, ctx) => (
    contexts.push(ctx),
    ctx.attempt < 2 ? never() : ctx.yieldOutput('second')
  );
  expect(
    (
      await chain([node('a', hang, { timeoutMs: 10, ...retry(2) })])
        .build()
        .run(0)
    ).getOutputs(),
  ).toEqual(['second']);
  expect(contexts.map(({ signal }) => signal.aborted)).toEqual([true, false]);
  expect(() => contexts[0].yieldOutput('late')).toThrow('timeoutMs');
  const error = await failureOf(
    chain([node('a', never, { timeoutMs: 10 })])
      .build()
      .run(0),
  );
  expect(error).toMatchObject({ code: 'EXECUTOR_FAILED', cause: { code: 'TIMED_OUT' } });
});

describe('a step', () => {
  it('is not called again by a retry or by another process, but is by a replay, with new keys', async () => {
    const storage = new InMemoryCheckpointStorage();
    const charge = jest.fn(() => ({ at: new Date(7) }));
    const notify = jest
      .fn()
      .mockRejectedValueOnce(new Error('1'))
      .mockRejectedValueOnce(new Error('2'));
    const pay = async (_, ctx) => {
      const receipt = await ctx.step('charge', charge);
      ctx.yieldOutput([receipt, await ctx.step('notify', notify)]);
    };
    const build = () =>
      chain([node('pay', pay, retry(2))])
        .withCheckpointing(storage)
        .build();
    const keysOf = (fn) => fn.mock.calls.map(([{ idempotencyKey }]) => idempotencyKey);
    const { runId } = await failureOf(build().run(0));
    expect((await build().resume({ runId })).getOutputs()).toStrictEqual([
      [{ at: new Date(7) }, undefined],
    ]);
    expect([keysOf(charge).length, keysOf(notify).length, new Set(keysOf(notify)).size]).toEqual([
      1, 3, 1,
    ]);
    await build().resume({ replayFrom: (await build().checkpoints.list(runId))[0].checkpointId });
    expect(new Set([...keysOf(charge), ...keysOf(notify)]).size).toBe(4);
  });

  it('is saved before the handler goes on', async () => {
    fakeClock();
    const storage = new InMemoryCheckpointStorage();
    const stuck = gate();
    const work = jest.fn(() => 'paid');
    const build = (then) =>
      chain([node('a', async (_, ctx) => then(await ctx.step('s', work), ctx))])
        .withCheckpointing(storage)
        .build();
    const first = failureOf(build(() => (stuck.open(), never())).run(0, { runId: 'r' }));
    await stuck.opened;
    const result = await build((value, ctx) => ctx.yieldOutput(value)).resume(
      { runId: 'r' },
      { takeOver: true },
    );
    expect([result.getOutputs(), work.mock.calls.length]).toEqual([['paid'], 1]);
    expect((await fastForward(first)).code).toBe('RUN_BUSY');
  });

  it('needs a name of its own', async () => {
    const twice = node('a', (_, ctx) => Promise.all([1, 2].map((n) => ctx.step('same', () => n))));
    expect((await failureOf(chain([twice]).build().run(0))).message).toContain(
      'step name "same" twice',
    );
  });
});

it('gives every delivery of every input its own idempotency key', async () => {
  const keys = [];
  const loop = node('loop', (n, ctx) => {
    keys.push(ctx.idempotencyKey);
    if (n < 2) [0, 1].forEach(() => ctx.sendMessage(n + 1));
  });
  const child = chain([loop]).addEdge(loop, loop).build().asExecutor('child');
  const twice = node('twice', (n, ctx) => [0, 1].forEach(() => ctx.sendMessage(n)));
  const workflow = chain([twice, child]).withCheckpointing(new InMemoryCheckpointStorage()).build();
  const { runId } = await workflow.run(0);
  await workflow.resume({ runId, input: 0 });
  await workflow.run(0);
  expect(new Set(keys).size).toBe(3 * 2 * 7);
});

describe('interceptors', () => {
  it('wrap attempts and steps, the first outermost, in children too', async () => {
    const log = [];
    const logger = (name) => ({
      async intercept({ executorId, path = [], message }, next) {
        log.push(`${name} ${[...path, executorId].join('/')} ${message}`);
        await next();
        log.push(`/${name}`);
      },
      interceptStep: async (step, next) => `${name}(${step.name} ${await next()})`,
    });
    const inner = node('inner', async (_, ctx) => ctx.yieldOutput(await ctx.step('s', () => 1)));
    const child = chain([inner], { interceptors: [logger('own')] })
      .build()
      .asExecutor('child');
    const workflow = chain([child, output()], { interceptors: [logger('a'), logger('b')] }).build();
    expect((await workflow.run('m')).getOutputs()).toEqual(['a(s b(s own(s 1)))']);
    expect(log.slice(0, 10)).toEqual([
      'a child m',
      'b child m',
      'a child/inner m',
      'b child/inner m',
      'own child/inner m',
      '/own',
      '/b',
      '/a',
      '/b',
      '/a',
    ]);
  });

  it('cannot commit half an attempt by swallowing its error', async () => {
    const half = node('half', (_, ctx) => (ctx.yieldOutput('half'), JSON.parse('{')));
    const workflow = chain([half], {
      interceptors: [{ intercept: (_, next) => next().catch(() => {}) }],
    }).build();
    expect((await workflow.run(0)).getOutputs()).toEqual([]);
  });

  it('fail the attempt when they throw', async () => {
    const deny = {
      intercept: ({ runtime }) => Promise.reject(new Error(`no access for ${runtime.user}`)),
    };
    const error = await failureOf(
      chain([tag('a')], { interceptors: [deny] })
        .build()
        .run(0, { runtime: { user: 'guest' } }),
    );
    expect(error.message).toContain('no access for guest');
  });
});

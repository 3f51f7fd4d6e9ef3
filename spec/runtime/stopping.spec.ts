import { getEventListeners } from 'node:events';
import { InMemoryCheckpointStorage } from 'superstep';
import { chain, collect, failureOf, gate, never, node, output, tag } from '../support/helpers';

describe.each([
  ['with storage', (builder) => builder.withCheckpointing(new InMemoryCheckpointStorage()).build()],
  ['without storage', (builder) => builder.build()],
])('%s', (_name, build) => {
  it('resumes at the node that threw, and returns what the first call would have', async () => {
    const calls = [];
    const broken = new Set([3]);
    const nodes = [1, 2, 3, 4, 5].map((n) =>
      node(`n${n}`, (_, ctx) => {
        calls.push(n);
        ctx.yieldOutput(n);
        ctx.state.append('log', n);
        ctx.sendMessage(n);
        if (broken.delete(n)) throw new Error('once');
        if (n === 5) ctx.yieldOutput(ctx.state.get('log'));
      }),
    );
    const workflow = build(chain(nodes));
    const { runId, executorId } = await failureOf(workflow.run(0));
    expect(executorId).toBe('n3');
    expect(await workflow.runs.get(runId)).toMatchObject({
      status: 'FAILED',
      error: { code: 'EXECUTOR_FAILED' },
    });
    expect((await failureOf(workflow.resume({ runId, input: 1 }))).code).toBe('RUN_UNFINISHED');
    expect((await workflow.resume({ runId })).getOutputs()).toEqual([
      1,
      2,
      3,
      4,
      5,
      [1, 2, 3, 4, 5],
    ]);
    expect(calls).toEqual([1, 2, 3, 3, 4, 5]);
  });

  it('lets deliveries under way finish after a failure, starts no more, and repeats none', async () => {
    const calls = [];
    const [underWay, failed] = [gate(), gate()];
    const start = node('start', (_, ctx) => [1, 2].forEach((n) => ctx.sendMessage(n)));
    const bad = node('bad', async (n) => {
      const isFirst = calls.push(`bad ${n}`) === 1;
      await underWay.opened;
      if (isFirst) throw new Error('once');
    });
    const slow = node('slow', async (n, ctx) => {
      calls.push(`slow ${n}`);
      underWay.open();
      await failed.opened;
      ctx.local.append('seen', n);
      ctx.yieldOutput(ctx.local.get('seen'));
    });
    const condition = jest.fn(() => true);
    const workflow = build(chain([start, bad]).addEdge(start, slow, condition));
    workflow.events$.subscribe(
      ({ type }) => type === 'executor_failed' && setImmediate(failed.open),
    );
    const { runId } = await failureOf(workflow.run(0));
    expect(calls.filter((call) => call.endsWith('2'))).toEqual([]);
    expect((await workflow.resume({ runId })).getOutputs()).toEqual([[1], [1, 2]]);
    expect(calls.sort()).toEqual(['bad 1', 'bad 1', 'bad 2', 'slow 1', 'slow 2']);
    expect(condition).toHaveBeenCalledTimes(2);
  });

  it('interrupts promptly although the handler ignores its signal, and refuses later writes', async () => {
    const entered = gate();
    const handle = jest
      .fn((_, ctx) => ctx.sendMessage('second try'))
      .mockImplementationOnce((_, ctx) => (entered.open(ctx), never()));
    const workflow = build(chain([tag('a'), node('stubborn', handle), output()]));
    const abort = new AbortController();
    const running = workflow.run('', { signal: abort.signal });
    const ctx = await entered.opened;
    abort.abort('deploying');
    const error = await failureOf(running);
    expect(error).toMatchObject({ code: 'INTERRUPTED', cause: 'deploying' });
    expect(ctx.signal.aborted).toBe(true);
    expect(() => ctx.sendMessage('late')).toThrow('interrupted');
    expect((await workflow.runs.get(error.runId)).status).toBe('INTERRUPTED');
    expect((await workflow.resume({ runId: error.runId })).getOutputs()).toEqual(['second try']);
  });

  it('keeps the input of a call whose signal was aborted from the start', async () => {
    const workflow = build(chain([output()]));
    const { events, error } = await collect(
      workflow.runStream('kept', { signal: AbortSignal.abort() }),
    );
    expect([events.at(-1).status, error]).toEqual(['INTERRUPTED', undefined]);
    expect((await workflow.resume({ runId: events[0].runId })).getOutputs()).toEqual(['kept']);
  });

  it('goes on past `maxIterations` when a resume raises it', async () => {
    const counter = node('n', (n, ctx) =>
      n < 9 ? ctx.sendMessage(n + 1) : ctx.yieldOutput(ctx.iteration),
    );
    const workflow = build(chain([counter], { maxIterations: 5 }).addEdge(counter, counter));
    const { runId, code } = await failureOf(workflow.run(0));
    expect([code, (await failureOf(workflow.resume({ runId }))).code]).toEqual([
      'MAX_ITERATIONS',
      'MAX_ITERATIONS',
    ]);
    expect((await workflow.resume({ runId }, { maxIterations: 10 })).getOutputs()).toEqual([10]);
  });
});

it('runs nothing when a finished run is resumed, and forgets it without storage', async () => {
  const handle = jest.fn((_, ctx) => ctx.yieldOutput('done'));
  const workflow = chain([node('a', handle)])
    .withCheckpointing(new InMemoryCheckpointStorage())
    .build();
  const { runId, seq } = await workflow.run(0);
  expect(await workflow.resume({ runId })).toMatchObject({ status: 'IDLE', seq });
  expect((await collect(workflow.resumeStream({ runId }))).events).toMatchObject([
    { type: 'status', status: 'IDLE' },
  ]);
  expect(handle).toHaveBeenCalledTimes(1);
  const forgetful = chain([output()]).build();
  expect((await failureOf(forgetful.runs.get((await forgetful.run(0)).runId))).code).toBe(
    'UNKNOWN_RUN',
  );
});

it('refuses a write from work that the handler did not await', async () => {
  let leaked;
  await chain([node('a', (_, ctx) => void (leaked = ctx))])
    .build()
    .run(0);
  expect(() => leaked.state.set('k', 1)).toThrow('after its handler had ended');
});

it('lets timers fire while a loop spins, or one node works through many messages', async () => {
  const spinner = node('spin', (n, ctx) => ctx.sendMessage(n));
  const endless = chain([spinner], { maxIterations: Infinity }).addEdge(spinner, spinner).build();
  expect((await failureOf(endless.run(0, { signal: AbortSignal.timeout(20) }))).code).toBe(
    'INTERRUPTED',
  );

  const turns = new Set();
  let turn = 0;
  const timer = setInterval(() => turn++, 0);
  const flood = node('flood', (_, ctx) => Array.from({ length: 50_000 }, () => ctx.sendMessage(0)));
  await chain([flood, node('sink', () => void turns.add(turn))])
    .build()
    .run(0);
  clearInterval(timer);
  expect(turns.size).toBeGreaterThan(1);
});

it('shares one listener among the runs of a signal, and removes it', async () => {
  const { signal } = new AbortController();
  const workflow = chain([output()]).build();
  const running = Array.from({ length: 50 }, () => workflow.run(0, { signal }));
  expect(getEventListeners(signal, 'abort')).toHaveLength(1);
  await Promise.all(running);
  expect(getEventListeners(signal, 'abort')).toHaveLength(0);
});

it('works under fake timers', async () => {
  jest.useFakeTimers();
  const counter = node('n', (n, ctx) => n < 20_000 && ctx.sendMessage(n + 1));
  const result = await chain([counter], { maxIterations: Infinity })
    .addEdge(counter, counter)
    .build()
    .run(0)
    .finally(() => jest.useRealTimers());
  expect(result.status).toBe('IDLE');
});

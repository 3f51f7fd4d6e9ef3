import { InMemoryCheckpointStorage } from 'superstep';
import { stores, virtualClock } from '../runtime/support';
import { settle } from '../support/fake-clock';
import { answerAll, Asker, chain, collect, failureOf, node, output } from '../support/helpers';
import { cluster, gauge, START, statusesOf } from './support';

const echo = (options) => chain([output()], options);

describe.each([['no store', () => undefined], ...stores])('a queue with %s', (_, newStorage) => {
  const build = (builder, storage = newStorage()) =>
    (storage ? builder.withCheckpointing(storage) : builder).build();

  it('is served by priority and then by age, whatever the ids', async () => {
    const seen = [];
    const { runs } = build(chain([node('note', (text, ctx) => ctx.yieldOutput(seen.push(text)))]));
    const priorities = { z: 0, y: 5, x: -1, w: 0, v: 5 };
    for (const [runId, priority] of Object.entries(priorities))
      await runs.enqueue(runId, { runId, priority });
    const queued = await runs.get('z');
    expect([queued.status, queued.getPendingInputs(), seen]).toEqual(['QUEUED', ['z'], []]);
    expect(await runs.count({ status: 'QUEUED' })).toBe(5);
    const last = runs.wait('x');
    const worker = runs.work({ maxActiveRuns: 1 });
    expect([(await last).status, (await last).getOutputs()]).toEqual(['IDLE', [5]]);
    expect(seen.join('')).toBe('yvzwx');
    await worker.stop();
  });

  it('joins a run with an equal input, and refuses any other', async () => {
    const { runs } = build(chain([new Asker()]));
    const join = { runId: 'r', ifExists: 'join' };
    await runs.enqueue({ a: 1, b: [2] }, { runId: 'r' });
    expect(await runs.enqueue({ b: [2], a: 1 }, join)).toEqual({ runId: 'r' });
    expect(await runs.start({ a: 1, b: [2] }, join)).toEqual({ runId: 'r' });
    expect((await runs.get('r')).status).toBe('QUEUED');
    const refused = [
      runs.enqueue({ a: 1, b: [2] }, { runId: 'r' }),
      runs.enqueue({ a: 1, b: [3] }, join),
      runs.start({ a: 1 }, join),
    ];
    for (const error of await Promise.all(refused.map(failureOf)))
      expect([error.code, error.accepted]).toEqual(['RUN_EXISTS', undefined]);
  });

  it('cancels and deletes a run that has not begun', async () => {
    const { runs } = build(echo({}));
    for (const runId of ['a', 'b']) await runs.enqueue(1, { runId });
    const waiting = runs.wait('a');
    await settle();
    await runs.cancel('a');
    await runs.delete('b');
    expect((await waiting).status).toBe('CANCELLED');
    expect(await runs.recover()).toEqual({ resumed: [], refused: [] });
  });

  it('can be waited for just after the run has ended', async () => {
    const { runs } = build(echo({}));
    const { runId } = await runs.enqueue('a');
    await runs.recover();
    await runs.shutdown({ graceMs: 10_000 });
    expect((await runs.wait(runId)).getOutputs()).toEqual(['a']);
  });

  it('has no transactions', async () => {
    const { runs } = build(echo({}));
    const error = await failureOf(runs.enqueue(1, { transaction: { query() {} } }));
    expect([error.code, await runs.count()]).toEqual(['UNSUPPORTED', 0]);
  });
});

it.each([
  [{ priority: 1.5 }, 'priority'],
  [{ priority: 2 ** 31 }, 'priority'],
  [{ at: Date.now() }, 'at must be a Date'],
  [{ at: new Date('soon') }, 'at must be a valid Date'],
  [{ ifExists: 'replace' }, 'ifExists'],
  [{ ifExists: 'join' }, 'nothing to join'],
  [{ transaction: true }, 'transaction'],
  [{ runtime: {} }, 'no option "runtime"'],
])('refuses to enqueue with %p', async (options, words) => {
  const error = await failureOf(echo({}).build().runs.enqueue(1, options));
  expect([error.code, error.message]).toEqual(['INVALID_OPTION', expect.stringContaining(words)]);
});

it('refuses a wrong input at once, and applies a key once', async () => {
  const { runs } = cluster((options) =>
    chain([node('n', () => {}, { input: Number })], options),
  ).spawn();
  expect((await failureOf(runs.enqueue('one'))).code).toBe('INVALID_INPUT');
  const keyed = (input) => runs.enqueue(input, { idempotencyKey: 'k' });
  expect(await keyed(1)).toEqual(await keyed(1));
  expect([(await failureOf(keyed(2))).code, await runs.count()]).toEqual(['KEY_REUSED', 1]);
});

describe('a run with a start time', () => {
  const at = new Date(START + 5250);

  it('begins at that time and no sooner, though it is joined and given more input', async () => {
    const { clock, spawn } = cluster((options) => echo({ ...options, queueInputs: true }));
    const [client, worker] = [spawn(), spawn()];
    worker.runs.work();
    await client.runs.enqueue('a', { runId: 'r', at });
    await client.runs.resume({ runId: 'r', input: 'b' });
    const joined = client.workflow.run('a', { runId: 'r', ifExists: 'join' });
    await clock.advance(5249);
    expect((await client.runs.get('r')).queue).toEqual({
      priority: 0,
      at,
      waitsForPermit: false,
    });
    await clock.advance(1);
    expect(await statusesOf(client)).toEqual({ r: 'IDLE' });
    await clock.advance(500);
    expect((await joined).getOutputs()).toEqual(['a', 'b']);
  });

  it('begins at once for a bare resume', async () => {
    const { workflow, runs } = cluster(echo).spawn();
    await runs.enqueue('a', { runId: 'r', at });
    expect((await workflow.resume({ runId: 'r' })).getOutputs()).toEqual(['a']);
  });

  it('waits without a store too', async () => {
    const clock = virtualClock(START);
    const { runs } = echo({ clock }).build();
    runs.work();
    await runs.enqueue('a', { runId: 'r', at });
    const waiting = runs.wait('r');
    await clock.advance(5000);
    expect((await runs.get('r')).status).toBe('QUEUED');
    await clock.advance(1000);
    expect((await waiting).getOutputs()).toEqual(['a']);
  });
});

describe('a join', () => {
  const join = { runId: 'r', ifExists: 'join' };

  it('does the work once for calls that race, and gives each the result', async () => {
    const calls = gauge();
    const { clock, sleep, spawn } = cluster((options) =>
      chain(
        [node('n', (n, ctx) => calls.enter(n, sleep(100)).then(() => ctx.yieldOutput(n)))],
        options,
      ),
    );
    const [here, there] = [spawn(), spawn()];
    const results = Promise.all([here, here, there].map(({ workflow }) => workflow.run(7, join)));
    await clock.advance(1000);
    expect((await results).map((one) => one.getOutputs())).toEqual([[7], [7], [7]]);
    expect(calls.order).toEqual([7]);
  });

  it('gives the whole of a run that has asked and finished since, as events too', async () => {
    const first = node('first', (text, ctx) => (ctx.yieldOutput(text), ctx.sendMessage(text)));
    const { workflow } = cluster((options) =>
      chain([first, new Asker(), output()], options),
    ).spawn();
    await workflow.resume(answerAll(await workflow.run('q', { runId: 'r' }), 'a'));
    expect((await workflow.run('q', join)).getOutputs()).toEqual(['q', 'q:a']);
    const { events } = await collect(workflow.runStream('q', join));
    expect(events.map(({ data, status }) => data ?? status)).toEqual(['q', 'q:a', 'IDLE']);
  });

  it('learns of a failure, and does not try the work again', async () => {
    const fail = jest.fn(() => Promise.reject(new Error('no')));
    const { workflow } = cluster((options) => chain([node('n', fail)], options)).spawn();
    await failureOf(workflow.run(1, join));
    expect((await failureOf(workflow.run(1, join))).code).toBe('EXECUTOR_FAILED');
    expect(fail).toHaveBeenCalledTimes(1);
  });

  it('compares an input whose parts are shared without unfolding it', async () => {
    const workflow = chain([node('n', () => {})])
      .withCheckpointing(new InMemoryCheckpointStorage())
      .build();
    const folded = (leaf) => Array.from({ length: 60 }).reduce((inner) => [inner, inner], leaf);
    await workflow.run(folded({ at: new Date(0), n: 1n }), join);
    await workflow.run(folded({ n: 1n, at: new Date(0), gone: undefined }), join);
    expect((await failureOf(workflow.run(folded({ at: new Date(1), n: 1n }), join))).code).toBe(
      'RUN_EXISTS',
    );
  });

  it('finds a run whose id was generated', async () => {
    const workflow = echo({}).withCheckpointing(new InMemoryCheckpointStorage()).build();
    const { runId } = await workflow.run({ a: 1 });
    expect((await workflow.run({ a: 1 }, { ...join, runId })).getOutputs()).toEqual([{ a: 1 }]);
    expect((await failureOf(workflow.run({ a: 2 }, { ...join, runId }))).code).toBe('RUN_EXISTS');
  });
});

it('starts a queued run as a first call by whoever enqueued it, with its own limit', async () => {
  const seen = [];
  const interceptRun = ({ isResumed, by }, next) => (seen.push({ isResumed, by }), next());
  const loop = node('loop', (n, ctx) => (n < 5 ? ctx.sendMessage(n + 1) : ctx.yieldOutput(n)));
  const { runs } = cluster((options) =>
    chain([loop], { ...options, maxIterations: 2, interceptors: [{ interceptRun }] }).addEdge(
      loop,
      loop,
    ),
  ).spawn();
  await runs.enqueue(0, { runId: 'r', by: 'ann', maxIterations: 10 });
  await runs.recover();
  expect((await runs.wait('r')).getOutputs()).toEqual([5]);
  expect(seen).toEqual([{ isResumed: false, by: 'ann' }]);
});

describe('runs.wait', () => {
  const slow = (options, { sleep }) =>
    chain(
      [node('n', (n, ctx) => sleep(3000).then(() => ctx.sendMessage(n))), new Asker()],
      options,
    );

  it('outlasts a deploy and an outage, and ends when the run asks', async () => {
    const { clock, spawn } = cluster(slow);
    const [client, old] = [spawn(), spawn()];
    await old.runs.start('q', { runId: 'r' });
    const waiting = client.runs.wait('r');
    await clock.advance(1000);
    await old.runs.shutdown();
    client.isCutOff = true;
    spawn().runs.work();
    await clock.advance(70_000);
    client.isCutOff = false;
    await clock.advance(2000);
    expect((await waiting).status).toBe('IDLE_WITH_PENDING_REQUESTS');
  });

  it('ends at its signal, at a shutdown, and for a run that is unknown or deleted', async () => {
    const { clock, spawn } = cluster(slow);
    const [{ runs }, other] = [spawn(), spawn()];
    for (const runId of ['r', 'gone']) await runs.enqueue('q', { runId });
    const stop = new AbortController();
    const waits = [
      runs.wait('r', { signal: stop.signal }),
      other.runs.wait('r'),
      runs.wait('gone'),
      runs.wait('no'),
    ];
    const errors = Promise.all(waits.map(failureOf));
    await clock.advance(100);
    stop.abort();
    await runs.delete('gone');
    const stopping = other.runs.shutdown();
    await clock.advance(500);
    await stopping;
    const codes = (await errors).map(({ code }) => code);
    expect(codes).toEqual(['INTERRUPTED', 'INTERRUPTED', 'UNKNOWN_RUN', 'UNKNOWN_RUN']);
    expect(await statusesOf(other)).toEqual({ r: 'QUEUED' });
  });
});

import { randomUUID } from 'node:crypto';
import {
  answerAll,
  Asker,
  chain,
  collect,
  failureOf,
  gate,
  never,
  node,
  output,
} from '../../support/helpers';
import { clientOf, connectionTo, named, startWorker, stopped } from './support';

/* A call is accepted or refused, never both. The SDK's client interceptors stall a caller, or lose its reply. */

const keep = () =>
  node('keep', (text, ctx) => {
    ctx.state.append('seen', text);
    ctx.yieldOutput(text);
  });

/** A workflow with a worker, and a way to make clients whose calls to the SDK pass `hooks`. */
async function setUp(builder) {
  const [workflow, taskQueue, connection] = [named(builder), randomUUID(), await connectionTo()];
  const work = () => startWorker(workflow, { taskQueue });
  const open = (hooks = {}) =>
    clientOf(workflow, { taskQueue, connection, interceptors: { workflow: [hooks] } });
  /** Spares the test the half minute that a call waits for a worker. */
  const briefly = (input, next) => connection.withDeadline(Date.now() + 500, () => next(input));
  return { worker: await work(), client: await open(), work, open, briefly };
}

const seenBy = async (client) => (await stopped(client, 'r')).getState().seen;

describe('input to a finished run', () => {
  it('is not lost to a caller who stalls between reading the run and starting it', async () => {
    const { client, open } = await setUp(chain([keep()]));
    await client.run('first', { runId: 'r' });
    const [hasRead, release] = [gate(), gate()];
    const slow = await open({
      startWithDetails: async (input, next) => (hasRead.open(), await release.opened, next(input)),
    });
    const late = slow.resume({ runId: 'r', input: 'slow' });
    await hasRead.opened;
    await client.resume({ runId: 'r', input: 'quick' });
    release.open();
    expect((await late).getOutputs()).toEqual(['slow']);
    expect(await seenBy(client)).toEqual(['first', 'quick', 'slow']);
  });

  it.each([true, false])(
    'is applied once or refused, for six callers at once, with queueInputs %s',
    async (queueInputs) => {
      const { client } = await setUp(chain([keep()], { queueInputs }));
      await client.run('first', { runId: 'r' });
      const give = (input) =>
        client.resume({ runId: 'r', input }).then(
          (result) => (expect(result.getOutputs()).toContain(input), [input]),
          (error) => (expect([queueInputs, error.code]).toEqual([false, 'RUN_BUSY']), []),
        );
      const accepted = (await Promise.all([...'abcdef'].map(give))).flat();
      expect(accepted).not.toEqual([]);
      expect((await seenBy(client)).sort()).toEqual([...accepted, 'first']);
    },
  );

  it('gives a caller its own result, though the next input has failed since', async () => {
    const picky = node('picky', (text, ctx) => ctx.yieldOutput(JSON.parse(text)));
    const { client, open } = await setUp(chain([picky]));
    const slow = await open({
      async startWithDetails(input, next) {
        const started = await next(input);
        await stopped(client, 'r');
        await failureOf(client.resume({ runId: 'r', input: '{' }));
        return started;
      },
    });
    const { events, error } = await collect(slow.runStream('1', { runId: 'r' }));
    expect([events.at(-1).status, error]).toEqual(['IDLE', undefined]);
    await client.runs.cancel('r');
    expect((await client.resume({ runId: 'r', input: '2' })).getOutputs()).toEqual([2]);
  });

  it('gives a repeat the outputs of its first time, awaited or streamed', async () => {
    const { client } = await setUp(chain([keep()]));
    const [from, keyed] = [{ runId: 'r', input: 'b' }, { idempotencyKey: 'k' }];
    await client.run('a', { runId: 'r' });
    await client.resume(from, keyed);
    await client.resume({ runId: 'r', input: 'c' });
    const { events } = await collect(client.resumeStream(from, keyed));
    expect(events.map(({ data, status }) => data ?? status)).toEqual(['b', 'IDLE']);
    expect((await client.resume(from, keyed)).getOutputs()).toEqual(['b']);
  });

  it('is accepted while no worker runs, and a cancel then reaches it', async () => {
    const hang = node('hang', (n) => (n > 1 ? never() : undefined));
    const { client, worker, work } = await setUp(chain([hang]));
    await client.run(1, { runId: 'r' });
    await worker.stop();
    await client.runs.resume({ runId: 'r', input: 2 });
    await Promise.all([client.runs.cancel('r'), work()]);
    expect((await client.runs.get('r')).status).toBe('CANCELLED');
  });

  it('is applied once if its reply is lost, and it is repeated with its key', async () => {
    const { client, open } = await setUp(chain([keep()]));
    const deaf = await open({
      startWithDetails: (input, next) => next(input).then(() => Promise.reject(new Error('lost'))),
    });
    const calls = [
      (one) => one.run('first', { runId: 'r', idempotencyKey: 'a' }),
      (one) => one.resume({ runId: 'r', input: 'second' }, { idempotencyKey: 'b' }),
    ];
    for (const call of calls) {
      expect(await failureOf(call(deaf))).toMatchObject({ accepted: 'unknown' });
      await call(client);
    }
    expect(await seenBy(client)).toEqual(['first', 'second']);
  });
});

describe('an update of an open run', () => {
  const asking = () => {
    const note = node(
      'note',
      (text, ctx) => (ctx.state.append('seen', text), ctx.sendMessage(text)),
    );
    return chain([note, new Asker(), output()]);
  };

  it('is not applied later if it was refused for want of a worker', async () => {
    const { client, worker, work, open, briefly } = await setUp(asking());
    await client.run('first', { runId: 'r' });
    await worker.stop();
    const error = await failureOf(
      (await open({ query: briefly })).resume({ runId: 'r', input: 'refused' }),
    );
    expect([error.code, error.accepted]).toEqual(['STORAGE_FAILED', undefined]);
    await work();
    await client.resume({ runId: 'r', input: 'next' });
    expect(await seenBy(client)).toEqual(['first', 'next']);
  });

  it('has an unknown outcome if the last worker goes in the middle, and a repeat is applied once', async () => {
    const { client, worker, work, open, briefly } = await setUp(asking());
    await client.run('first', { runId: 'r' });
    const unlucky = await open({
      startUpdate: async (input, next) => (await worker.stop(), briefly(input, next)),
    });
    const give = (one) => one.resume({ runId: 'r', input: 'second' }, { idempotencyKey: 'k' });
    expect(await failureOf(give(unlucky))).toMatchObject({
      code: 'STORAGE_FAILED',
      accepted: 'unknown',
      message: expect.stringContaining('idempotencyKey'),
    });
    await work();
    await give(client);
    expect(await seenBy(client)).toEqual(['first', 'second']);
  });

  it('knows a key while the run is open and after it has finished, and refuses other content', async () => {
    const { client } = await setUp(asking());
    const waiting = await client.run('q', { idempotencyKey: 'start' });
    expect((await client.run('q', { idempotencyKey: 'start' })).runId).toBe(waiting.runId);
    const answer = (text) => client.resume(answerAll(waiting, text), { idempotencyKey: 'answer' });
    const results = [...(await Promise.all([answer('yes'), answer('yes')])), await answer('yes')];
    expect(results.map((one) => one.getOutputs())).toEqual(Array(3).fill(['q:yes']));
    expect((await failureOf(answer('no'))).code).toBe('KEY_REUSED');
    expect((await client.runs.get(waiting.runId)).getState().seen).toEqual(['q']);
  });
});

import { randomUUID } from 'node:crypto';
import {
  answerAll,
  Asker,
  chain,
  failureOf,
  gate,
  never,
  node,
  output,
} from '../../support/helpers';
import { clientOf, named, onTemporal, startWorker, untilHistoryHas } from './support';

const pass = (id) => node(id, (message, ctx) => ctx.sendMessage(message));
const COMPLETED = 'activityTaskCompletedEventAttributes';

/** Runs the workflow, and replaces its worker once `due` has resolved. */
async function withRestart(builder, due) {
  const [workflow, options] = [named(builder), { taskQueue: randomUUID() }];
  const first = await startWorker(workflow, options);
  const result = (await clientOf(workflow, options)).run(1);
  result.catch(() => {});
  await due;
  await first.stop();
  await startWorker(workflow, options);
  return result;
}

describe('steps', () => {
  /** A handler that falls back to an invoice when the card is declined, and then does `after`. */
  function checkout(after, options = {}) {
    const calls = [];
    const declined = () => Object.assign(new Error('declined'), { code: 'ECARD' });
    const handle = async (_, ctx) => {
      const paid = await ctx
        .step('card', () => (calls.push('card') > 1 ? 'card' : Promise.reject(declined())))
        .catch(({ code }) =>
          ctx.step('invoice', () => (calls.push('invoice'), `invoice for ${code}`)),
        );
      await after();
      ctx.yieldOutput(paid);
    };
    return { calls, builder: chain([node('pay', handle, options)]) };
  }
  const expectOneInvoice = (result, calls) =>
    expect([result.getOutputs(), calls]).toEqual([['invoice for ECARD'], ['card', 'invoice']]);

  it('gives a caught error again on another worker', async () => {
    const entered = gate();
    const { calls, builder } = checkout(
      jest.fn().mockImplementationOnce(() => (entered.open(), never())),
    );
    expectOneInvoice(await withRestart(builder, entered.opened), calls);
  });

  it('gives a caught error again in a retry, and in the resume of a failure', async () => {
    const boom = new Error('boom');
    const after = jest.fn().mockRejectedValueOnce(boom).mockRejectedValueOnce(boom);
    const { calls, builder } = checkout(after, { retry: { attempts: 2, delayMs: 1 } });
    const client = await onTemporal(builder);
    await failureOf(client.run(1, { runId: 'r' }));
    expectOneInvoice(await client.resume({ runId: 'r' }), calls);
  });

  it('runs a step again whose error failed the attempt', async () => {
    const charge = jest.fn(() => 'paid').mockRejectedValueOnce(new Error('busy'));
    const pay = async (_, ctx) => ctx.yieldOutput(await ctx.step('charge', charge));
    const client = await onTemporal(
      chain([node('pay', pay, { retry: { attempts: 2, delayMs: 1 } })]),
    );
    expect([(await client.run(1)).getOutputs(), charge.mock.calls.length]).toEqual([['paid'], 2]);
  });

  it('settles a race in the same order on another worker', async () => {
    const [entered, hasWon, winners] = [gate(), gate(), []];
    const racing = node('racing', async (_, ctx) => {
      const steps = [ctx.step('slow', () => hasWon.opened), ctx.step('quick', () => 'quick')];
      winners.push(await Promise.race(steps));
      hasWon.open('slow');
      await Promise.all(steps);
      if (winners.length === 1) await (entered.open(), never());
    });
    await withRestart(chain([racing]), entered.opened);
    expect(winners).toEqual(['quick', 'quick']);
  });
});

describe('retries', () => {
  it('keeps the count when the worker is replaced', async () => {
    const [entered, attempts] = [gate(), []];
    const flaky = (_, ctx) => {
      if (attempts.push(ctx.attempt) === 2) return (entered.open(), never());
      throw new Error('boom');
    };
    const builder = chain([node('flaky', flaky, { retry: { attempts: 3, delayMs: 1 } })]);
    expect((await failureOf(withRestart(builder, entered.opened))).code).toBe('EXECUTOR_FAILED');
    expect(attempts).toEqual([1, 2, 2, 3]);
  });

  it('keeps the time of the next attempt over an interrupt', async () => {
    const [stop, entered] = [new AbortController(), gate()];
    const flaky = jest.fn(() => (entered.open(), Promise.reject(new Error('boom'))));
    const client = await onTemporal(
      chain([node('flaky', flaky, { retry: { attempts: 2, delayMs: 3_600_000 } })]),
    );
    const failure = failureOf(client.run(1, { runId: 'r', signal: stop.signal }));
    await entered.opened;
    await untilHistoryHas(client, 'r', 'timerStartedEventAttributes');
    stop.abort();
    expect((await failure).code).toBe('INTERRUPTED');
    await client.runs.resume({ runId: 'r' });
    await untilHistoryHas(client, 'r', 'timerStartedEventAttributes', 2);
    expect(flaky.mock.calls.length).toBe(1);
  });

  it.each([false, true])('counts anew in the resume of a failure, with cheap %s', async (cheap) => {
    const attempts = [];
    const flaky = (_, ctx) => (attempts.push(ctx.attempt), Promise.reject(new Error('boom')));
    const builder = chain([node('flaky', flaky, { retry: { attempts: 2, delayMs: 1 } })]);
    const client = await onTemporal(builder, { nodes: { flaky: { cheap } } });
    await failureOf(client.run(1, { runId: 'r' }));
    await failureOf(client.resume({ runId: 'r' }));
    expect(attempts).toEqual([1, 2, 1, 2]);
  });
});

describe('failures', () => {
  it('reports the first in the fixed order, though its delivery had not begun when a later one failed', async () => {
    const release = gate();
    const twice = node('twice', (_, ctx) => [1, 2].forEach((n) => ctx.sendMessage(n)));
    const first = node('first', (n) =>
      n === 1 ? release.opened : Promise.reject(new Error('first')),
    );
    const second = node('second', () => Promise.reject(new Error('second')));
    const client = await onTemporal(chain([twice]).addFanOutEdges(twice, [first, second]));
    await client.runs.start(0, { runId: 'r' });
    await untilHistoryHas(client, 'r', COMPLETED, 2);
    release.open();
    await client.runs.watch('r').forEach(() => {});
    expect((await client.runs.get('r')).error).toMatchObject({
      input: 2,
      cause: { message: 'first' },
    });
  });

  it.each(['a handler', 'a child'])(
    'stores the causes, input and index of an element in %s',
    async (kind) => {
      const price = node('price', ({ sku }, ctx) => {
        if (sku === 'a') return ctx.sendMessage(1);
        const cause = new RangeError('no row');
        throw Object.assign(new TypeError(`no ${sku}`, { cause }), { code: 'ESKU', status: 404 });
      });
      const worker =
        kind === 'a child'
          ? chain([price, output()]).build().asExecutor('child', { concurrency: 3 })
          : price;
      const split = pass('split');
      const client = await onTemporal(chain([split]).addMapEdges(split, worker, output()));
      const thrown = await failureOf(
        client.run(
          [...'abc'].map((sku) => ({ sku })),
          { runId: 'r' },
        ),
      );
      expect(thrown).toMatchObject({ executorId: 'price', cause: { code: 'ESKU', status: 404 } });
      expect(thrown.cause.cause).toMatchObject({ name: 'RangeError', message: 'no row' });
      expect((await client.runs.get('r')).error).toMatchObject({
        code: 'EXECUTOR_FAILED',
        input: { sku: 'b' },
        index: 1,
        cause: {
          ...{ name: 'TypeError', message: 'no b', code: 'ESKU', data: { status: 404 } },
          ...{ stack: expect.stringContaining('attempts.spec'), cause: { name: 'RangeError' } },
        },
      });
    },
  );
});

describe('maxIterations', () => {
  function dialogue(options) {
    const ask = new Asker();
    return onTemporal(chain([ask], { maxIterations: 3, ...options }).addEdge(ask, ask));
  }

  it('counts from the last answer', async () => {
    const client = await dialogue();
    let result = await client.run('q');
    for (let round = 0; round < 4; round++) result = await client.resume(answerAll(result, 'a'));
    expect(result.getPendingRequests()).toMatchObject([{ data: 'q:a:a:a:a' }]);
  });

  it('counts from the input with strict: false', async () => {
    const client = await dialogue({ strict: false });
    const result = await client.resume(answerAll(await client.run('q'), 'a'));
    expect((await failureOf(client.resume(answerAll(result, 'a')))).code).toBe('MAX_ITERATIONS');
  });

  it('still ends a loop', async () => {
    const loop = pass('loop');
    const client = await onTemporal(chain([loop], { maxIterations: 3 }).addEdge(loop, loop));
    expect((await failureOf(client.run(1))).code).toBe('MAX_ITERATIONS');
  });
});

import { Message } from 'superstep';
import { START, StateGraph } from 'superstep/state-graph';
import { settle } from '../support/fake-clock';
import { chain, failureOf, gate, node } from '../support/helpers';
import { deploys, interruption, places, stores } from './support';

const RETRY = { retry: { attempts: 3, delayMs: 0 } };
const worker = (work, options) =>
  node('work', async (_, ctx) => ctx.yieldOutput(await work(ctx)), options);

/** Steps that note their names in `ran`. `flaky` throws only the first time that it runs. */
function noting() {
  const ran = [];
  const good = (ctx, name) => ctx.step(name, () => (ran.push(name), name));
  const flaky = (ctx, name, error = new Error(`${name} is down`)) =>
    ctx.step(name, () => {
      const isFirst = !ran.includes(name);
      ran.push(name);
      if (isFirst) throw error;
      return name;
    });
  return { ran, good, flaky };
}

/** Runs until `stop` interrupts, and gives the output of a resume in a fresh Workflow. */
async function carriedOn(deploy, stop, input = 'x') {
  const error = await failureOf(deploy().run(input, { runId: 'r', signal: stop.signal }));
  expect(error.code).toBe('INTERRUPTED');
  return (await deploy().resume({ runId: 'r' })).getOutputs()[0];
}

describe('an attempt that is carried on', () => {
  function fallingBack() {
    const [{ ran, good, flaky }, stop] = [noting(), interruption()];
    const pay = async (ctx) => {
      const how = await flaky(ctx, 'card').catch(() => good(ctx, 'invoice'));
      await stop.here();
      return how;
    };
    return { ran, stop, pay };
  }

  it.each(places)('gets the error that it had caught, %s', async (_, place) => {
    const { ran, stop, pay } = fallingBack();
    const deploy = deploys(() => place(worker(pay)));
    expect([await carriedOn(deploy, stop), ran]).toEqual(['invoice', ['card', 'invoice']]);
  });

  it.each(stores)('gets it in a state graph, on %s', async (_, open) => {
    const { ran, stop, pay } = fallingBack();
    const graph = new StateGraph({ how: {} })
      .addNode('pay', async (_, ctx) => ({ how: await pay(ctx) }))
      .addEdge(START, 'pay');
    const deploy = deploys(() => graph.toBuilder({ name: 'test' }), open());
    expect(await carriedOn(deploy, stop, {})).toEqual({ how: 'invoice' });
    expect(ran).toEqual(['card', 'invoice']);
  });

  it('gets it without a store', async () => {
    const { ran, stop, pay } = fallingBack();
    const workflow = chain([worker(pay)]).build();
    expect([await carriedOn(() => workflow, stop), ran]).toEqual(['invoice', ['card', 'invoice']]);
  });

  /** What the handler caught before the interruption, and after it. */
  async function caughtTwice(thrown, meanwhile = () => {}) {
    const [caught, stop] = [[], interruption()];
    const work = async (ctx) => {
      await ctx.step('fail', () => Promise.reject(thrown)).catch((error) => caught.push(error));
      await meanwhile(ctx);
      return (await stop.here()) ?? 'done';
    };
    await carriedOn(
      deploys(() => chain([worker(work)])),
      stop,
    );
    return caught;
  }

  it('gets it with its class, fields, cause and stack', async () => {
    @Message('spec.declined')
    class Declined extends Error {
      name = 'Declined';
      code = 402;
      details = { at: new Date(5), reasons: ['limit'] };
    }
    const [first, second] = await caughtTwice(new Declined('no', { cause: new RangeError('far') }));
    expect(second).not.toBe(first);
    expect([second instanceof Declined, second.cause instanceof RangeError]).toEqual([true, true]);
    for (const key of ['name', 'message', 'code', 'details', 'stack']) {
      expect(second[key]).toEqual(first[key]);
    }
  });

  it.each([['declined'], [{ status: 402 }], [undefined], [null]])(
    'gets %j, which is no Error',
    async (thrown) => expect(await caughtTwice(thrown)).toEqual([thrown, thrown]),
  );

  it('gets the fields of an error that hold a Map, a Set or another error', async () => {
    const fields = { fields: new Map([['iban', 'bad']]), tried: new Set([1]) };
    const original = Object.assign(new Error('reset'), { code: 'ECONNRESET' });
    const [, second] = await caughtTwice(Object.assign(new Error('no'), fields, { original }));
    expect({ ...second }).toMatchObject({ ...fields, original: { code: 'ECONNRESET' } });
  });

  it('gets its own class, though another library has thrown one of that name since', async () => {
    const Ours = class ApiError extends Error {};
    const Theirs = class ApiError extends Error {
      status = 500;
    };
    const other = (ctx) => ctx.step('other', () => Promise.reject(new Theirs())).catch(() => {});
    const caught = await caughtTwice(new Ours(), other);
    expect(caught.map((error) => error instanceof Ours)).toEqual([true, true]);
  });

  it.each([
    ['a result', (name) => name],
    ['an error', (name) => Promise.reject(name)],
  ])('sees its steps settle in the same order, each with %s', async (_, end) => {
    const [orders, stop] = [[], interruption()];
    const gates = { a: gate(), b: gate(), c: gate() };
    const work = async (ctx) => {
      const order = [];
      const steps = Object.entries(gates).map(async ([name, { opened }]) => {
        await ctx.step(name, () => opened.then(() => end(name))).catch(() => {});
        order.push(name);
      });
      for (const name of 'cab') await settle().then(gates[name].open);
      await Promise.all(steps);
      orders.push(order.join(''));
      return (await stop.here()) ?? 'done';
    };
    await carriedOn(
      deploys(() => chain([worker(work)])),
      stop,
    );
    expect(orders).toEqual(['cab', 'cab']);
  });

  it('sees the same winner of a race, though the loser is quick the second time', async () => {
    const [stop, slow] = [interruption(), gate()];
    const work = async (ctx) => {
      const winner = await Promise.race([
        ctx.step('slow', () => slow.opened.then(() => 'slow')),
        ctx.step('quick', () => 'quick'),
      ]);
      stop.signal.addEventListener('abort', slow.open);
      return (await stop.here()) ?? winner;
    };
    const deploy = deploys(() => chain([worker(work)]));
    expect(await carriedOn(deploy, stop)).toBe('quick');
  });

  it('runs a step again that only the interruption made fail', async () => {
    const stop = interruption();
    const call = ({ signal }) =>
      stop.signal.aborted
        ? 'called'
        : new Promise((_, reject) => {
            signal.addEventListener('abort', () => reject(new Error('aborted')));
            void stop.here();
          });
    const deploy = deploys(() => chain([worker((ctx) => ctx.step('call', call).catch(String))]));
    expect(await carriedOn(deploy, stop)).toBe('called');
  });
});

describe.each([
  ['a retry', (work) => deploys(() => chain([worker(work, RETRY)]))().run('x')],
  [
    'a retry without a store',
    (work) =>
      chain([worker(work, RETRY)])
        .build()
        .run('x'),
  ],
  [
    'a resume of the failed run',
    async (work) => {
      const deploy = deploys(() => chain([worker(work)]));
      const { runId } = await failureOf(deploy().run('x'));
      return deploy().resume({ runId });
    },
  ],
])('after a failed attempt, %s', (_, runTwice) => {
  /** The steps that ran. `onError` is what the handler does about the failure of `card`. */
  async function ranWith(onError, failsLater = false) {
    const steps = noting();
    let attempts = 0;
    await runTwice(async (ctx) => {
      const isFirst = attempts++ === 0;
      await steps.good(ctx, 'quote');
      await steps.flaky(ctx, 'card').catch((error) => onError(error, ctx, steps));
      if (failsLater && isFirst) throw new Error('something else');
      return 'done';
    });
    return steps.ran.join(' ');
  }

  it.each([
    ['itself', (error) => error],
    ['as a cause', (cause) => new Error('outer', { cause: new Error('middle', { cause }) })],
    ['as part of an AggregateError', (error) => new AggregateError([new Error(), error])],
  ])('runs a step again whose error ended the attempt, %s', async (_, wrap) => {
    const report = async (error, ctx, { good }) => {
      await good(ctx, 'report');
      throw wrap(error);
    };
    expect(await ranWith(report)).toBe('quote card report card');
  });

  it('runs a step again whose error no step began after', async () => {
    expect(await ranWith(() => {}, true)).toBe('quote card card');
  });

  it('never runs a step again whose error was acted on', async () => {
    const fallBack = (_, ctx, { good }) => good(ctx, 'invoice');
    expect(await ranWith(fallBack, true)).toBe('quote card invoice');
  });

  it('runs only the fallback again, if that failed too', async () => {
    const fallBack = (_, ctx, { flaky }) => flaky(ctx, 'invoice');
    expect(await ranWith(fallBack)).toBe('quote card invoice invoice');
  });

  it('runs all the failed steps again that worked side by side', async () => {
    const { ran, good, flaky } = noting();
    await runTwice(async (ctx) => {
      const all = [flaky(ctx, 'a'), good(ctx, 'b'), flaky(ctx, 'c')];
      await Promise.allSettled(all);
      return Promise.all(all);
    });
    expect(ran.join('')).toBe('abcac');
  });
});

it('never runs a step again whose error was acted on, though not all of it could be saved', async () => {
  const { ran, good, flaky } = noting();
  const missing = Object.assign(new Error('no'), { response: new Response('', { status: 404 }) });
  const work = async (ctx) => {
    await flaky(ctx, 'update', missing).catch((error) =>
      error.response?.status === 404 ? good(ctx, 'create') : Promise.reject(error),
    );
    throw new Error('something else');
  };
  await failureOf(deploys(() => chain([worker(work, RETRY)]))().run('x'));
  expect(ran).toEqual(['update', 'create']);
});

import { IsInt } from 'class-validator';
import { Executor, Handler, InMemoryCheckpointStorage, Message, ResponseHandler } from 'superstep';
import { z } from 'zod';
import { answerAll, chain, failureOf, node, output, tag, thrownBy } from '../support/helpers';
import { childOf, deploys, interruption, mapOver, recordsOf } from './support';

/** Interrupts a run of the `old` program, and gives the ways to resume it under another. */
async function stoppedUnder(builderOf, old, input) {
  const [storage, stop] = [new InMemoryCheckpointStorage(), interruption()];
  const deploy = deploys((version) => builderOf(version, stop.here), storage);
  const options = { runId: 'r', signal: stop.signal };
  const waiting = await deploy(old)
    .run(input, options)
    .catch(() => {});
  if (waiting)
    await failureOf(deploy(old).resume(answerAll(waiting, { total: 5 }), { signal: stop.signal }));
  expect((await deploy(old).runs.get('r')).status).toBe('INTERRUPTED');
  const outputsUnder = async (version) =>
    (await deploy(version).resume({ runId: 'r' })).getOutputs();
  async function refusalUnder(version) {
    const before = await recordsOf(storage, 'r');
    const error = await failureOf(outputsUnder(version));
    expect([error.code, error.accepted]).toEqual(['VALUE_CHANGED', undefined]);
    expect(await recordsOf(storage, 'r')).toEqual(before);
    return error;
  }
  return { outputsUnder, refusalUnder };
}

describe('a changed token', () => {
  const [OLD, NEW] = [z.object({ total: z.number() }), z.object({ cents: z.number() })];
  const make = (id = 'make') => node(id, (_, ctx) => ctx.sendMessage({ total: 5 }));
  const take = (input, here, how = 'yieldOutput') =>
    node('take', async (value, ctx) => ctx[how]((await here()) ?? value), { input });

  function asker(response, here) {
    class Ask extends Executor {
      @Handler({ input: Object })
      ask(message, ctx) {
        ctx.requestInfo(message);
      }

      @ResponseHandler({ request: Object, response })
      async got(_, answer, ctx) {
        ctx.yieldOutput((await here()) ?? answer);
      }
    }
    return new Ask('ask');
  }

  function joining(target, second) {
    const [start, first, relay] = [tag('start'), make('first'), tag('relay')];
    return chain([start])
      .addFanOutEdges(start, [first, relay])
      .addEdge(relay, second)
      .addFanInEdges([first, second], target);
  }

  const graphs = {
    'an input': (type, here) => chain([take(type, here)]),
    'a message under way': (type, here) => chain([make(), take(type, here)]),
    'a message that is not routed yet': (type, here) => {
      const start = make();
      return chain([start]).addEdge(start, take(type, here), () => (void here(), true));
    },
    'a message in a child': (type, here) => chain([childOf([make(), take(type, here)]), output()]),
    "a child's input": (type, here) => chain([make(), childOf([take(type, here)]), output()]),
    'an answer': (type, here) => chain([asker(type, here)]),
    'an answer to a child': (type, here) => chain([childOf([asker(type, here)]), output()]),
    'a message that a join holds': (type, here) =>
      joining(
        take([type], () => {}),
        node('second', async (_, ctx) => ctx.sendMessage((await here()) ?? { total: 5 })),
      ),
    'the list of a join': (type, here) => joining(take([type], here), make('second')),
    "a map's element": (type, here) => mapOver(take(type, here, 'sendMessage')),
    "a map's element, where failures are collected": (type, here) =>
      mapOver(take(type, here, 'sendMessage'), { onError: 'collect' }),
    "a map's results": (type, here) => mapOver(make(), {}, {}, take([type], here)),
  };

  it.each(Object.keys(graphs))('refuses %s, and leaves the run intact', async (name) => {
    const input = name.includes('map') ? [{ total: 5 }] : { total: 5 };
    const { outputsUnder, refusalUnder } = await stoppedUnder(graphs[name], OLD, input);
    expect((await refusalUnder(NEW)).message).toMatch(/cents.*@Message\(name, \{ version, upgrade/);
    expect(JSON.stringify(await outputsUnder(OLD))).toContain('{"total":5}');
  });

  it.each(['an input', 'a message under way', 'an answer'])(
    'passes %s that still fits',
    async (name) => {
      const { outputsUnder } = await stoppedUnder(graphs[name], OLD, { total: 5 });
      const wider = OLD.extend({ note: z.string().optional() });
      expect(await outputsUnder(wider)).toEqual([{ total: 5 }]);
    },
  );

  it("does not apply a schema's transform twice", async () => {
    const doubling = () => z.object({ total: z.number().transform((n) => 2 * n) });
    const { outputsUnder } = await stoppedUnder(graphs['an input'], doubling(), { total: 5 });
    expect(await outputsUnder(doubling())).toEqual([{ total: 10 }]);
  });

  it.each([
    ['as it was given', { total: 5, currency: 'EUR' }],
    ['which an older default has completed', { total: 5 }],
  ])("gives a schema's new default to an input %s", async (_, input) => {
    const old = OLD.extend({ currency: z.string().default('EUR') });
    const { outputsUnder } = await stoppedUnder(graphs['an input'], old, input);
    const outputs = await outputsUnder(old.extend({ shipping: z.number().default(0) }));
    expect(outputs).toEqual([{ total: 5, currency: 'EUR', shipping: 0 }]);
  });
});

describe('a changed class', () => {
  /** Each call declares the class anew, as the program of a deploy does. */
  const declare = (type, options) => () => (Message('spec.order', options)(type), type);
  const first = declare(
    class {
      total = 5;
    },
  );

  const show = (ctx, order) => ctx.yieldOutput({ ...order });
  const graphs = {
    message: (Order, here) =>
      chain([
        node('make', (_, ctx) => ctx.sendMessage({ orders: [new Order()] })),
        node('take', async ({ orders }, ctx) => show(ctx, (await here()) ?? orders[0])),
      ]),
    'state["order"]': (Order, here) => {
      const keep = node(
        'keep',
        (_, ctx) => (ctx.state.set('order', new Order()), ctx.sendMessage(0)),
      );
      const read = node('read', async (_, ctx) =>
        show(ctx, (await here()) ?? ctx.state.get('order')),
      );
      return chain([childOf([keep, read]), output()]);
    },
    'step "load"': (Order, here) =>
      chain([
        node('work', async (_, ctx) => {
          const order = await ctx.step('load', () => new Order());
          show(ctx, (await here()) ?? order);
        }),
      ]),
  };
  const stoppedIn = (place) => stoppedUnder((of, here) => graphs[place](of(), here), first, 'x');

  describe.each(Object.keys(graphs))('in a stored %s', (place) => {
    it('gives a missing field its initial value, and keeps the others', async () => {
      const { outputsUnder } = await stoppedIn(place);
      const later = declare(
        class {
          total = 0;
          shipping = 3;
        },
      );
      expect(await outputsUnder(later)).toEqual([{ total: 5, shipping: 3 }]);
    });

    it('is refused by value and field if it does not fit, until an upgrade converts it', async () => {
      const { outputsUnder, refusalUnder } = await stoppedIn(place);
      const renamed = (options) => {
        class Order {
          @IsInt() cents;
        }
        return declare(Order, options);
      };
      const { message } = await refusalUnder(renamed());
      for (const part of ['"spec.order"', place, 'cents', 'upgrade'])
        expect(message).toContain(part);
      const upgrade = ({ total }, from) => ({ cents: 100 * total, from });
      const outputs = await outputsUnder(renamed({ version: 3, upgrade }));
      expect(outputs).toEqual([{ cents: 500, from: 1 }]);
    });
  });

  it('is refused if its upgrade throws or gives nothing', async () => {
    const { refusalUnder } = await stoppedIn('message');
    const upgrading = (upgrade) => declare(class {}, { version: 2, upgrade });
    expect((await refusalUnder(upgrading(() => JSON.parse('{')))).message).toContain('threw');
    expect((await refusalUnder(upgrading(() => {}))).message).toContain('must return');
  });

  it('is upgraded once, and then refused by the program of an older version', async () => {
    const upgrade = ({ total }) => ({ total: 100 * total });
    const second = declare(
      class {
        total = 0;
      },
      { version: 2, upgrade },
    );
    const deploy = deploys((of) => {
      const Order = of();
      const keep = (_, ctx) => ctx.state.set('order', ctx.state.get('order') ?? new Order());
      return chain([node('keep', keep)]);
    });
    const again = (of) => deploy(of).resume({ runId: 'r', input: 'x' });
    await deploy(first).run('x', { runId: 'r' });
    await again(second);
    expect((await again(second)).getState().order.total).toBe(500);
    expect((await failureOf(again(first))).code).toBe('VALUE_CHANGED');
  });

  it.each([{ upgrade: () => ({}) }, { version: 0 }, { version: 2, upgrade: 'no' }, { versoin: 2 }])(
    'cannot be declared with %j',
    (options) => expect(thrownBy(() => Message('spec.bad', options)).code).toBe('INVALID_OPTION'),
  );
});

import { chain, failureOf, gate, node, output } from '../support/helpers';

const times = (count) =>
  node('start', (_, ctx) => Array.from({ length: count }, (_, n) => ctx.sendMessage(n)));

/** `writers` run in one superstep. The output is what `read` sees afterwards. */
function inParallel(writers, read, options?) {
  const start = times(1);
  const nodes = Object.entries(writers).map(([id, write]) =>
    node(id, async (_, ctx) => {
      await write(ctx);
      ctx.sendMessage(id);
    }),
  );
  const reader = node('reader', (_, ctx) => ctx.yieldOutput(read(ctx)));
  return chain([start], options).addFanOutEdges(start, nodes).addFanInEdges(nodes, reader).build();
}

describe('a delivery sees', () => {
  it('its own writes at once', async () => {
    const seen = node('a', (_, ctx) => {
      const { state } = ctx;
      state.append('list', 1);
      state.append('list', 2, 3);
      ctx.yieldOutput(state.get('list'));
      state.set('list', ['reset']);
      state.append('list', 4);
      ctx.yieldOutput(state.get('list'));
      state.delete('list');
      ctx.yieldOutput(state.get('list'));
      ctx.yieldOutput(state.get('toString'));
    });
    expect((await chain([seen]).build().run(0)).getOutputs()).toStrictEqual([
      [1, 2, 3],
      ['reset', 4],
      undefined,
      undefined,
    ]);
  });

  it('nothing of a sibling until the next superstep', async () => {
    const written = gate();
    let early = 'not read';
    const workflow = inParallel(
      {
        a: (ctx) => written.open(ctx.state.set('k', 1)),
        b: async (ctx) => (await written.opened, (early = ctx.state.get('k'))),
      },
      (ctx) => ctx.state.get('k'),
    );
    expect((await workflow.run(0)).getOutputs()).toEqual([1]);
    expect(early).toBeUndefined();
  });

  it.each([
    [1, [[0], [0, 1], [0, 1, 2]]],
    [3, [[0], [1], [2]]],
  ])(
    "its node's earlier writes only with a concurrency of 1 (here %i)",
    async (concurrency, expected) => {
      const worker = node(
        'w',
        (n, ctx) => {
          ctx.local.append('seen', n);
          ctx.yieldOutput(ctx.local.get('seen'));
        },
        { concurrency },
      );
      expect(
        (
          await chain([times(3), worker])
            .build()
            .run(0)
        ).getOutputs(),
      ).toEqual(expected);
    },
  );

  it('only its own node and run in `local`', async () => {
    const count = (id) =>
      node(id, async (_, ctx) => {
        ctx.local.set('n', (ctx.local.get('n') ?? 0) + 1);
        ctx.sendMessage(await ctx.local.get('n'));
      });
    const workflow = chain([count('a'), count('b'), output()]).build();
    const results = await Promise.all(Array.from({ length: 200 }, () => workflow.run(0)));
    expect(results.flatMap((result) => result.getOutputs())).toEqual(Array(200).fill(1));
  });
});

it('appends merge in graph order, however long each writer takes', async () => {
  const second = gate();
  const workflow = inParallel(
    {
      a: async (ctx) => (await second.opened, ctx.state.append('log', 'a')),
      b: (ctx) => second.open(ctx.state.append('log', 'b')),
    },
    (ctx) => ctx.state.get('log'),
  );
  expect((await workflow.run(0)).getOutputs()).toEqual([['a', 'b']]);
});

it('refuses to append to what is not a list', async () => {
  const workflow = chain([
    node('a', (_, ctx) => (ctx.state.set('k', 'text'), ctx.state.append('k', 1))),
  ]).build();
  expect((await failureOf(workflow.run(0))).message).toContain('state["k"], which holds a string');
});

describe('concurrent writes to one key', () => {
  it.each([
    ['set', 'set'],
    ['set', 'append'],
    ['append', 'delete'],
  ])('conflict: %s and %s', async (first, second) => {
    const workflow = inParallel(
      { a: (ctx) => ctx.state[first]('k', 1), b: (ctx) => ctx.state[second]('k', 2) },
      () => {},
    );
    const error = await failureOf(workflow.run(0));
    expect(error.code).toBe('STATE_CONFLICT');
    expect(error.message).toMatch(/state key "k".*"a", "b"/);
  });

  it('are both run again by a resume, and their bystanders are not', async () => {
    let key = 'k';
    const writers = {
      a: jest.fn((ctx) => ctx.state.set('k', 'a')),
      b: jest.fn((ctx) => ctx.state.set(key, 'b')),
      c: jest.fn((ctx) => ctx.state.set('other', 'c')),
    };
    const workflow = inParallel(writers, (ctx) =>
      ['k', 'fixed', 'other'].map((one) => ctx.state.get(one)),
    );
    const { runId } = await failureOf(workflow.run(0));
    key = 'fixed';
    expect((await workflow.resume({ runId })).getOutputs()).toEqual([['a', 'b', 'c']]);
    expect(Object.values(writers).map(({ mock }) => mock.calls.length)).toEqual([2, 2, 1]);
  });

  it('conflict within one node that takes several messages at once', async () => {
    const worker = node('w', (n, ctx) => ctx.local.set('k', n), { concurrency: 2 });
    expect(
      (
        await failureOf(
          chain([times(2), worker])
            .build()
            .run(0),
        )
      ).message,
    ).toContain('local key "k"');
  });

  it('go to the last writer in graph order without strict', async () => {
    const last = gate();
    const workflow = inParallel(
      {
        a: async (ctx) => (await last.opened, ctx.state.set('k', 'a')),
        b: (ctx) => last.open(ctx.state.set('k', 'b')),
      },
      (ctx) => ctx.state.get('k'),
      { strict: false },
    );
    const result = await workflow.run(0);
    expect(result.getOutputs()).toEqual(['b']);
    expect(result.getWarnings()).toMatchObject([{ code: 'STATE_CONFLICT' }]);
  });
});

it('lets nobody see what another mutates', async () => {
  const source = node('source', (_, ctx) => {
    const value = { items: ['original'] };
    ctx.sendMessage(value);
    ctx.yieldOutput(value);
    ctx.state.set('k', value);
    ctx.state.append('list', value);
    value.items.push('by the sender');
  });
  const vandal = (id) =>
    node(id, (message, ctx) => {
      const views = [message, ctx.state.get('k'), ctx.state.get('list')[0]];
      views.forEach((view) => ctx.yieldOutput(view));
      views.forEach((view) => view.items.push(id));
    });
  const workflow = chain([source])
    .addEdge(source, vandal('a'), (message) => message.items.push('by a condition') > 0)
    .addEdge(source, vandal('b'))
    .build();
  workflow.events$.subscribe((event) => event.data?.items?.push('by a subscriber'));
  const result = await workflow.run(0);
  result.getOutputs()[0].items.push('by the caller');
  expect(result.getOutputs()).toEqual(Array(7).fill({ items: ['original'] }));
});

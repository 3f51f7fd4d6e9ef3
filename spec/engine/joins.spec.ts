import { Case, Default, Executor, Handler, InMemoryCheckpointStorage } from 'superstep';
import { answerAll, Asker, chain, failureOf, node, output, tag } from '../support/helpers';

const LIVE = { wait: 'live' };
const pass = (id) => node(id, (message, ctx) => ctx.sendMessage(message));
const outputsOf = async (builder, input = '') => (await builder.build().run(input)).getOutputs();

describe('when a condition skips a source', () => {
  const graph = (joinOptions, options?) => {
    const [s, a, b] = [pass('s'), tag('a'), tag('b')];
    return chain([s], options)
      .addSwitchCaseEdgeGroup(s, [Case((flag) => flag, a), Default(b)])
      .addFanInEdges([a, b], output('j'), joinOptions);
  };

  it('a live join fires once with what came', async () => {
    expect(await outputsOf(graph(LIVE), true)).toEqual([['truea']]);
  });

  it('the default join fails the run and names who is missing', async () => {
    const error = await failureOf(graph().build().run(true));
    expect(error).toMatchObject({ code: 'JOIN_INCOMPLETE', executorId: 'j' });
    expect(error.message).toContain('never heard from "b"');
  });

  it('or only warns, without strict', async () => {
    const result = await graph(undefined, { strict: false }).build().run(true);
    expect(result.status).toBe('IDLE');
    expect(result.getWarnings()).toEqual([
      { code: 'JOIN_INCOMPLETE', message: expect.stringContaining('"b"') },
    ]);
  });

  it('new input can complete the join of the failed run', async () => {
    const workflow = graph().build();
    const { runId } = await failureOf(workflow.run(true));
    expect((await workflow.resume({ runId, input: false })).getOutputs()).toEqual([
      ['truea', 'falseb'],
    ]);
  });
});

it.each(['all', 'live'])(
  "a join that waits for %s gets exactly each round's messages",
  async (wait) => {
    const [g, a, b, slow] = [pass('g'), tag('a'), tag('b'), pass('slow')];
    const j = node('j', (list, ctx) => {
      ctx.yieldOutput(list);
      if (parseInt(list[0]) < 3) ctx.sendMessage(parseInt(list[0]) + 1);
    });
    const builder = chain([g])
      .addFanOutEdges(g, [a, slow])
      .addEdge(slow, b)
      .addFanInEdges([a, b], j, { wait })
      .addEdge(j, g);
    expect(await outputsOf(builder, 1)).toEqual([
      ['1a', '1b'],
      ['2a', '2b'],
      ['3a', '3b'],
    ]);
  },
);

describe('a live join', () => {
  it('fires once a slow branch has ended without sending', async () => {
    const [s, a, x, silent] = [pass('s'), tag('a'), pass('x'), node('silent', () => {})];
    const j = node('j', (list, ctx) =>
      ctx.yieldOutput([list, ctx.sourceExecutorIds, ctx.iteration]),
    );
    const builder = chain([s])
      .addFanOutEdges(s, [a, x])
      .addEdge(x, silent)
      .addFanInEdges([silent, a], j, LIVE);
    expect(await outputsOf(builder)).toEqual([[['a'], ['a'], 4]]);
  });

  it('does not wait for a source that only its own target leads to', async () => {
    const [a, later] = [tag('a'), tag('later')];
    const j = node('j', (list, ctx) =>
      list[0] === 'a' ? ctx.sendMessage('') : ctx.yieldOutput(list),
    );
    expect(
      await outputsOf(chain([a]).addFanInEdges([a, later], j, LIVE).addEdge(j, later)),
    ).toEqual([['later']]);
  });

  it('waits for a node with an open request', async () => {
    const [s, a, b] = [pass('s'), tag('a'), new Asker('b')];
    const workflow = chain([s])
      .addFanOutEdges(s, [a, b])
      .addFanInEdges([a, b], output(), LIVE)
      .build();
    const waiting = await workflow.run('q');
    expect(waiting.getOutputs()).toEqual([]);
    expect((await workflow.resume(answerAll(waiting, 'yes'))).getOutputs()).toEqual([
      ['qa', 'q:yes'],
    ]);
  });

  it('waits for another live join upstream', async () => {
    const [s, a, skipped, inner, c] = [pass('s'), tag('a'), tag('skipped'), tag('inner'), tag('c')];
    const builder = chain([s])
      .addFanInEdges([c, inner], output(), LIVE)
      .addFanOutEdges(s, [a, c])
      .addEdge(s, skipped, () => false)
      .addFanInEdges([a, skipped], inner, LIVE);
    expect(await outputsOf(builder)).toEqual([['c', 'ainner']]);
  });

  it('does not wait for a path through a join that can never fire', async () => {
    const [s, a, skipped, blocked] = [pass('s'), tag('a'), tag('skipped'), tag('blocked')];
    const asker = new Asker('asker');
    const builder = chain([s])
      .addFanOutEdges(s, [a, asker])
      .addEdge(s, skipped, () => false)
      .addFanInEdges([asker, skipped], blocked)
      .addFanInEdges([a, blocked], output(), LIVE);
    expect(await outputsOf(builder)).toEqual([['a']]);
  });

  it('goes first in graph order when two wait for each other', async () => {
    const [s, a, b, toFirst, toSecond] = [pass('s'), tag('a'), tag('b'), pass('p'), pass('q')];
    const first = node('first', (list, ctx) => ctx.sendMessage(`(${list})`));
    const second = output('second');
    const builder = chain([s])
      .addFanOutEdges(s, [a, b])
      .addFanInEdges([a, toFirst], first, LIVE)
      .addFanInEdges([b, toSecond], second, LIVE)
      .addEdge(first, toSecond)
      .addEdge(second, toFirst);
    expect(await outputsOf(builder)).toEqual([['b', '(a)']]);
  });
});

describe('what a join holds', () => {
  it('survives a restart while the other source asks', async () => {
    const storage = new InMemoryCheckpointStorage();
    const build = () => {
      const [s, a, b] = [pass('s'), tag('a'), new Asker('b')];
      return chain([s])
        .addFanOutEdges(s, [a, b])
        .addFanInEdges([a, b], output())
        .withCheckpointing(storage)
        .build();
    };
    const waiting = await build().run('q');
    const [last] = await build().checkpoints.list(waiting.runId, { newestFirst: true, limit: 1 });
    expect((await build().checkpoints.get(last.checkpointId)).joins).toEqual([
      { targetId: 'out', held: [{ sourceId: 'a', data: 'qa' }], missing: ['b'] },
    ]);
    expect((await build().resume(answerAll(waiting, 'yes'))).getOutputs()).toEqual([
      ['qa', 'q:yes'],
    ]);
  });

  it('is not counted twice when the superstep that took it fails', async () => {
    const work = jest
      .fn((_, ctx) => ctx.sendMessage('b'))
      .mockRejectedValueOnce(new Error('crash'));
    const [a, b] = [tag('a'), node('b', work)];
    const workflow = chain([a, b])
      .addFanInEdges([a, b], output())
      .withCheckpointing(new InMemoryCheckpointStorage())
      .build();
    const { runId } = await failureOf(workflow.run(''));
    const replayFrom = (await workflow.checkpoints.list(runId)).at(-1).checkpointId;
    expect((await workflow.resume({ replayFrom })).getOutputs()).toEqual([['a', 'b']]);
    expect((await workflow.resume({ runId })).getOutputs()).toEqual([['a', 'b']]);
  });

  it('is undeliverable when no handler takes the list as a whole', async () => {
    class Picky extends Executor {
      @Handler({ input: [String] }) texts() {}
      @Handler({ input: [Number] }) numbers() {}
    }
    const [a, b] = [tag('a'), node('b', (_, ctx) => ctx.sendMessage(1))];
    const error = await failureOf(chain([a, b]).addFanInEdges([a, b], new Picky()).build().run(''));
    expect(error.code).toBe('UNDELIVERABLE_MESSAGE');
    expect(error.message).toContain('a list that holds a string and a number');
  });
});

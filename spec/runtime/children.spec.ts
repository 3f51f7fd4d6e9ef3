import { Executor, Handler, InMemoryCheckpointStorage, ResponseHandler } from 'superstep';
import { fakeClock, fastForward } from '../support/fake-clock';
import {
  answerAll,
  Asker,
  chain,
  collect,
  failureOf,
  never,
  node,
  output,
  tag,
  thrownBy,
} from '../support/helpers';

const nested = (id, nodes, options?) => chain(nodes).build().asExecutor(id, options);
const questionsOf = (result) => result.getPendingRequests().map(({ data }) => data);

it("turns a child's outputs into its node's messages, within one superstep of the parent", async () => {
  const last = node('last', (message, ctx) =>
    ctx.yieldOutput([message, ctx.iteration, ctx.sourceExecutorIds]),
  );
  const twice = node('twice', (message, ctx) =>
    [1, 2].forEach((n) => ctx.yieldOutput(message + n)),
  );
  const { events } = await collect(
    chain([nested('child', [tag('a'), twice]), last])
      .build()
      .runStream(''),
  );
  expect(events.filter(({ type }) => type === 'output').map(({ data }) => data)).toEqual([
    ['a1', 2, ['child']],
    ['a2', 2, ['child']],
  ]);
  expect(
    events
      .filter(({ type }) => type === 'executor_completed')
      .map(({ executorId, path }) => [executorId, path])
      .slice(0, 3),
  ).toEqual([
    ['a', ['child']],
    ['twice', ['child']],
    ['child', undefined],
  ]);
});

it('starts a child of its own, with its own state, for each message', async () => {
  const count = node('count', (_, ctx) => {
    ctx.state.set('n', (ctx.state.get('n') ?? 0) + 1);
    ctx.yieldOutput([ctx.state.get('n'), ctx.runtime.token]);
  });
  const thrice = node(
    'thrice',
    (_, ctx) => (ctx.state.set('n', 50), [1, 2, 3].forEach((n) => ctx.sendMessage(n))),
  );
  const result = await chain([thrice, nested('child', [count]), output()])
    .build()
    .run(0, { runtime: { token: 't' } });
  expect(result.getOutputs()).toEqual(Array(3).fill([1, 't']));
});

it('never asks an answered question again after a restart', async () => {
  const storage = new InMemoryCheckpointStorage();
  const build = () =>
    chain([nested('child', [new Asker('q1'), new Asker('q2'), output()]), output()])
      .withCheckpointing(storage)
      .build();
  const first = await build().run('Q');
  expect(first.getPendingRequests()).toEqual([
    { requestId: expect.any(String), executorId: 'q1', path: ['child'], data: 'Q' },
  ]);
  const { events } = await collect(build().resumeStream(answerAll(first, '1')));
  expect(events.filter(({ type }) => type === 'request_info')).toMatchObject([
    { executorId: 'q2', path: ['child'], data: 'Q:1' },
  ]);
  const second = await build().runs.get(first.runId);
  expect(questionsOf(second)).toEqual(['Q:1']);
  expect((await failureOf(build().resume(answerAll(second, 7)))).code).toBe('INVALID_RESPONSE');
  expect((await build().resume(answerAll(second, '2'))).getOutputs()).toEqual(['Q:1:2']);
});

it("keeps a grandchild's progress, and runs no finished node again at any level", async () => {
  const storage = new InMemoryCheckpointStorage();
  const calls = [];
  const noting = (id) => node(id, (message, ctx) => (calls.push(id), ctx.sendMessage(message)));
  class Counter extends Executor {
    @Handler({ input: Object }) count(_, ctx) {
      const count = (ctx.local.get('count') ?? 0) + 1;
      ctx.local.set('count', count);
      calls.push(count);
      if (count === 2) ctx.requestInfo('go on?');
      else if (count === 4) ctx.yieldOutput(count);
      else ctx.sendMessage(0);
    }
    @ResponseHandler({ request: String, response: String }) resume(_q, _a, ctx) {
      ctx.sendMessage(0);
    }
  }
  const build = () => {
    const counter = new Counter();
    const grandchild = chain([counter]).addEdge(counter, counter).build().asExecutor('grandchild');
    return chain([
      noting('parent'),
      nested('child', [noting('middle'), grandchild, output()]),
      output(),
    ])
      .withCheckpointing(storage)
      .build();
  };
  const waiting = await build().run(0);
  expect(waiting.getPendingRequests()).toMatchObject([
    { executorId: 'Counter', path: ['child', 'grandchild'] },
  ]);
  expect((await build().resume(answerAll(waiting, 'yes'))).getOutputs()).toEqual([4]);
  expect(calls).toEqual(['parent', 'middle', 1, 2, 3, 4]);
});

it('lets no answer leak into the next child or the next round', async () => {
  const child = nested('child', [new Asker('ask'), output()]);
  const again = node(
    'again',
    (text, ctx) => (ctx.yieldOutput(text), text.endsWith('more') && ctx.sendMessage('next')),
  );
  const workflow = chain([child, again]).addEdge(again, child).build();
  const second = await workflow.resume(answerAll(await workflow.run('first'), 'more'));
  expect([second.getOutputs(), questionsOf(second)]).toEqual([['first:more'], ['next']]);
  expect((await workflow.resume(answerAll(second, 'stop'))).getOutputs()).toEqual(['next:stop']);
});

it('gives answers for one child to it together, and reports each request once', async () => {
  const [s, a, b, c] = [tag('s'), new Asker('a'), new Asker('b'), new Asker('c')];
  const child = chain([s]).addFanOutEdges(s, [a, b, c]).addFanInEdges([a, b, c], output()).build();
  const workflow = chain([child.asExecutor('child', { concurrency: 4 }), output()]).build();
  const asked = [];
  workflow.events$.subscribe(
    (event) => event.type === 'request_info' && asked.push(event.requestId),
  );
  const { runId } = await workflow.run('');
  await workflow.resume({ runId, responses: { [asked[2]]: 'C', [asked[0]]: 'A' } });
  expect((await workflow.resume({ runId, responses: { [asked[1]]: 'B' } })).getOutputs()).toEqual([
    ['s:A', 's:B', 's:C'],
  ]);
  expect(asked).toHaveLength(3);
});

describe('when a child fails', () => {
  const parts = (failure) => {
    const first = jest.fn((message, ctx) => ctx.sendMessage(message));
    const second = jest
      .fn((message, ctx) => ctx.yieldOutput(message))
      .mockImplementationOnce(failure);
    return { first, nodes: [node('first', first), node('second', second)] };
  };

  it('the error says where, and a resume goes on inside it', async () => {
    const { first, nodes } = parts(() => JSON.parse('{'));
    const workflow = chain([nested('outer', [nested('inner', nodes), output()]), output()])
      .withCheckpointing(new InMemoryCheckpointStorage())
      .build();
    const error = await failureOf(workflow.run('m'));
    expect(error).toMatchObject({
      code: 'EXECUTOR_FAILED',
      executorId: 'second',
      path: ['outer', 'inner'],
      cause: { name: 'SyntaxError' },
    });
    expect((await workflow.resume({ runId: error.runId })).getOutputs()).toEqual(['m']);
    expect(first).toHaveBeenCalledTimes(1);
  });

  it('or times out, a retry of its node goes on inside it', async () => {
    fakeClock();
    const { first, nodes } = parts(never);
    const workflow = chain([
      nested('child', nodes, { timeoutMs: 300, retry: { attempts: 9, delayMs: 0 } }),
      output(),
    ]).build();
    expect((await fastForward(workflow.run('m'))).getOutputs()).toEqual(['m']);
    expect(first).toHaveBeenCalledTimes(1);
  });

  it('by its own limit or an incomplete join, the code is kept', async () => {
    const [spin, a, b] = [tag('spin'), tag('a'), tag('b')];
    const looping = chain([spin], { maxIterations: 3 }).addEdge(spin, spin);
    const joining = chain([a])
      .addEdge(a, b, () => false)
      .addFanInEdges([a, b], output());
    const errorOf = (child) =>
      failureOf(
        chain([child.build().asExecutor('child')])
          .build()
          .run(''),
      );
    expect(await errorOf(looping)).toMatchObject({ code: 'MAX_ITERATIONS', path: ['child'] });
    expect(await errorOf(joining)).toMatchObject({ code: 'JOIN_INCOMPLETE', path: ['child'] });
  });
});

it('checks the types of the edges to and from a child', () => {
  const child = nested('child', [node('n', () => {}, { input: Number, yields: Number })]);
  const text = node('text', () => {}, { input: String, sends: String });
  for (const nodes of [
    [text, child],
    [child, text],
  ]) {
    expect(thrownBy(() => chain(nodes).build()).code).toBe('TYPE_COMPATIBILITY');
  }
});

it("gives the outputs of a child that no edge leaves as the parent's, if it is strict", async () => {
  const outputsOf = async (options) => {
    const workflow = chain([tag('a'), nested('child', [tag('b'), output()])], options).build();
    return (await workflow.run('')).getOutputs();
  };
  expect([await outputsOf({}), await outputsOf({ strict: false })]).toEqual([['ab'], []]);
});

import { Executor, Handler, InMemoryCheckpointStorage, ResponseHandler } from 'superstep';
import { settle } from '../support/fake-clock';
import { answerAll, Asker, chain, failureOf, gate, node, output } from '../support/helpers';

function mapping(worker, options?, send = (list, ctx) => ctx.sendMessage(list)) {
  const source = node('source', send);
  return chain([source]).addMapEdges(source, worker, output(), options);
}
const mapped = async (worker, list, options?) =>
  (await mapping(worker, options).build().run(list)).getOutputs();
const COLLECT = { onError: 'collect' };
const failed = (text, code = 'EXECUTOR_FAILED') => ({
  ok: false,
  error: { code, message: expect.stringContaining(text) },
});

it('gives the results in element order, whichever finishes first', async () => {
  const gates = [gate(), gate(), gate()];
  gates[2].open();
  const worker = node(
    'w',
    async (n, ctx) => {
      await gates[n].opened;
      ctx.sendMessage(n * 10);
      gates[n - 1]?.open();
    },
    { concurrency: 3 },
  );
  expect(await mapped(worker, [0, 1, 2])).toEqual([[0, 10, 20]]);
});

it.each([1, 4])('runs up to %i elements at once', async (concurrency) => {
  let [running, most] = [0, 0];
  const full = gate();
  const worker = node(
    'w',
    async (n, ctx) => {
      most = Math.max(most, ++running);
      if (running === concurrency) full.open();
      // Settling gives one element too many its chance to start.
      await full.opened.then(settle);
      running--;
      ctx.sendMessage(n);
    },
    { concurrency },
  );
  await mapped(worker, [...Array(12).keys()]);
  expect(most).toBe(concurrency);
});

it('keeps several lists apart, empty ones included', async () => {
  const worker = node('w', (n, ctx) => ctx.sendMessage(-n));
  const workflow = mapping(worker, {}, (lists, ctx) =>
    lists.forEach((list) => ctx.sendMessage(list)),
  ).build();
  expect((await workflow.run([[1, 2], [3]])).getOutputs()).toEqual([[-1, -2], [-3]]);
  expect((await workflow.run([[]])).getOutputs()).toEqual([[]]);
});

it('does not take a message that is no list', async () => {
  expect(
    (
      await failureOf(
        mapped(
          node('w', () => {}),
          'text',
        ),
      )
    ).message,
  ).toContain('the map to "w" takes a list');
});

describe('when an element fails', () => {
  const flaky = (calls, broken) =>
    node(
      'w',
      (n, ctx) => {
        calls.push(n);
        if (broken.delete(n)) throw new Error(`no ${n}`);
        ctx.sendMessage(n);
      },
      { input: Number },
    );

  it('the run fails, and a resume does only the rest', async () => {
    const calls = [];
    const workflow = mapping(flaky(calls, new Set([2])))
      .withCheckpointing(new InMemoryCheckpointStorage())
      .build();
    const { runId } = await failureOf(workflow.run([1, 2, 3]));
    expect((await workflow.resume({ runId })).getOutputs()).toEqual([[1, 2, 3]]);
    expect(calls).toEqual([1, 2, 2, 3]);
  });

  it('`collect` puts the error in its place', async () => {
    expect(await mapped(flaky([], new Set([2])), [1, 2, 'three'], COLLECT)).toEqual([
      [{ ok: true, value: 1 }, failed('no 2'), failed('a string', 'UNDELIVERABLE_MESSAGE')],
    ]);
  });
});

describe('a worker must send exactly one result', () => {
  const repeat = node('w', (count, ctx) =>
    Array.from({ length: count }, () => ctx.sendMessage('r')),
  );

  it.each([0, 2])('%i fail the run', async (count) => {
    const error = await failureOf(mapped(repeat, [1, count]));
    expect(error).toMatchObject({ code: 'EXECUTOR_FAILED', executorId: 'w' });
    expect(error.message).toContain(`sent ${count} results for element 1`);
  });

  it('or are collected', async () => {
    expect(await mapped(repeat, [0, 1, 2], COLLECT)).toEqual([
      [failed('0 results'), { ok: true, value: 'r' }, failed('2 results')],
    ]);
  });
});

describe.each([
  ['an executor', () => new Asker('w')],
  [
    'a sub-workflow',
    () =>
      chain([new Asker('ask'), output()])
        .build()
        .asExecutor('w'),
  ],
])('a worker that is %s may ask', (_kind, makeWorker) => {
  it('and each answer finds its element, across restarts', async () => {
    const storage = new InMemoryCheckpointStorage();
    const build = () => mapping(makeWorker()).withCheckpointing(storage).build();
    let result = await build().run(['a', 'b', 'c']);
    for (const { requestId, data } of result.getPendingRequests().reverse()) {
      expect(result.getOutputs()).toEqual([]);
      result = await build().resume({
        runId: result.runId,
        responses: { [requestId]: data.toUpperCase() },
      });
    }
    expect(result.getOutputs()).toEqual([['a:A', 'b:B', 'c:C']]);
  });
});

describe('an element with two open requests', () => {
  class TwoQuestions extends Executor {
    @Handler({ input: String }) ask(_, ctx) {
      ctx.requestInfo('first');
      ctx.requestInfo('second');
    }
    @ResponseHandler({ request: String, response: String }) answered(question, answer, ctx) {
      if (answer === 'throw') throw new Error('bad answer');
      if (question === 'second') ctx.sendMessage(answer);
    }
  }

  it('may send its result after the last answer', async () => {
    const workflow = mapping(new TwoQuestions()).build();
    const waiting = await workflow.run(['x']);
    const [first] = waiting.getPendingRequests();
    const still = await workflow.resume({
      runId: waiting.runId,
      responses: { [first.requestId]: 'a' },
    });
    expect((await workflow.resume(answerAll(still, 'b'))).getOutputs()).toEqual([['b']]);
  });

  it('holds the list back until both are answered', async () => {
    const workflow = mapping(new TwoQuestions()).build();
    const waiting = await workflow.run(['x']);
    const [, second] = waiting.getPendingRequests();
    const still = await workflow.resume({
      runId: waiting.runId,
      responses: { [second.requestId]: 'b' },
    });
    expect(still.getOutputs()).toEqual([]);
    expect((await workflow.resume(answerAll(still, 'a'))).getOutputs()).toEqual([['b']]);
  });

  it('drops the other request once it has failed', async () => {
    const workflow = mapping(new TwoQuestions(), COLLECT).build();
    const waiting = await workflow.run(['x']);
    const [first] = waiting.getPendingRequests();
    const result = await workflow.resume({
      runId: waiting.runId,
      responses: { [first.requestId]: 'throw' },
    });
    expect(result.status).toBe('IDLE');
    expect(result.getOutputs()).toEqual([[failed('bad answer')]]);
  });
});

it('collects the failure of a sub-workflow', async () => {
  const child = chain([node('inner', (n, ctx) => ctx.yieldOutput(BigInt(n)))])
    .build()
    .asExecutor('w');
  expect(await mapped(child, ['1', 'x'], COLLECT)).toEqual([
    [{ ok: true, value: 1n }, failed('"inner" failed')],
  ]);
});

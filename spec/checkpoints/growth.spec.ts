import {
  Executor,
  FileCheckpointStorage,
  Handler,
  InMemoryCheckpointStorage,
  ResponseHandler,
} from 'superstep';
import { answerAll, chain, collect, failureOf, node, tempFolder } from '../support/helpers';

const KEY = { workflow: 'test', runId: 'r' };
const bytesOf = (records) => records.reduce((sum, { text }) => sum + text.length, 0);
const stored = (storage) => storage.read(KEY, { limit: 1e9 });

function loop(storage, write, options?) {
  const step = node('step', (left, ctx) => {
    write(ctx, left);
    if (left > 1) ctx.sendMessage(left - 1);
  });
  return chain([step], { maxIterations: Infinity })
    .addEdge(step, step)
    .withCheckpointing(storage, options)
    .build();
}

it('stores a growing list as it grows', async () => {
  const storage = new InMemoryCheckpointStorage();
  await loop(storage, (ctx) => ctx.state.append('log', 'x'.repeat(1000))).run(1000, { runId: 'r' });
  expect(bytesOf(await stored(storage))).toBeLessThan(1.5e6);
});

it('stores a message once, however many nodes receive it', async () => {
  const storage = new InMemoryCheckpointStorage();
  const source = node('source', (_, ctx) => ctx.sendMessage('x'.repeat(1e6)));
  const targets = Array.from({ length: 50 }, (_, n) => node(`t${n}`, () => {}));
  await chain([source])
    .addFanOutEdges(source, targets)
    .withCheckpointing(storage)
    .build()
    .run(0, { runId: 'r' });
  expect(bytesOf(await stored(storage))).toBeLessThan(1.1e6);
});

describe.each([
  ['memory', () => new InMemoryCheckpointStorage()],
  ['disk', () => new FileCheckpointStorage(tempFolder())],
])('in %s', (_name, makeStorage) => {
  const overwrite = (ctx, left) => {
    ctx.state.set('page', `${left}`.padEnd(5000));
    if (left % 50 === 0) ctx.yieldOutput(left);
  };

  it('loads from the last snapshot, and still opens every checkpoint', async () => {
    const storage = makeStorage();
    const workflow = loop(storage, overwrite);
    const { events } = await collect(workflow.runStream(200, { runId: 'r' }));
    const read = jest.spyOn(storage, 'read');
    expect((await workflow.runs.get('r')).getOutputs()).toEqual([200, 150, 100, 50]);
    expect(
      bytesOf((await Promise.all(read.mock.results.map(({ value }) => value))).flat()),
    ).toBeLessThan(90_000);
    const list = await workflow.checkpoints.list('r');
    expect(list).toHaveLength(201);
    for (const [index, { checkpointId }] of [...list.entries()].slice(1)) {
      expect(await workflow.checkpoints.get(checkpointId)).toMatchObject({
        state: { page: `${201 - index}`.padEnd(5000) },
        previousCheckpointId: list[index - 1].checkpointId,
        deliveries: [{ executorId: 'step' }],
      });
    }
    const after = events.filter(({ seq }) => seq > 123);
    expect((await collect(workflow.runs.watch('r', { after: 123 }))).events).toEqual(after);
  });

  it('frees what `keepLast` hides, and a late watcher still gets every output', async () => {
    const storage = makeStorage();
    const workflow = loop(storage, overwrite, { keepLast: 3 });
    const { events } = await collect(workflow.runStream(200, { runId: 'r' }));
    const ids = events.flatMap(({ checkpointId }) => checkpointId ?? []);
    expect((await workflow.checkpoints.list('r')).map(({ checkpointId }) => checkpointId)).toEqual(
      ids.slice(-3),
    );
    expect((await workflow.resume({ replayFrom: ids.at(-3) })).status).toBe('IDLE');
    expect((await failureOf(workflow.checkpoints.get(ids.at(-4)))).code).toBe('UNKNOWN_CHECKPOINT');
    expect(bytesOf(await stored(storage))).toBeLessThan(100_000);
    const watched = (await collect(workflow.runs.watch('r'))).events;
    expect(watched.filter(({ type }) => type === 'output').map(({ data }) => data)).toEqual([
      200, 150, 100, 50,
    ]);
    expect(watched.at(-1)).toEqual(events.at(-1));
  });

  it('keeps 200 approved turns of 10 KB in linear space, and the run resumes', async () => {
    class Chat extends Executor {
      @Handler({ input: Number }) turn(n, ctx) {
        ctx.state.append('history', `${n}`.padEnd(10_000));
        ctx.requestInfo(n);
      }
      @ResponseHandler({ request: Number, response: Boolean }) approved(n, _, ctx) {
        if (n < 200) this.turn(n + 1, ctx);
        else ctx.yieldOutput(ctx.state.get('history').length);
      }
    }
    const storage = makeStorage();
    const workflow = chain([new Chat()], { maxIterations: 300 })
      .withCheckpointing(storage, { keepLast: 5 })
      .build();
    let result = await workflow.run(1, { runId: 'r' });
    while (result.status !== 'IDLE') result = await workflow.resume(answerAll(result, true));
    expect(result.getOutputs()).toEqual([200]);
    expect(await workflow.checkpoints.list('r')).toHaveLength(5);
    expect(bytesOf(await stored(storage))).toBeLessThan(1.25 * 200 * 10_000);
  });
});

import { randomUUID } from 'node:crypto';
import { connect, createWorker } from 'superstep/temporal';
import { answerAll, Asker, chain, collect, failureOf, node, output } from '../../support/helpers';
import { until } from '../../processes/child';
import { freePort } from '../support/service';
import { address, clientOf, hasContinuedAsNew, named, onTemporal, startWorker } from './support';

const text = (bytes) => 'x'.repeat(bytes);
const emitting = (id, make) => node(id, (message, ctx) => ctx.sendMessage(make(message)));

it('continues as new in a long loop, and keeps its request, events and checkpoints', async () => {
  const count = node('count', (n, ctx) => {
    if (n === 1) ctx.sendMessage('q', 'Asker');
    if (n % 200 === 0) ctx.yieldOutput(n);
    if (n < 800) ctx.sendMessage(n + 1, 'count');
  });
  const builder = chain([count, new Asker(), output()], { maxIterations: Infinity }).addEdge(
    count,
    count,
  );
  const client = await onTemporal(builder, { nodes: { count: { cheap: true } } });
  const { events } = await collect(client.runStream(1, { runId: 'r' }));
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, at) => at + 1));
  expect(await hasContinuedAsNew(client, 'r')).toBe(true);
  const [, second] = await client.checkpoints.list('r', { limit: 2 });
  expect((await client.checkpoints.get(second.checkpointId)).messages).toHaveLength(2);
  expect(await client.checkpoints.list('r', { newestFirst: true })).toHaveLength(801);
  await client.resume(answerAll(await client.runs.get('r'), 'a'));
  expect((await client.runs.get('r')).getOutputs()).toEqual([200, 400, 600, 800, 'q:a']);
});

it('batches a superstep by bytes, and continues as new in the middle of it', async () => {
  const source = emitting('source', () => text(1_000_000));
  const measure = jest.fn((big, ctx) => ctx.sendMessage(big.length));
  const targets = Array.from({ length: 12 }, (_, at) => node(`t${at}`, measure));
  const client = await onTemporal(
    chain([source]).addFanOutEdges(source, targets).addFanInEdges(targets, output()),
  );
  expect((await client.run(0, { runId: 'r' })).getOutputs()).toEqual([
    targets.map(() => 1_000_000),
  ]);
  expect([measure.mock.calls.length, await hasContinuedAsNew(client, 'r')]).toEqual([12, true]);
});

it.each([
  ['a message', () => [emitting('big', () => text(2_500_000)), output()], 'What "big" sent'],
  ['a step', () => [node('big', (_, ctx) => ctx.step('s', () => text(2_500_000)))], 'The step "s"'],
  [
    'the sum of steps',
    () => [
      node('big', async (_, ctx) => {
        for (const name of 'abc') await ctx.step(name, () => text(700_000));
      }),
    ],
    'The step "c"',
  ],
  [
    'the whole run',
    () =>
      ['a', 'b', 'c'].map((id) =>
        node(id, (n, ctx) => (ctx.yieldOutput('é'.repeat(400_000)), ctx.sendMessage(n))),
      ),
    'The run, with its state',
  ],
])('fails with our code and the fix where %s is too large', async (_, nodes, what) => {
  const client = await onTemporal(chain(nodes()));
  const error = await failureOf(client.run(0, { runId: 'r' }));
  expect(error).toMatchObject({
    code: 'PAYLOAD_TOO_LARGE',
    message: expect.stringContaining(what),
  });
  expect([error.message.includes('pass its key'), (await client.runs.get('r')).status]).toEqual([
    true,
    'FAILED',
  ]);
  await client.runs.cancel('r');
  expect((await client.runs.get('r')).status).toBe('CANCELLED');
});

it("fails with the handler's error even if its message is larger than a payload", async () => {
  const loud = jest.fn(() => Promise.reject(new Error(text(3_000_000))));
  const error = await failureOf((await onTemporal(chain([node('loud', loud)]))).run(0));
  expect([error.code, loud.mock.calls.length]).toEqual(['EXECUTOR_FAILED', 1]);
  expect(error.message).toMatch(/^Executor "loud" failed: x+…$/);
});

it('refuses an input or an answer that is too large, and stores nothing', async () => {
  const client = await onTemporal(chain([new Asker()]));
  expect((await failureOf(client.run(text(2_000_000), { runId: 'r' }))).code).toBe(
    'PAYLOAD_TOO_LARGE',
  );
  const waiting = await client.run('q', { runId: 'r' });
  expect((await failureOf(client.resume(answerAll(waiting, text(2_000_000))))).code).toBe(
    'PAYLOAD_TOO_LARGE',
  );
  expect((await client.runs.get('r')).getPendingRequests()).toHaveLength(1);
});

it('fails a run whose worker has another graph, and resumes it on the right one', async () => {
  const [name, taskQueue] = [randomUUID(), randomUUID()];
  const [right, wrong] = [output('a'), output('b')].map((start) => named(chain([start]), name));
  const worker = await startWorker(wrong, { taskQueue });
  const client = await clientOf(right, { taskQueue });
  expect((await failureOf(client.run(1, { runId: 'r' }))).code).toBe('GRAPH_CHANGED');
  const stranger = await clientOf(wrong, { taskQueue });
  expect((await failureOf(stranger.resume({ runId: 'r' }))).message).toContain(
    'added executor "b"',
  );
  await worker.stop();
  await startWorker(right, { taskQueue });
  expect((await client.resume({ runId: 'r' })).getOutputs()).toEqual([1]);
});

it('says clearly what does not work', async () => {
  const stepping = node('stepping', (_, ctx) => ctx.step('s', () => 1));
  const client = await onTemporal(chain([stepping]), { nodes: { stepping: { cheap: true } } });
  const child = chain([output()])
    .build()
    .asExecutor('child', { retry: { attempts: 2 } });
  const options = { address, taskQueue: 'none' };
  const refusals = [
    client.run(1, { runtime: { key: 1 } }),
    client.run(1, { streaming: true }),
    client.resume({ runId: 'r' }, { takeOver: true }),
    client.runs.start(1, { signal: new AbortController().signal }),
    client.events$.forEach(() => {}),
    client.run(1).catch((error) => Promise.reject(error.cause)),
    connect(chain([child]).build(), options),
    createWorker([chain([child]).build()], options),
  ];
  const errors = await Promise.all(refusals.map(failureOf));
  expect(errors.map(({ code }) => code)).toEqual(errors.map(() => 'UNSUPPORTED'));
});

it('refuses bad options, and says when the server is not there', async () => {
  const workflow = chain([output()]).build();
  const codeOf = async (options) =>
    (await failureOf(connect(workflow, { address, ...options }))).code;
  expect(await codeOf({})).toBe('INVALID_OPTION');
  expect(await codeOf({ taskQueue: 'q', nodes: { typo: { cheap: true } } })).toBe(
    'UNKNOWN_EXECUTOR',
  );
  expect(await codeOf({ taskQueue: 'q', nodes: { out: { local: true } } })).toBe('INVALID_OPTION');
  const nowhere = { taskQueue: 'q', address: `127.0.0.1:${await freePort()}`, connectTimeout: 300 };
  expect(await codeOf(nowhere)).toBe('STORAGE_FAILED');
});

it('rests, and says so, when it continues as new while it waits', async () => {
  const spray = node('spray', (count, ctx) => {
    for (let n = 0; n < count; n++) ctx.sendMessage(n);
  });
  const client = await onTemporal(chain([spray, new Asker('ask', { concurrency: 500 })]));
  expect((await client.run(350, { runId: 'r' })).getPendingRequests()).toHaveLength(350);
  await until(() => hasContinuedAsNew(client, 'r'), 100);
  expect((await client.resume({ runId: 'r' })).status).toBe('IDLE_WITH_PENDING_REQUESTS');
  await client.runs.delete('r');
});

it('takes a large answer, which one workflow task would hold three times', async () => {
  const measure = node('measure', ({ length }, ctx) => ctx.yieldOutput(length));
  const client = await onTemporal(chain([new Asker(), measure]));
  const result = await client.resume(answerAll(await client.run('q'), text(1_500_000)));
  expect(result.getOutputs()).toEqual([1_500_002]);
});

it('takes turns with the large routings of parallel children', async () => {
  const big = emitting('big', () => [text(900_000)]);
  const child = chain([big])
    .addMapEdges(
      big,
      emitting('size', ({ length }) => length),
      output(),
    )
    .build();
  const split = emitting('split', () => [1, 2, 3, 4, 5, 6]);
  const builder = chain([split]).addMapEdges(
    split,
    child.asExecutor('child', { concurrency: 6 }),
    output(),
  );
  expect((await (await onTemporal(builder)).run(0)).getOutputs()).toEqual([
    Array(6).fill([900_000]),
  ]);
});

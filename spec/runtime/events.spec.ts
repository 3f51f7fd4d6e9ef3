import { firstValueFrom, lastValueFrom, toArray } from 'rxjs';
import { InMemoryCheckpointStorage, ofType } from 'superstep';
import { answerAll, Asker, chain, collect, gate, node, output, tag } from '../support/helpers';

const typesOf = (events) => events.map(({ type, status }) => status ?? type);

it('tells a run from start to rest', async () => {
  const talker = node('talker', (message, ctx) => {
    ctx.emit({ streaming: ctx.isStreaming, big: 1n });
    ctx.yieldOutput(message);
  });
  const workflow = chain([talker]).withCheckpointing(new InMemoryCheckpointStorage()).build();
  const { events } = await collect(workflow.runStream('hi', { runId: 'r' }));
  const delivery = {
    executorId: 'talker',
    iteration: 1,
    attempt: 1,
    deliveryId: expect.any(String),
  };
  expect(events).toMatchObject([
    { type: 'started', seq: 1 },
    { type: 'status', seq: 2, status: 'IN_PROGRESS' },
    { type: 'checkpoint_saved', seq: 3, kind: 'entry', iteration: 0 },
    { type: 'superstep_started', iteration: 1 },
    { type: 'executor_invoked', ...delivery, data: 'hi' },
    { type: 'custom', ...delivery, data: { streaming: true, big: 1n } },
    { type: 'executor_completed', ...delivery, durationMs: expect.any(Number) },
    { type: 'output', seq: 4, executorId: 'talker', iteration: 1, data: 'hi' },
    { type: 'checkpoint_saved', seq: 5, kind: 'superstep', iteration: 1 },
    { type: 'superstep_completed', seq: 6, iteration: 1 },
    { type: 'status', seq: 7, status: 'IDLE' },
  ]);
  expect(events.every(({ runId, timestamp }) => runId === 'r' && timestamp > 0)).toBe(true);
});

it('keeps `seq` rising across calls and processes', async () => {
  const storage = new InMemoryCheckpointStorage();
  const build = () =>
    chain([new Asker('a'), output()])
      .withCheckpointing(storage)
      .build();
  const first = await collect(build().runStream('q', { runId: 'r' }));
  const second = await collect(build().resumeStream(answerAll(await build().runs.get('r'), 'a')));
  const seqs = [...first.events, ...second.events].flatMap(({ seq }) => seq ?? []);
  expect(seqs).toEqual(seqs.map((_, index) => index + 1));
  expect((await build().runs.get('r')).seq).toBe(seqs.at(-1));
});

it('is cold: each subscription is a run of its own', async () => {
  const handle = jest.fn();
  const stream = chain([node('a', handle)])
    .build()
    .runStream(0);
  await new Promise(setImmediate);
  expect(handle).not.toHaveBeenCalled();
  const [a, b] = await Promise.all([lastValueFrom(stream), lastValueFrom(stream)]);
  expect(a.runId).not.toBe(b.runId);
  expect(handle).toHaveBeenCalledTimes(2);
});

it('sends live events while the handler still works, and facts only once they are saved', async () => {
  const storage = new InMemoryCheckpointStorage();
  const [heard, reached, release] = [gate(), gate(), gate()];
  const append = storage.append.bind(storage);
  storage.append = async (...args) => (reached.open(), await release.opened, append(...args));
  const worker = node(
    'a',
    async (_, ctx) => (ctx.emit('half'), await heard.opened, ctx.yieldOutput('done')),
  );
  const seen = [];
  const ended = chain([worker])
    .withCheckpointing(storage)
    .build()
    .runStream(0)
    .forEach(({ type }) => {
      seen.push(type);
      if (type === 'custom') heard.open();
    });
  await reached.opened;
  expect(seen).not.toContain('output');
  release.open();
  await ended;
  expect(seen).toContain('output');
});

it('ends a failed run with its status, and then errors', async () => {
  const { events, error } = await collect(
    chain([node('a', () => JSON.parse('{'))])
      .build()
      .runStream(0),
  );
  expect(typesOf(events).slice(-3)).toEqual(['executor_failed', 'failed', 'FAILED']);
  expect(events.at(-2)).toMatchObject({
    executorId: 'a',
    data: { code: 'EXECUTOR_FAILED', message: error.message },
  });
  expect(error.cause.name).toBe('SyntaxError');
});

it('shows every run of the process on `events$`', async () => {
  const workflow = chain([output()]).build();
  const heard = [];
  workflow.events$.pipe(ofType('output')).subscribe(({ runId, data }) => heard.push([runId, data]));
  await Promise.all([
    workflow.run(1, { runId: 'x' }),
    workflow.runStream(2, { runId: 'y' }).forEach(() => {}),
  ]);
  expect(heard.sort()).toEqual([
    ['x', 1],
    ['y', 2],
  ]);
});

it('is not harmed by subscribers that throw, with or without operators', async () => {
  const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
  const workflow = chain([tag('a'), output()]).build();
  const explode = () => JSON.parse('{');
  workflow.events$.subscribe(explode);
  workflow.events$.pipe(ofType('output')).subscribe({ next: explode });
  const outputs = firstValueFrom(workflow.events$.pipe(ofType('output')));
  await new Promise((complete) => workflow.runStream('').subscribe({ next: explode, complete }));
  expect((await outputs).data).toBe('a');
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('subscriber'), expect.anything());
  warn.mockRestore();
});

describe.each([
  [
    'leaving the loop',
    async (stream) => {
      for await (const event of stream) if (event.type === 'request_info') return event;
    },
  ],
  ['unsubscribing', (stream) => firstValueFrom(stream.pipe(ofType('request_info')))],
])('%s at the first request', (_name, firstRequest) => {
  it.each([true, false])(
    'leaves a run that can be read and answered (storage: %s)',
    async (durable) => {
      const [s, asker, busy] = [tag('s'), new Asker('ask'), tag('b')];
      const builder = chain([s])
        .addFanOutEdges(s, [asker, busy])
        .addChain([busy, tag('c'), output('x')])
        .addEdge(asker, output('y'));
      const workflow = (
        durable ? builder.withCheckpointing(new InMemoryCheckpointStorage()) : builder
      ).build();
      const { runId, requestId } = await firstRequest(workflow.runStream(''));
      expect((await workflow.runs.get(runId)).getPendingRequests()).toMatchObject([{ requestId }]);
      const result = await workflow.resume({ runId, responses: { [requestId]: 'yes' } });
      expect(result.status).toBe('IDLE');
      expect(result.getOutputs()).toContain('s:yes');
    },
  );
});

it('reports only the selected nodes', async () => {
  const speak = (id) =>
    node(id, (_, ctx) => (ctx.yieldOutput(id), ctx.sendMessage(0)), { yields: String });
  const workflow = chain(['a', 'b', 'c'].map(speak), {
    intermediateFrom: ['a'],
    outputFrom: ['c'],
  }).build();
  const events = await lastValueFrom(
    workflow.runStream(0).pipe(ofType('output', 'intermediate'), toArray()),
  );
  expect(events).toMatchObject([
    { type: 'intermediate', data: 'a' },
    { type: 'output', data: 'c' },
  ]);
  expect((await workflow.run(0)).getIntermediateOutputs()).toEqual(['a']);
});

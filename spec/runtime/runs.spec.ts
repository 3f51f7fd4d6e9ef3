import { firstValueFrom } from 'rxjs';
import { InMemoryCheckpointStorage, onUndo } from 'superstep';
import { fakeClock, fastForward } from '../support/fake-clock';
import {
  answerAll,
  Asker,
  chain,
  collect,
  failureOf,
  gate,
  never,
  node,
  output,
  tag,
} from '../support/helpers';

const committed = (events) => events.filter((event) => 'seq' in event);
const finish = async (workflow, runId) =>
  (await collect(workflow.runs.watch(runId))).events.at(-1).status;

/** Workflows on one store stand for processes. Their middle node waits until it is released. */
function cluster() {
  const storage = new InMemoryCheckpointStorage();
  const [entered, release] = [gate(), gate()];
  const wait = jest.fn(async (message, ctx) => {
    entered.open(ctx);
    await release.opened;
    ctx.emit('released');
    ctx.sendMessage(message);
  });
  const first = jest.fn(
    (message, ctx) => (ctx.state.append('inputs', message), ctx.sendMessage(message)),
  );
  const last = jest.fn((_, ctx) => ctx.yieldOutput(ctx.state.get('inputs')));
  const builder = () => chain([node('first', first), node('wait', wait), node('last', last)]);
  const build = () => builder().withCheckpointing(storage).build();
  return { storage, entered, release, first, wait, last, builder, build };
}

describe('start and watch', () => {
  it('show the same committed events here, elsewhere and afterwards, and live ones only here', async () => {
    const { build, entered, release } = cluster();
    const [here, elsewhere] = [build(), build()];
    const { runId } = await here.runs.start('a');
    await entered.opened;
    const watching = [here, elsewhere].map((one) => collect(one.runs.watch(runId)));
    await firstValueFrom(elsewhere.runs.watch(runId));
    release.open();
    const [local, remote] = (await Promise.all(watching)).map(({ events }) => events);
    expect(remote.map(({ seq }) => seq)).toEqual(remote.map((_, index) => index + 1));
    expect(remote.at(-1).status).toBe('IDLE');
    expect(committed(local)).toEqual(remote);
    expect(local.filter(({ type }) => type === 'custom')).toHaveLength(1);
    expect((await collect(elsewhere.runs.watch(runId, { after: 4 }))).events).toEqual(
      remote.slice(4),
    );
    expect((await collect(elsewhere.runs.watch(runId, { after: remote.length }))).events).toEqual(
      [],
    );
  });

  it('work without storage, for as long as the run is kept', async () => {
    const { builder, release } = cluster();
    const workflow = builder().build();
    const { runId } = await workflow.runs.start('a');
    const watching = collect(workflow.runs.watch(runId));
    release.open();
    const { events } = await watching;
    expect(events.find(({ type }) => type === 'output').data).toEqual(['a']);
    expect(events.at(-1).status).toBe('IDLE');
    expect((await collect(workflow.runs.watch(runId))).error.code).toBe('UNKNOWN_RUN');
  });

  it('refuse bad input at once, and report a later failure as events', async () => {
    const workflow = chain([node('a', () => JSON.parse('{'), { input: String })])
      .withCheckpointing(new InMemoryCheckpointStorage())
      .build();
    expect((await failureOf(workflow.runs.start(5))).code).toBe('INVALID_INPUT');
    const { events, error } = await collect(
      workflow.runs.watch((await workflow.runs.start('x')).runId),
    );
    expect([events.at(-2).data.code, events.at(-1).status, error]).toEqual([
      'EXECUTOR_FAILED',
      'FAILED',
      undefined,
    ]);
  });

  it('follow a detached answer to the next rest', async () => {
    const workflow = chain([new Asker('a'), output()])
      .withCheckpointing(new InMemoryCheckpointStorage())
      .build();
    const waiting = await workflow.run('q');
    await workflow.runs.resume(answerAll(waiting, 'a'));
    const { events } = await collect(workflow.runs.watch(waiting.runId, { after: waiting.seq }));
    expect([events[0].type, events.at(-1).status]).toEqual(['started', 'IDLE']);
  });
});

describe('cancel', () => {
  it.each(['here', 'elsewhere'])(
    'from %s aborts the handler, commits nothing more and keeps the state',
    async (where) => {
      fakeClock();
      const { build, entered, release, last } = cluster();
      const holder = build();
      const running = failureOf(holder.run('a', { runId: 'r' }));
      const { signal } = await entered.opened;
      await fastForward((where === 'here' ? holder : build()).runs.cancel('r'));
      expect((await build().runs.get('r')).status).toBe('CANCELLED');
      expect([(await running).code, signal.aborted]).toEqual(['CANCELLED', true]);
      release.open();
      expect((await failureOf(holder.resume({ runId: 'r' }))).code).toBe('CANCELLED');
      expect(last).not.toHaveBeenCalled();
      expect((await holder.resume({ runId: 'r', input: 'b' })).getOutputs()).toEqual([['a', 'b']]);
    },
  );

  it('reaches a step in a grandchild', async () => {
    const entered = gate();
    const deep = node('deep', (_, ctx) =>
      ctx.step('tool', ({ signal }) => (entered.open(signal), never())),
    );
    const nest = (inner, id) => chain([inner]).build().asExecutor(id);
    const workflow = chain([nest(nest(deep, 'grandchild'), 'child')]).build();
    const streaming = collect(workflow.runStream(0, { runId: 'r' }));
    const signal = await entered.opened;
    await workflow.runs.cancel('r');
    const { events, error } = await streaming;
    expect([signal.aborted, events.at(-1).status, error]).toEqual([true, 'CANCELLED', undefined]);
  });

  it("drops a waiting run's requests and joins, a child's included, after a restart", async () => {
    const storage = new InMemoryCheckpointStorage();
    const build = () => {
      const [a, child] = [
        tag('a'),
        chain([new Asker('ask'), output()])
          .build()
          .asExecutor('child'),
      ];
      return chain([a, child])
        .addFanInEdges([a, child], output())
        .withCheckpointing(storage)
        .build();
    };
    const waiting = await build().run('old ');
    await build().runs.cancel(waiting.runId);
    expect((await failureOf(build().resume(answerAll(waiting, 'late')))).code).toBe(
      'UNKNOWN_REQUEST',
    );
    const again = await build().resume({ runId: waiting.runId, input: 'new ' });
    expect((await build().resume(answerAll(again, 'ok'))).getOutputs()).toEqual([
      ['new a', 'new a:ok'],
    ]);
  });

  it('overrules a holder that does not answer', async () => {
    fakeClock();
    const { storage, build } = cluster();
    const { runId } = await failureOf(build().run('a', { signal: AbortSignal.abort() }));
    await storage.acquire({ workflow: 'test', runId }, { holder: 'frozen', ttlMs: 1e9 }, true);
    await fastForward(build().runs.cancel(runId));
    expect((await build().runs.get(runId)).status).toBe('CANCELLED');
  });

  it.each(['saves', 'renews its lease'])(
    'ends the call of an overruled holder as cancelled, when it next %s',
    async (next) => {
      fakeClock();
      const { storage, build, entered, release } = cluster();
      const renew = jest.spyOn(storage, 'renew').mockRejectedValue(new Error('cut off'));
      const stream = collect(build().runStream('a', { runId: 'streamed' }));
      const call = failureOf(build().run('a', { runId: 'called' }));
      await entered.opened;
      for (const runId of ['streamed', 'called']) await fastForward(build().runs.cancel(runId));
      if (next === 'saves') release.open();
      else renew.mockRestore();
      const [{ events, error }, { code }] = await fastForward(Promise.all([stream, call]));
      expect([events.at(-1).status, error, code]).toEqual(['CANCELLED', undefined, 'CANCELLED']);
    },
  );

  describe('a holder that learns late of its loss', () => {
    /** Its handler takes an undoable step once it is woken. Other processes finish at once. */
    async function stalled() {
      fakeClock();
      const storage = new InMemoryCheckpointStorage();
      jest.spyOn(storage, 'renew').mockRejectedValue(new Error('cut off'));
      const [entered, wake] = [gate(), gate()];
      const handlers = [onUndo({ input: String }, () => {})];
      const build = (work) =>
        chain([node('work', work, { handlers })])
          .withCheckpointing(storage)
          .build();
      const holder = build(async (_, ctx) => {
        await (entered.open(), wake.opened);
        await ctx.step('book', () => 1, { undo: 'booking' });
      });
      const stream = collect(holder.runStream('first', { runId: 'r' }));
      await entered.opened;
      const other = build((text) => (text === 'stuck' ? never() : undefined));
      const ending = async () => {
        const { events, error } = await fastForward((wake.open(), stream));
        return [events.findLast(({ type }) => type === 'status').status, error?.code];
      };
      return { holder, other, ending };
    }

    it('is told of the cancel as it was stored, though the run has gone on since', async () => {
      const { other, ending } = await stalled();
      await fastForward(other.runs.cancel('r'));
      await other.resume({ runId: 'r', input: 'second' });
      expect(await ending()).toEqual(['CANCELLED', undefined]);
    });

    it('is not told of the cancel of a later input', async () => {
      const { other, ending } = await stalled();
      await other.resume({ runId: 'r' }, { takeOver: true });
      await other.runs.resume({ runId: 'r', input: 'stuck' });
      await fastForward(other.runs.cancel('r'));
      expect((await other.runs.get('r')).status).toBe('CANCELLED');
      expect(await ending()).toEqual(['IN_PROGRESS', 'RUN_BUSY']);
    });

    it('is not cancelled by its own process once another has finished the run', async () => {
      const { holder, other, ending } = await stalled();
      await other.resume({ runId: 'r' }, { takeOver: true });
      await fastForward(holder.runs.cancel('r'));
      expect(await ending()).toEqual(['IN_PROGRESS', 'RUN_BUSY']);
      expect((await other.runs.get('r')).status).toBe('IDLE');
    });
  });

  it('leaves a finished run as it is', async () => {
    const { build, release } = cluster();
    release.open();
    const { runId, seq } = await build().run('a');
    await build().runs.cancel(runId);
    expect(await build().runs.get(runId)).toMatchObject({ status: 'IDLE', seq });
    expect((await failureOf(build().runs.cancel('nobody'))).code).toBe('UNKNOWN_RUN');
  });
});

it.each(['here', 'elsewhere'])(
  'takeOver from %s fails the old holder, whose work is not committed',
  async (where) => {
    const { build, entered, release, last } = cluster();
    const holder = build();
    const old = failureOf(holder.run('a', { runId: 'r' }));
    await entered.opened;
    const other = where === 'here' ? holder : build();
    await other.runs.resume({ runId: 'r' }, { takeOver: true });
    release.open();
    expect([(await old).code, await finish(other, 'r')]).toEqual(['RUN_BUSY', 'IDLE']);
    expect(last).toHaveBeenCalledTimes(1);
  },
);

describe('shutdown and recover', () => {
  it('hand a run over, with a fresh runtime, and leave other stopped runs alone', async () => {
    const { build, entered, release, first, last } = cluster();
    const [old, fresh] = [build(), build()];
    await failureOf(old.run('by signal', { runId: 'aborted', signal: AbortSignal.abort() }));
    const running = failureOf(old.run('a', { runId: 'r', runtime: { version: 1 } }));
    await entered.opened;
    expect([await fresh.runs.recover(), await old.runs.recover()]).toEqual(
      Array(2).fill({ resumed: [], refused: [] }),
    );
    await old.runs.shutdown();
    expect((await running).code).toBe('INTERRUPTED');
    release.open();
    const recoveries = await Promise.all(
      [fresh, build()].map((one) => one.runs.recover({ runtime: { version: 2 } })),
    );
    expect(recoveries.flatMap(({ resumed }) => resumed)).toEqual(['r']);
    expect(await finish(fresh, 'r')).toBe('IDLE');
    expect([first.mock.calls.length, last.mock.calls[0][1].runtime]).toEqual([1, { version: 2 }]);
  });

  it('let a short run finish within the grace', async () => {
    const { build, entered, release } = cluster();
    const workflow = build();
    const running = workflow.run('a');
    await entered.opened;
    const stopping = workflow.runs.shutdown({ graceMs: 1e9 });
    release.open();
    await stopping;
    expect((await running).status).toBe('IDLE');
  });

  it('save the delivery under way in the second half of the grace, and start no other', async () => {
    const { build, entered, release, wait, last } = cluster();
    const workflow = build();
    const running = failureOf(workflow.run('a', { runId: 'r' }));
    await entered.opened;
    jest.useFakeTimers();
    const stopping = workflow.runs.shutdown({ graceMs: 1000 });
    await jest.advanceTimersByTimeAsync(600);
    release.open();
    await stopping.finally(() => jest.useRealTimers());
    expect([(await running).code, last.mock.calls.length]).toEqual(['INTERRUPTED', 0]);
    await workflow.runs.recover();
    expect([await finish(workflow, 'r'), wait.mock.calls.length]).toEqual(['IDLE', 1]);
  });

  it('report a run of a changed graph without giving up on the rest', async () => {
    const storage = new InMemoryCheckpointStorage();
    const build = (id, handle) =>
      chain([node(id, handle)])
        .withCheckpointing(storage)
        .build();
    for (const id of ['a', 'b']) {
      const workflow = build(id, never);
      await workflow.runs.start(0, { runId: id });
      await workflow.runs.shutdown();
    }
    expect(await build('b', () => {}).runs.recover()).toMatchObject({
      resumed: ['b'],
      refused: [{ runId: 'a', error: { code: 'GRAPH_CHANGED' } }],
    });
  });
});

it('lists runs by page and status in order of creation, and deletes them', async () => {
  const storage = new InMemoryCheckpointStorage();
  const workflow = chain([new Asker('a')])
    .withCheckpointing(storage)
    .build();
  await chain([output()], { name: 'other' }).withCheckpointing(storage).build().run(0);
  const results = [];
  for (let n = 0; n < 5; n++) results.push(await workflow.run(n));
  const ids = results.map(({ runId }) => runId);
  const listed = async (options?) => (await workflow.runs.list(options)).map(({ runId }) => runId);
  await workflow.resume(answerAll(results[1], 'ok'));
  await workflow.runs.delete(ids[2]);
  expect(await listed()).toEqual([ids[0], ids[1], ids[3], ids[4]]);
  expect(await listed({ cursor: ids[2], limit: 1 })).toEqual([ids[3]]);
  expect(await listed({ cursor: ids[2], newestFirst: true })).toEqual([ids[1], ids[0]]);
  expect(await listed({ newestFirst: true, limit: 2 })).toEqual([ids[4], ids[3]]);
  expect(await listed({ status: 'IDLE' })).toEqual([ids[1]]);
  expect((await failureOf(workflow.runs.get(ids[2]))).code).toBe('UNKNOWN_RUN');
  expect((await failureOf(workflow.runs.list({ status: '*' }))).code).toBe('INVALID_OPTION');
});

it('does not delete a run that works', async () => {
  const { build, entered, release } = cluster();
  const holder = build();
  const running = holder.run('a', { runId: 'r' });
  await entered.opened;
  for (const one of [holder, build()])
    expect((await failureOf(one.runs.delete('r'))).code).toBe('RUN_BUSY');
  release.open();
  expect((await running).status).toBe('IDLE');
});

it.each(['', 'x'.repeat(257), 'a\0b', '\ud83d', 7, {}])(
  'refuses %j as the id of a new run',
  async (runId) => {
    expect((await failureOf(chain([output()]).build().run(0, { runId }))).code).toBe(
      'INVALID_OPTION',
    );
  },
);

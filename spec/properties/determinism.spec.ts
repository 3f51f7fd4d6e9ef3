import fc from 'fast-check';
import { InMemoryCheckpointStorage } from 'superstep';
import { dyingAt } from '../support/dying-storage';
import { answerToTheEnd, builderOf, endOf, graphs } from './random-graph';

const build = (graph, storage, hooks = {}) =>
  builderOf(graph, hooks).withCheckpointing(storage).build();

async function undisturbed(graph, hooks?) {
  const storage = new InMemoryCheckpointStorage();
  const workflow = build(graph, storage, hooks);
  await answerToTheEnd((from) => workflow.resume(from), await workflow.run(1, { runId: 'r' }));
  return { storage, workflow, end: await endOf(workflow, 'r') };
}

it('gives the same result however long each handler takes', async () => {
  const property = fc.asyncProperty(graphs, fc.infiniteStream(fc.nat(4)), async (graph, delays) => {
    const before = async () => {
      for (let turns = delays.next().value; turns > 0; turns--) await new Promise(setImmediate);
    };
    expect((await undisturbed(graph, { before })).end).toEqual((await undisturbed(graph)).end);
  });
  await fc.assert(property, { seed: 2, numRuns: 100 });
});

it('ends the same when a fresh workflow replays any checkpoint', async () => {
  const property = fc.asyncProperty(graphs, async (graph) => {
    const { storage, workflow, end } = await undisturbed(graph, { padding: 9000 });
    const outputsBefore = new Map();
    let count = 0;
    await workflow.runs.watch('r').forEach((event) => {
      if (event.type === 'output') count++;
      if (event.type === 'checkpoint_saved') outputsBefore.set(event.checkpointId, count);
    });
    for (const { checkpointId } of await workflow.checkpoints.list('r')) {
      const fresh = build(graph, storage);
      const { runId } = await answerToTheEnd(
        (from) => fresh.resume(from),
        await fresh.resume({ replayFrom: checkpointId }),
      );
      expect(await endOf(fresh, runId)).toEqual({
        ...end,
        outputs: end.outputs.slice(outputsBefore.get(checkpointId)),
      });
    }
  });
  await fc.assert(property, { seed: 3, numRuns: 30 });
});

/** How many deliveries to plain nodes, and how many steps, the log of run "r" holds. */
async function savedWork(storage) {
  const records = await storage.read({ workflow: 'random', runId: 'r' }, { limit: 1e9 });
  const changes = records.flatMap(({ text }) => JSON.parse(text).body.changes);
  return {
    deliveries: changes.filter(
      ({ op, effects }) => op === 'finish' && !effects.child && !effects.error,
    ).length,
    steps: changes.filter(({ op }) => op === 'step').length,
  };
}

it('ends the same when the process dies at any write, and repeats nothing that was saved', async () => {
  const property = fc.asyncProperty(graphs, fc.boolean(), async (graph, afterWriting) => {
    const counting = () => {
      const calls = { deliveries: [], steps: [] };
      const before = (ctx) => void calls.deliveries.push(ctx.idempotencyKey);
      return { calls, hooks: { before, step: (key) => calls.steps.push(key), padding: 9000 } };
    };
    const whole = counting();
    const { end } = await undisturbed(graph, whole.hooks);
    fc.pre(whole.calls.deliveries.length < 50);
    for (let nth = 0; ; nth++) {
      const storage = new InMemoryCheckpointStorage();
      const [first, second] = [counting(), counting()];
      const doomed = build(graph, dyingAt(storage, nth, afterWriting), first.hooks);
      const outcome = await doomed
        .run(1, { runId: 'r' })
        .then((result) => answerToTheEnd((from) => doomed.resume(from), result))
        .catch((error) => error);
      if (outcome.status === 'IDLE') break;
      expect(outcome.code).toBe('STORAGE_FAILED');
      const saved = await savedWork(storage);
      const fresh = build(graph, storage, second.hooks);
      const exists = (await fresh.runs.list()).length > 0;
      const resumed = await (exists
        ? fresh.resume({ runId: 'r' }, { takeOver: true })
        : fresh.run(1, { runId: 'r' }));
      await answerToTheEnd((from) => fresh.resume(from), resumed);
      expect(await endOf(fresh, 'r')).toEqual(end);
      for (const kind of ['deliveries', 'steps']) {
        expect(saved[kind] + second.calls[kind].length).toBe(whole.calls[kind].length);
        expect(new Set([...first.calls[kind], ...second.calls[kind]]).size).toBe(
          whole.calls[kind].length,
        );
      }
    }
  });
  await fc.assert(property, { seed: 4, numRuns: 25 });
});

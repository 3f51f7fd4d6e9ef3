import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { FileCheckpointStorage, InMemoryCheckpointStorage } from 'superstep';
import { SqliteCheckpointStorage } from 'superstep/sqlite';
import { FORMAT } from '../../lib/checkpoints/envelope';
import { builders, values, yesTo } from '../formats/1/program';
import { deploys, recordsOf } from '../runtime/support';
import {
  answerAll,
  Asker,
  chain,
  collect,
  failureOf,
  output,
  tempFolder,
} from '../support/helpers';

describe.each([
  ['files', FileCheckpointStorage],
  ['runs.db', SqliteCheckpointStorage],
])('a run of format 1 that is carried on, in %s', (name, Storage) => {
  let storage;
  beforeAll(() => {
    const copy = join(tempFolder(), name);
    cpSync(join(__dirname, '..', 'formats', '1', 'stored', name), copy, { recursive: true });
    storage = new Storage(copy);
  });
  afterAll(() => storage.close?.());

  const load = (workflow) => builders()[workflow]().withCheckpointing(storage).build();

  it.each(['waiting', 'join', 'child', 'agent', 'map', 'handoff', 'magentic', 'state', 'killed'])(
    'keeps the old records of %s, and opens with those of both formats',
    async (workflow) => {
      const old = await recordsOf(storage, 'r', workflow);
      const from = yesTo(await load(workflow).runs.get('r'));
      const result = await load(workflow).resume(from, { takeOver: true });

      const records = await recordsOf(storage, 'r', workflow);
      expect(records.slice(0, old.length)).toEqual(old);
      expect([...new Set(records.map((text) => JSON.parse(text).format))]).toEqual([1, FORMAT]);
      const opened = await load(workflow).runs.get('r');
      expect([opened.status, opened.getState()]).toEqual(['IDLE', result.getState()]);
      expect(opened.getOutputs().at(-1)).toEqual(result.getOutputs().at(-1));
      const { events } = await collect(load(workflow).runs.watch('r'));
      expect(events.map(({ seq }) => seq - 1)).toEqual([...Array(opened.seq).keys()]);
    },
  );

  it('can be replayed from a checkpoint of the new format that rests on an old snapshot', async () => {
    const { runId } = await load('waiting').resume(yesTo(await load('waiting').runs.get('r')));
    const checkpoints = await load('waiting').checkpoints.list(runId);
    const { checkpointId } = checkpoints.find(({ kind }) => kind === 'responses');
    const replay = await load('waiting').resume({ replayFrom: checkpointId });
    expect([replay.getOutputs(), replay.getState().values]).toEqual([['yes after 1'], values()]);
  });
});

describe('text of a higher format', () => {
  const KEY = { workflow: 'test', runId: 'r' };
  // Nothing after the number need look as it does today.
  const text = `{"format":${FORMAT + 1},"packed":"abc"}`;

  async function appendRecord(storage) {
    const index = (await storage.head(KEY)).length;
    const mark = {
      status: 'INTERRUPTED',
      hasPendingRequests: true,
      due: true,
      inboxRead: 0,
      at: 1,
    };
    await storage.acquire(KEY, { holder: 'newer', ttlMs: 1000 }, false);
    await storage.append(KEY, { index, text, checkpoint: false, snapshot: false }, mark, 'newer');
    await storage.release(KEY, 'newer');
  }

  it.each([
    ['a record', appendRecord],
    ['an inbox entry', (storage) => storage.post(KEY, 1, text)],
  ])('in %s is refused by its number, and nothing changes', async (_, write) => {
    const storage = new InMemoryCheckpointStorage();
    const deploy = deploys(() => chain([new Asker('ask'), output()]), storage);
    const remembering = deploy();
    const waiting = await remembering.run('q', { runId: 'r' });
    await write(storage);
    const stored = async () => [
      await recordsOf(storage, 'r'),
      await storage.head(KEY),
      await storage.list('test', { abandoned: true, limit: 9 }),
    ];
    const before = await stored();

    for (const workflow of [remembering, deploy()]) {
      const errors = [
        await failureOf(workflow.resume(answerAll(waiting, 'yes'))),
        await failureOf(workflow.resume({ runId: 'r', input: 'more' }, { takeOver: true })),
        await failureOf(workflow.runs.get('r')),
        await failureOf(workflow.runs.cancel('r')),
        (await workflow.runs.recover()).refused[0].error,
      ];
      for (const { message, accepted } of errors) {
        expect(message).toMatch(new RegExp(`has format ${FORMAT + 1}.*Upgrade superstep`));
        expect(accepted).toBeUndefined();
      }
    }
    expect(await stored()).toEqual(before);
  });
});

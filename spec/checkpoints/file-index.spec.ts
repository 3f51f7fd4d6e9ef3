import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { FileCheckpointStorage } from 'superstep';
import { folderName } from '../../lib/checkpoints/stores/run-folders';
import { Segment } from '../../lib/checkpoints/stores/segment';
import { builders } from '../formats/1/program';
import { chain, output, tempFolder } from '../support/helpers';
import { add, claim, DONE, DUE, fileStore, idsIn, key, lease, record } from './file-support';

afterEach(() => jest.restoreAllMocks());

/** Lets enough time pass for the next call to compare the folder with the index. */
function skipSeconds() {
  const later = performance.now() + 5000;
  jest.spyOn(performance, 'now').mockReturnValue(later);
}

/** A negative place counts from the end. */
function flipByte(path, place) {
  const bytes = fs.readFileSync(path);
  bytes[place < 0 ? bytes.length + place : place] ^= 1;
  fs.writeFileSync(path, bytes);
}

describe("the file store's index", () => {
  it('answers for finished runs without opening their files', async () => {
    const { open, paths } = fileStore();
    const build = () => chain([output()]).withCheckpointing(open()).build();
    for (const runId of ['a', 'b']) await build().run('', { runId, metadata: { owner: runId } });
    for (const log of paths(/\.log$/)) {
      fs.rmSync(log);
      fs.mkdirSync(log);
    }
    const { runs } = build();
    await runs.recover();
    expect(await runs.list({ metadata: { owner: 'b' } })).toMatchObject([{ runId: 'b' }]);
    expect([await runs.count(), await open().purge('test', 0, 10)]).toEqual([2, 0]);
  });

  it('writes nothing to pass over a shunned run, or to read an empty store', async () => {
    const { open, paths } = fileStore();
    const sizes = () => paths(/./).map((path) => [path, fs.statSync(path).size]);
    expect([await claim(open(), 'me'), sizes()]).toEqual([[], []]);
    await add(open(), 'r', DUE);
    await claim(open(), 'me');
    await open().release(key('r'), 'me', true);
    const before = sizes();
    expect([await claim(open(), 'me'), sizes()]).toEqual([[], before]);
    expect(await claim(open(), 'other')).toEqual(['r']);
  });

  it.each([
    ['is deleted', (index) => fs.rmSync(dirname(index), { recursive: true })],
    ['is emptied', (index) => fs.truncateSync(index)],
    ['has a wrong first byte', (index) => flipByte(index, 0)],
    ['has a wrong byte in its last row', (index) => flipByte(index, -50)],
    ['has a wrong last byte', (index) => flipByte(index, -1)],
  ])('is made again when it %s', async (_, damage) => {
    const { open, paths } = fileStore();
    const [writer, reader] = [open(), open()];
    await add(writer, 'done', DONE);
    await add(writer, 'woken', DONE);
    await idsIn(reader);
    await writer.acquire(key('woken'), lease('w'), false);
    await writer.append(key('woken'), record(1), { ...DUE, releases: true }, 'w');
    damage(paths(/\.map$/)[0]);
    expect(await claim(open(), 'me')).toEqual(['woken']);
    await add(writer, 'new', DUE);
    expect(await claim(reader, 'me')).toEqual(['new']);
    expect(await idsIn(reader)).toEqual(['done', 'woken', 'new']);
  });

  it('notices a folder that is copied in or removed by hand', async () => {
    const [here, there] = [fileStore(), fileStore()];
    const storage = here.open();
    await add(storage, 'old', DUE);
    await add(there.open(), 'new', DUE);
    await idsIn(storage);
    const [[old], [copied]] = [here.paths(/old-\w+$/), there.paths(/new-\w+$/)];
    fs.cpSync(copied, copied.replace(there.root, here.root), { recursive: true });
    fs.renameSync(old, old.replace('old-', 'spare-'));
    skipSeconds();
    expect(await idsIn(storage)).toEqual(['new']);
  });

  it('keeps nothing of a deleted run', async () => {
    const { open, paths } = fileStore();
    const storage = open();
    await add(storage, 'kept', DONE);
    await add(storage, 'secret', DONE);
    await storage.delete(key('secret'), 'me');
    const texts = paths(/\.(log|map)/).map((path) => fs.readFileSync(path, 'utf8'));
    expect([texts.join().includes('secret'), paths(/secret|deleted/)]).toEqual([false, []]);
  });

  it('stays small, and so do the cells, however often they change', async () => {
    const { open, paths } = fileStore();
    const [one, other] = [open(), open()];
    const big = 'x'.repeat(50_000);
    await add(one, 'r', { ...DUE, listing: { text: big, tags: [] } });
    await one.swap([{ name: 'lasting', expected: '', text: 'kept' }]);
    for (let turn = 0; turn < 20; turn++) {
      await claim(turn % 2 ? one : other, 'me');
      await one.release(key('r'), 'me');
      await other.swap([{ name: `c${turn}`, expected: '', text: big, keepMs: -1 }]);
    }
    const sizes = paths(/\.map/).map((path) => fs.statSync(path).size < 500_000);
    const { texts } = await one.swap([{ name: 'lasting', expected: '', text: '' }]);
    expect([sizes, texts, await claim(other, 'me')]).toEqual([[true, true], ['kept'], ['r']]);
  });
});

describe('a writer that stops at any of its writes', () => {
  /** Fails the `nth` write and all after it, as a kill would. Says whether `action` got that far. */
  async function stopsAt(nth, action) {
    let writes = 0;
    for (const name of ['writeSync', 'writeFileSync', 'renameSync', 'linkSync', 'rmSync']) {
      const write = fs[name];
      jest.spyOn(fs, name).mockImplementation((...values) => {
        if (writes++ >= nth) throw new Error('killed');
        return write(...values);
      });
    }
    await action().catch(() => {});
    jest.restoreAllMocks();
    return writes > nth;
  }

  const actions = {
    enqueue: (storage) => add(storage, 'new', DUE),
    post: (storage) => storage.post(key('r'), 1, 'input'),
    async hold(storage) {
      await storage.acquire(key('r'), lease('dead', 0), false);
      await storage.append(key('r'), record(1), DUE, 'dead');
      await storage.release(key('r'), 'dead');
    },
    async 'delete and enqueue'(storage) {
      await storage.delete(key('r'), 'dead');
      await add(storage, 'r', DUE);
    },
  };

  it.each(Object.entries(actions))('hides no work: %s', async (_, action) => {
    for (let nth = 0, hasStopped = true; hasStopped; nth++) {
      const { open } = fileStore();
      const survivor = open();
      await add(survivor, 'r', DONE);
      await idsIn(survivor);
      hasStopped = await stopsAt(nth, () => action(open()));
      const runs = ['r', 'new'].map(key);
      const pulses = (await open().poll({ now: 2, workflows: [], runs })).runs;
      const idsWhere = (isSo) => runs.filter((_, at) => isSo(pulses[at])).map((run) => run.runId);
      skipSeconds();
      expect([nth, await idsIn(survivor)]).toEqual([nth, idsWhere((pulse) => pulse)]);
      const due = idsWhere((pulse) => pulse?.due || pulse?.hasInbox);
      expect([nth, await claim(survivor, 'me')]).toEqual([nth, due]);
      jest.restoreAllMocks();
    }
  });
});

describe('a damaged run', () => {
  it('is given to each claimer once, holds up no other, and is taken once restored', async () => {
    const { open, paths } = fileStore();
    const storage = open();
    for (const runId of ['bad', 'b', 'c']) await add(storage, runId, DUE);
    const [log] = paths(/bad.*\.log$/);
    flipByte(log, 20);
    expect(await claim(storage, 'me', 1)).toEqual(['bad']);
    expect(await claim(storage, 'me', 2)).toEqual(['b', 'c']);
    expect([await claim(storage, 'other'), await claim(storage, 'other')]).toEqual([['bad'], []]);
    flipByte(log, 20);
    expect(await claim(storage, 'me')).toEqual(['bad']);
  });

  it('is reported by recover, which finishes the others', async () => {
    const { open, paths } = fileStore();
    const { runs } = chain([output()]).withCheckpointing(open()).build();
    for (const runId of ['bad', 'good']) await runs.enqueue('', { runId });
    flipByte(paths(/bad.*\.log$/)[0], 20);
    const refused = [{ runId: 'bad', error: { code: 'CHECKPOINT_CORRUPT' } }];
    expect(await runs.recover()).toMatchObject({ resumed: ['good'], refused });
    expect(await runs.recover()).toMatchObject({ resumed: [], refused });
    expect((await runs.wait('good')).status).toBe('IDLE');
    await runs.delete('bad');
    expect([await runs.count(), (await runs.recover()).refused]).toEqual([1, []]);
  });

  it('is purged when its time has come, and deleted even if nothing is known of it', async () => {
    const { open, paths } = fileStore();
    await add(open(), 'expired', DONE);
    await add(open(), 'unknown', DUE);
    for (const log of paths(/\.log$/)) flipByte(log, 20);
    expect(await open().purge('test', 2, 10)).toBe(1);
    fs.rmSync(paths(/\.index$/)[0], { recursive: true });
    expect([await open().delete(key('unknown'), 'me'), paths(/\.log$/)]).toEqual([true, []]);
  });
});

describe('the runs of format 1', () => {
  function copy() {
    const root = tempFolder();
    fs.cpSync(join(__dirname, '../formats/1/stored/files'), root, { recursive: true });
    return root;
  }
  const runsOf = (root, name) =>
    builders([])[name]().withCheckpointing(new FileCheckpointStorage(root)).build().runs;

  it('are found by metadata and by their requests, with operations that format 1 knows', async () => {
    const root = copy();
    for (const runs of [runsOf(root, 'waiting'), runsOf(root, 'waiting')]) {
      expect(await runs.list({ metadata: { owner: 'fixture' } })).toMatchObject([{ runId: 'r' }]);
      expect(await runs.requests()).toMatchObject([{ runId: 'r', executorId: 'ask' }]);
    }
    const logs = fs.readdirSync(root, { recursive: true }).filter((name) => name.endsWith('.log'));
    const text = logs.map((name) => fs.readFileSync(join(root, name), 'utf8')).join('');
    expect(text).not.toMatch(/ \{"id":"[\w-]+","op":"index"/);
  });

  /** A run as format 1 writes it, which tells the index nothing. */
  function oldRun(folder, runId, mark) {
    const segment = new Segment(join(folder, folderName(runId), '0000000000.log'));
    fs.mkdirSync(dirname(segment.path), { recursive: true });
    const old = { ...mark, listing: undefined };
    segment.propose({
      op: 'create',
      runId,
      record: record(0),
      mark: old,
      lease: lease('old'),
      now: 1,
    });
    segment.propose({ op: 'release', holder: 'old' });
    return segment;
  }

  it('are paged once each, even if one millisecond made them all', async () => {
    const { root, open } = fileStore();
    const ids = ['a', 'b', 'c', 'd'];
    for (const runId of ids) oldRun(join(root, folderName('test')), runId, DONE);
    const paged = [];
    for (let row; ([row] = await open().list('test', { after: row, limit: 1 })).length > 0;)
      paged.push(row.runId);
    expect(paged.sort()).toEqual(ids);
  });

  it('are claimed when a process of format 1 posts to an unfinished one', async () => {
    const { root, open } = fileStore();
    const waiting = { ...DONE, status: 'IDLE_WITH_PENDING_REQUESTS' };
    const segment = oldRun(join(root, folderName('test')), 'r', waiting);
    const storage = open();
    for (let pass = 0; pass < 3; pass++) expect(await claim(storage, 'me')).toEqual([]);
    segment.propose({ op: 'post', position: 1, entry: 'answer' });
    expect(await claim(storage, 'me')).toEqual(['r']);
  });
});

import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import type { StoredFile } from '../../checkpoints/storage';
import {
  ALL,
  EPOCH,
  FINISHED,
  first,
  live,
  mark,
  newCell,
  OWNER,
  QUEUED,
  record,
  same,
} from './fixture';
import type { Fixture, Rules } from './fixture';
import { inRounds, winnerOf } from './rivals';

const LARGEST = 32_000_000;
/** Large enough that a store may write it in parts. */
const LARGE = 300_000;

const digestOf = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');
const fileOf = (bytes: Uint8Array): StoredFile => ({ digest: digestOf(bytes), bytes });
const newFile = (size = 100) => fileOf(randomBytes(size));

/** Which of the files the run has. Those must come back unchanged. */
async function found(f: Fixture, files: readonly StoredFile[], run = f.run): Promise<boolean[]> {
  const has = async ({ digest }: StoredFile) => {
    const parts = await f.other.readFile(run, digest);
    if (parts) assert.equal(digestOf(Buffer.concat(parts)), digest, 'A file has changed.');
    return parts !== undefined;
  };
  return Promise.all(files.map(has));
}

export const fileRules: Rules = {
  async 'create, enqueue and addFiles store any bytes, and only for their own run'(f) {
    const everyByte = Uint8Array.from({ length: 256 }, (_, at) => at);
    const files = [everyByte, everyByte.subarray(7, 99), Uint8Array.of(0), randomBytes(LARGE)].map(
      fileOf,
    );
    await f.create(f.key('created'), mark({ files }));
    await f.enqueue('enqueued', { ...QUEUED, files });
    await f.create(f.key('added'));
    await f.create(f.key('Added'), mark({ files: [] }));
    same(await f.store.addFiles(f.key('added'), files, ALL), 'stored');
    for (const id of ['created', 'enqueued', 'added'])
      same(await found(f, [...files, newFile()], f.key(id)), [true, true, true, true, false]);
    const elsewhere = { workflow: `${f.workflow} too`, runId: 'added' };
    for (const run of [f.key('Added'), f.key('missing'), elsewhere])
      same(await found(f, files, run), [false, false, false, false]);
    same(await f.other.read(f.key('created'), { limit: ALL }), [record(0)]);
  },

  async 'a file may have 32,000,000 bytes'(f) {
    const file = newFile(LARGEST);
    await f.create();
    same(await f.store.addFiles(f.run, [file], LARGEST), 'stored');
    same(await found(f, [file]), [true]);
    same(await f.store.delete(f.run, OWNER), true);
  },

  async 'changing the bytes that were given or read changes no stored file'(f) {
    const [given, added] = [newFile(), newFile()];
    await f.create(f.run, mark({ files: [given] }));
    await f.store.addFiles(f.run, [added], ALL);
    for (const { digest, bytes } of [given, added]) {
      bytes.fill(0);
      (await f.other.readFile(f.run, digest))?.forEach((part) => part.fill(0));
    }
    same(await found(f, [given, added]), [true, true]);
  },

  async 'a refused create or enqueue stores no file'(f) {
    const files = [newFile(), newFile(LARGE)];
    await f.create();
    same(await f.store.create(f.run, record(0), first({ files }), live(OWNER)), false);
    same(await f.store.enqueue(f.run, record(0), first({ files }), { priority: 0 }), record(0));
    await f.enqueue('late', { ...QUEUED, files }, { onlyIf: { name: newCell(), text: 'other' } });
    await f.create(f.key('late'));
    for (const run of [f.run, f.key('late')]) same(await found(f, files, run), [false, false]);
  },

  async 'addFiles stores nothing for a missing run, and needs no lease'(f) {
    const files = [newFile()];
    same(await f.store.addFiles(f.run, files, ALL), 'missing');
    same(await f.other.head(f.run), undefined);
    await f.create();
    same(await found(f, files), [false]);
    same(await f.other.addFiles(f.run, files, ALL), 'stored');
    same(await found(f, files), [true]);
    await f.append(record(1));
  },

  async 'addFiles stores all or none within maxBytes, and counts each digest once'(f) {
    const [opening, a, b, c] = [newFile(100), newFile(50), newFile(51), newFile(49)];
    await f.create(f.run, mark({ files: [opening] }));
    await f.create(f.key('other'), mark({ files: [b] }));
    same(await f.store.addFiles(f.run, [a, b], 200), 'full');
    same(await found(f, [a, b]), [false, false]);
    same(await f.other.addFiles(f.run, [opening, b], 200), 'stored');
    same(await f.store.addFiles(f.run, [a], 200), 'full');
    same(await f.store.addFiles(f.run, [b, c], 200), 'stored');
    same(await f.other.addFiles(f.run, [opening, b, c], 200), 'stored');
    same(await found(f, [opening, a, b, c]), [true, false, true, true]);
  },

  async 'truncate leaves the files'(f) {
    const files = [newFile(), newFile()];
    await f.create(f.run, mark({ files: files.slice(0, 1) }));
    await f.store.addFiles(f.run, files, ALL);
    await f.append(record(1, { snapshot: true }));
    await f.store.truncate(f.run, 1);
    same(await found(f, files), [true, true]);
  },

  async "delete and purge take a run's files, and leave another run's copies"(f) {
    const files = [newFile(), newFile()];
    for (const id of ['deleted', 'purged', 'kept']) {
      await f.leave(id, id === 'purged' ? FINISHED : mark(), mark({ files: files.slice(0, 1) }));
      await f.store.addFiles(f.key(id), files, ALL);
      same(await found(f, files, f.key(id)), [true, true]);
    }
    same(await f.store.delete(f.key('deleted'), OWNER), true);
    same(await f.store.purge(f.workflow, EPOCH, ALL), 1);
    for (const run of [f.key('deleted'), f.key('purged')]) {
      same(await found(f, files, run), [false, false]);
      await f.create(run);
      same(await found(f, files, run), [false, false]);
      same(await f.other.addFiles(run, [newFile(200)], 200), 'stored');
    }
    same(await found(f, files, f.key('kept')), [true, true]);
  },

  async 'of rival creates, only the winner leaves its files'(f) {
    for (const size of [100, LARGE]) {
      const run = f.key(`${size}`);
      const files = new Map<string, StoredFile>();
      const winner = await winnerOf(f, (storage, name) => {
        files.set(name, newFile(size));
        return storage.create(run, record(0), first({ files: [files.get(name)!] }), live(name));
      });
      const expected = [...files.keys()].map((name) => name === winner);
      same(await found(f, [...files.values()], run), expected);
    }
  },

  async 'rivals cannot pass maxBytes together, and a file that they all add counts once'(f) {
    for (const size of [100, LARGE]) {
      const [run, shared] = [f.key(`${size}`), newFile(size)];
      await f.create(run);
      const adds = [f.store, f.other, f.store, f.other].map((one) =>
        one.addFiles(run, [shared], size),
      );
      same(await Promise.all(adds), ['stored', 'stored', 'stored', 'stored']);
      const files = new Map<string, StoredFile>();
      const winner = await winnerOf(f, async (storage, name) => {
        files.set(name, newFile(size));
        return (await storage.addFiles(run, [files.get(name)!], 2 * size)) === 'stored';
      });
      const expected = [...files.keys()].map((name) => name === winner);
      same(await found(f, [...files.values()], run), expected);
    }
  },

  async 'a file that is added while its run is deleted does not reach the next run of that id'(f) {
    await f.create();
    await inRounds(async (round) => {
      const files = [newFile(round % 2 ? LARGE : 100)];
      const [outcome, isDeleted] = await Promise.all([
        f.store.addFiles(f.run, files, ALL),
        f.other.delete(f.run, OWNER),
      ]);
      same([outcome === 'full', isDeleted], [false, true]);
      await f.create();
      same(await found(f, files), [false]);
    });
  },
};

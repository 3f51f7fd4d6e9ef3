import assert from 'node:assert/strict';
import type { RunFilter } from '../../checkpoints/storage-lists';
import {
  EPOCH,
  FINISHED,
  listing,
  live,
  mark,
  OWNER,
  record,
  RESTING,
  same,
  tag,
  type Fixture,
  type Rules,
} from './fixture';

/** Expects the same runs from `count`, and from `list` in both directions, whole and page by page. */
async function expectFound(f: Fixture, filter: RunFilter, ids: readonly string[]): Promise<void> {
  same([filter, await f.other.count(f.workflow, filter)], [filter, ids.length]);
  for (const newestFirst of [false, true]) {
    const rows = await f.rows({ ...filter, newestFirst });
    const ordered = newestFirst ? [...ids].reverse() : ids;
    same([filter, rows.map(({ runId }) => runId)], [filter, ordered]);
    for (let at = 0; at <= rows.length; at++) {
      const page = await f.rows({ ...filter, newestFirst, after: rows[at - 1], limit: 1 });
      same([filter, page], [filter, rows.slice(at, at + 1)]);
    }
  }
}

const tags = (...names: string[]) => ({ tags: names.map(tag) });

export const listRules: Rules = {
  async 'a row has the times of the first and last records, and the last status'(f) {
    await f.create(f.run, mark({ listing: listing('a') }));
    const serial = (await f.rows())[0]?.serial;
    assert.ok(Number.isSafeInteger(serial), `The serial ${serial} is no safe integer.`);
    const lasting = { runId: 'run', createdAt: EPOCH, serial, listing: 'a' };
    const expectRow = async (status: string, updatedAt: number) =>
      same(await f.rows(), [{ ...lasting, status, hasPendingRequests: false, updatedAt }]);
    await expectRow('IN_PROGRESS', EPOCH);
    await f.append(record(1, { checkpoint: true }), mark({ at: EPOCH + 9 }));
    await expectRow('IN_PROGRESS', EPOCH + 9);
    // A clock may step back.
    await f.append(record(2), mark({ at: EPOCH + 5 }));
    await expectRow('IN_PROGRESS', EPOCH + 5);
    await f.append(record(3, { snapshot: true }), mark({ status: 'FAILED', at: EPOCH + 20 }));
    await f.store.truncate(f.run, 3);
    await f.store.post(f.run, 1, 'entry');
    await f.store.release(f.run, OWNER);
    await expectRow('FAILED', EPOCH + 20);
  },

  async 'runs are in order of creation, and as they came within one millisecond'(f) {
    await f.create(f.key('last'), mark({ at: EPOCH + 1 }));
    for (const id of ['c', 'a', 'd']) await f.create(f.key(id));
    await f.enqueue('b');
    await f.create(f.key('first'), mark({ at: EPOCH - 1 }));
    await f.append(record(1), mark({ at: EPOCH + 9 }), f.key('c'));
    await expectFound(f, {}, ['first', 'c', 'a', 'd', 'b', 'last']);
    same(await f.ids({ limit: 2 }), ['first', 'c']);
  },

  async 'a position stays good when its run is gone, and no later run gets it'(f) {
    for (const id of ['a', 'b', 'c']) await f.create(f.key(id));
    const [, b, c] = await f.rows();
    for (const id of ['b', 'c']) await f.store.delete(f.key(id), OWNER);
    await f.create(f.key('d'));
    same(await f.ids({ after: c }), ['d']);
    same(await f.ids({ after: b, newestFirst: true }), ['a']);
  },

  async 'status and pending requests are as the last record says, and filter before the limit'(f) {
    const asking = mark({ hasPendingRequests: true });
    await f.create(f.key('a'), asking);
    await f.leave('b', RESTING);
    await f.leave('c', mark(), asking);
    await f.leave('d', { ...RESTING, hasPendingRequests: true });
    await expectFound(f, { status: RESTING.status }, ['b', 'd']);
    await expectFound(f, { status: 'IN_PROGRESS' }, ['a', 'c']);
    await expectFound(f, { status: 'IDLE' }, []);
    await expectFound(f, { hasPendingRequests: true }, ['a', 'd']);
    await expectFound(f, { hasPendingRequests: true, status: 'IN_PROGRESS' }, ['a']);
    await expectFound(f, { hasPendingRequests: false, isUnlisted: false, tags: [] }, [
      'a',
      'b',
      'c',
      'd',
    ]);
    same(
      (await f.rows()).map((row) => row.hasPendingRequests),
      [true, false, false, true],
    );
  },

  async 'neither end of a span of time is included'(f) {
    for (const ms of [0, 1, 2, 3])
      await f.create(f.key(`${ms}`), mark({ at: EPOCH + ms, listing: listing('a') }));
    for (const rest of [{}, tags('a'), { status: 'IN_PROGRESS' } as const]) {
      await expectFound(f, { ...rest, createdAfter: EPOCH + 1 }, ['2', '3']);
      await expectFound(f, { ...rest, createdBefore: EPOCH + 1 }, ['0']);
      await expectFound(f, { ...rest, createdAfter: EPOCH, createdBefore: EPOCH + 3 }, ['1', '2']);
    }
    const [earliest, , , latest] = await f.rows();
    same(await f.ids({ createdAfter: EPOCH + 2, after: earliest }), ['3']);
    same(await f.ids({ createdBefore: EPOCH + 1, after: latest, newestFirst: true }), ['0']);
  },

  async 'a run must have every tag, and meet every other filter too'(f) {
    const having = (...names: string[]) => mark({ listing: listing(...names) });
    await f.create(f.key('x'), having('x'));
    await f.leave('xy', FINISHED, having('x', 'y'));
    await f.create(f.key('y'), having('y', 'X'));
    await f.leave('xyz', mark({ hasPendingRequests: true }), having('z', 'y', 'x'));
    await f.create(f.key('none'));
    await f.create({ workflow: `${f.workflow} too`, runId: 'elsewhere' }, having('x', 'y'));
    await expectFound(f, tags('x'), ['x', 'xy', 'xyz']);
    await expectFound(f, tags('y', 'x'), ['xy', 'xyz']);
    await expectFound(f, tags('x', 'y', 'z'), ['xyz']);
    await expectFound(f, tags('x', 'unknown'), []);
    await expectFound(f, { ...tags('y'), status: 'IN_PROGRESS' }, ['y', 'xyz']);
    await expectFound(f, { ...tags('x'), hasPendingRequests: true }, ['xyz']);
    await expectFound(f, { runId: 'xy' }, ['xy']);
    await expectFound(f, { runId: 'xy', ...tags('x', 'y'), status: 'IDLE' }, ['xy']);
    await expectFound(f, { runId: 'xy', ...tags('z') }, []);
    await expectFound(f, { runId: 'xy', status: 'FAILED' }, []);
    await expectFound(f, { runId: 'xy', createdAfter: EPOCH }, []);
    await expectFound(f, { runId: 'missing' }, []);
  },

  async 'a listing lasts until a mark replaces it'(f) {
    const texts = async () => (await f.rows()).map((row) => row.listing);
    await f.create(f.run, mark({ listing: listing('kept', 'dropped') }));
    await f.append(record(1), RESTING);
    same(await f.store.append(f.run, record(2), mark({ listing: listing() }), 'rival'), false);
    same(await texts(), ['kept,dropped']);
    await f.append(record(2), { ...RESTING, at: EPOCH + 9, listing: listing('kept', 'added') });
    same(await texts(), ['kept,added']);
    await expectFound(f, { ...tags('kept', 'added'), createdBefore: EPOCH + 1 }, ['run']);
    await expectFound(f, tags('dropped'), []);
    await f.append(record(3), { ...RESTING, listing: listing() });
    same(await texts(), ['']);
    await expectFound(f, tags('kept'), []);
    await expectFound(f, { isUnlisted: true }, []);
  },

  async 'a run that was created with no listing is unlisted until index gives it one'(f) {
    await f.create(f.key('listed'));
    same(await f.store.create(f.run, record(0), mark(), live(OWNER)), true);
    await f.append(record(1), RESTING);
    await f.append(record(2), { ...RESTING, listing: listing('a') });
    await expectFound(f, { isUnlisted: true }, ['run']);
    assert.equal((await f.rows())[1]?.listing, undefined);
    const index = { listing: listing('a'), requests: [] };
    for (const length of [2, 4]) same(await f.other.index(f.run, length, index), false);
    await expectFound(f, tags('a'), []);
    same(await f.store.index(f.run, 3, index), true);
    await f.append(record(3));
    await expectFound(f, { isUnlisted: true }, []);
    await expectFound(f, tags('a'), ['run']);
    same((await f.rows())[1]?.listing, 'a');
  },
};

import assert from 'node:assert/strict';
import type { RunMark } from '../../checkpoints/storage';
import {
  ALL,
  EPOCH,
  listing,
  live,
  mark,
  OWNER,
  record,
  same,
  tag,
  type Fixture,
  type Rules,
} from './fixture';

const asking = (asked: string[], rest: Partial<RunMark> = {}) =>
  mark({ hasPendingRequests: true, asked, ...rest });

const rowsOf = (f: Fixture) => f.other.requests(f.workflow, { limit: ALL });

export const requestRules: Rules = {
  async 'a request is listed from the record that opens it to the one that closes it'(f) {
    await f.create(f.run, asking(['a']));
    await f.create({ workflow: `${f.workflow} too`, runId: 'run' }, asking(['elsewhere']));
    await f.append(record(1), asking(['c', 'b'], { at: EPOCH + 5 }));
    await f.append(record(2), mark({ hasPendingRequests: true }));
    const rows = await rowsOf(f);
    const row = (requestId: string, createdAt: number) => ({ runId: 'run', requestId, createdAt });
    const expected = [row('a', EPOCH), row('c', EPOCH + 5), row('b', EPOCH + 5)];
    same(
      rows,
      expected.map((one, at) => ({ ...one, serial: rows[at]?.serial })),
    );
    assert.ok(rows.every(({ serial }) => Number.isSafeInteger(serial)));
    await f.append(record(3), mark({ hasPendingRequests: true, settled: ['c'] }));
    same(await rowsOf(f), [rows[0], rows[2]]);
    await f.append(record(4), mark({ settled: ['a', 'b'] }));
    same(await f.requestIds(), []);
  },

  async 'a record may close a request and open another of the same id'(f) {
    await f.create(f.run, asking(['a', 'b']));
    await f.append(record(1), asking(['a'], { settled: ['a'] }));
    same(await f.requestIds(), ['b', 'a']);
  },

  async 'a refused append opens and closes nothing, and each run has its own ids'(f) {
    for (const id of ['run', 'second']) await f.create(f.key(id), asking(['a']));
    const change = asking(['b'], { settled: ['a'] });
    same(await f.store.append(f.run, record(2), change, OWNER), false);
    same(await f.store.append(f.run, record(1), change, 'rival'), false);
    await f.append(record(1), change, f.key('second'));
    same(await f.requestIds(), ['a', 'b']);
  },

  async 'requests are in their own order of creation, across runs and pages'(f) {
    for (const id of ['run', 'second']) await f.create(f.key(id), mark({ listing: listing('a') }));
    await f.append(record(1), asking(['last'], { at: EPOCH + 1 }));
    await f.append(record(1), asking(['z', 'y']), f.key('second'));
    await f.append(record(2), asking(['x']));
    await f.append(record(2), asking(['w']), f.key('second'));
    const [ids, rows] = [['z', 'y', 'x', 'w', 'last'], await rowsOf(f)];
    for (const tags of [undefined, [tag('a')]]) {
      same(await f.requestIds({ tags }), ids);
      same(await f.requestIds({ tags, newestFirst: true, limit: 2 }), ['last', 'w']);
      for (const [at, after] of rows.entries()) {
        same(await f.requestIds({ tags, after, limit: 2 }), ids.slice(at + 1, at + 3));
        same(await f.requestIds({ tags, after, newestFirst: true }), ids.slice(0, at).reverse());
      }
    }
  },

  async 'a position stays good when its request is gone, and no later request gets it'(f) {
    await f.create(f.run, asking(['a', 'b']));
    const [, after] = await rowsOf(f);
    await f.append(record(1), mark({ settled: ['a', 'b'] }));
    await f.append(record(2), asking(['c']));
    same(await f.requestIds({ after }), ['c']);
  },

  async 'requests are found by the tags that their run has now, before the limit'(f) {
    await f.create(f.key('x'), asking(['of x'], { listing: listing('x') }));
    await f.create(f.run, asking(['old'], { listing: listing('x', 'y') }));
    const found = (...names: string[]) => f.requestIds({ tags: names.map(tag) });
    same(await found('x'), ['of x', 'old']);
    same(await f.requestIds({ tags: [tag('x'), tag('y')], limit: 1 }), ['old']);
    await f.append(record(1), asking(['new'], { listing: listing('y', 'z') }));
    same([await found('x'), await found('z', 'y')], [['of x'], ['old', 'new']]);
    await f.append(record(2), mark({ hasPendingRequests: true, settled: ['old'] }));
    same([await found('z'), await found('unknown')], [['new'], []]);
  },

  async 'index changes nothing of a run that has a listing'(f) {
    await f.create(f.run, asking(['a'], { listing: listing('x') }));
    const rows = await rowsOf(f);
    same(await f.store.index(f.run, 1, { listing: listing('y'), requests: [['a', EPOCH]] }), true);
    same([await rowsOf(f), await f.ids({ tags: [tag('x')] })], [rows, ['run']]);
  },

  async 'index replaces the requests of an unlisted run'(f) {
    await f.create(f.key('listed'), asking(['between'], { at: EPOCH + 2 }));
    same(await f.store.create(f.run, record(0), asking(['stale', 'b']), live(OWNER)), true);
    const requests = [
      ['b', EPOCH + 1],
      ['a', EPOCH + 1],
      ['c', EPOCH + 3],
    ] as const;
    same(await f.store.index(f.run, 1, { listing: listing('x'), requests }), true);
    same(await f.requestIds(), ['b', 'a', 'between', 'c']);
    await f.append(record(1), mark({ hasPendingRequests: true, settled: ['a'] }));
    same(await f.requestIds({ tags: [tag('x')] }), ['b', 'c']);
  },
};

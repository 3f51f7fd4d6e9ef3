import { Client } from 'pg';
import { until } from '../processes/child';
import { failureOf } from '../support/helpers';
import { sql } from './support/database';
import {
  databaseForEachTest,
  keyOf,
  lease,
  listed,
  markWith,
  recordAt,
} from './support/postgres-stores';

const database = databaseForEachTest();
const ids = Array.from({ length: 100 }, (_, n) => `${n}`);
const allWon = (count) => Array(count).fill(true);
let storage;
beforeEach(async () => {
  storage = database.store();
  await storage.head(keyOf('none'));
});

const create = (id, text?) => storage.create(keyOf(id), recordAt(0, text), markWith(), lease);
const append = (id, index, text?) =>
  storage.append(keyOf(id), recordAt(index, text), markWith(), 'me');

test('the creates, enqueues, appends and releases of one moment share a statement', async () => {
  await Promise.all(ids.slice(0, 50).map((id) => create(id)));
  const query = jest.spyOn(Client.prototype, 'query');
  const writes = [
    (id) => append(id, 1, id),
    (id) => storage.release(keyOf(id), 'me'),
    (id) => create(id, id),
    (id) => storage.enqueue(keyOf(id), recordAt(0, id), markWith(), { priority: 0 }),
  ];
  await Promise.all(ids.map((id) => writes[Math.floor(id / 25)](id)));
  expect(query).toHaveBeenCalledTimes(1);
  const own = 'SELECT FROM superstep_records JOIN superstep_runs ON id = run AND text = run_id';
  expect(await sql(database.url, own)).toHaveLength(75);
});

test('a batch has a bounded size, and a larger record goes alone', async () => {
  const query = jest.spyOn(Client.prototype, 'query');
  const sizes = [3e6, ...Array(10).fill(4e5)];
  expect(await Promise.all(sizes.map((size, n) => create(n, 'x'.repeat(size))))).toEqual(
    allWon(11),
  );
  const sent = query.mock.calls.map(([{ values }]) => Math.round(values.join().length / 1e5));
  expect(sent.sort()).toEqual([30, 8, 8, 8, 8, 8]);
});

test('a write that the database refuses fails no other', async () => {
  await sql(database.url, `ALTER TABLE superstep_records ADD CHECK (text <> 'refused')`);
  const bad = { 7: 'refused', 41: 'a\0b', 42: 'a\nb' };
  const results = await Promise.allSettled(ids.map((id) => create(id, bad[id])));
  expect(ids.filter((id) => results[id].value !== true)).toEqual(Object.keys(bad));
  expect(results[7].reason.message).toContain('violates check constraint');
  expect(await storage.count('test', {})).toBe(97);
});

test.each([
  ['COMMIT', false],
  ['ROLLBACK', true],
])('a run in an open transaction holds up only its own id, until the %s', async (end, wins) => {
  const transaction = await database.client();
  await transaction.query('BEGIN');
  // More than the pool has connections.
  const [taken, free] = [ids.filter((id) => id % 5 === 0), ids.filter((id) => id % 5 !== 0)];
  for (const id of taken)
    await storage.enqueue(keyOf(id), recordAt(0), markWith(), { priority: 0, transaction });
  const creates = ids.map((id) => create(id));
  expect(await Promise.all(free.map((id) => creates[id]))).toEqual(allWon(80));
  expect(await Promise.all(free.map((id) => append(id, 1)))).toEqual(allWon(80));
  await transaction.query(end);
  expect(await Promise.all(taken.map((id) => creates[id]))).toEqual(Array(20).fill(wins));
});

test("a locked row holds up neither other runs' appends nor their renewal", async () => {
  await Promise.all(ids.map((id) => create(id)));
  const locker = await database.client();
  await locker.query(`BEGIN; SELECT FROM superstep_runs WHERE run_id = '0' FOR UPDATE`);
  const [blocked, ...others] = ids.map((id) => append(id, 1));
  expect(await Promise.all(others)).toEqual(allWon(99));
  expect(await storage.renew('test', ids, { ...lease, ttlMs: 1e7 })).toEqual({
    lost: [],
    mail: [],
  });
  const renewed = `SELECT FROM superstep_runs WHERE expires_at > now() + interval '1 hour'`;
  expect(await sql(database.url, renewed)).toHaveLength(99);
  await locker.query('COMMIT');
  expect(await blocked).toBe(true);
});

test('a write whose row stays locked fails in the end, and says why', async () => {
  await create('0');
  await (await database.client()).query('BEGIN; SELECT FROM superstep_runs FOR UPDATE');
  storage = database.store(database.url, { timeoutMs: 1000 });
  expect((await failureOf(append('0', 1))).message).toContain('kept the run locked for 1000 ms');
});

test('two processes that create the same runs in opposite orders make each once', async () => {
  const rival = database.store();
  await rival.head(keyOf('none'));
  for (let round = 0; round < 5; round++) {
    const own = ids.map((id) => `${round}-${id}`);
    const results = await Promise.all([
      ...own.map((id) => create(id)),
      ...own.reverse().map((id) => rival.create(keyOf(id), recordAt(0), markWith(), lease)),
    ]);
    expect(results.filter(Boolean)).toHaveLength(100);
  }
});

test('ordinary appends and renewals write to no index of the runs', async () => {
  const pool = database.pool({ max: 1 });
  storage = database.store(pool);
  await storage.create(keyOf('r'), recordAt(0), markWith({ listing: listed('a') }), lease);
  for (let index = 1; index <= 20; index++) {
    const mark = markWith({ at: index, hasProgressed: true, listing: listed(`label-${index}`) });
    await storage.append(keyOf('r'), recordAt(index), mark, 'me');
    await storage.renew('test', ['r'], lease);
  }
  // A connection reports its counts when it ends.
  await Promise.all([storage.close(), pool.end()]);
  const counts = `SELECT n_tup_upd::int AS all, n_tup_hot_upd::int AS hot FROM pg_stat_user_tables
    WHERE relid = 'superstep_runs'::regclass`;
  await until(async () => (await sql(database.url, counts))[0].all === 40);
  expect(await sql(database.url, counts)).toEqual([{ all: 40, hot: 40 }]);
});

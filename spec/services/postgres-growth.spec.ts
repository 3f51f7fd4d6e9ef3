import { randomBytes } from 'node:crypto';
import {
  databaseForEachTest,
  keyOf,
  lease,
  listed,
  markWith,
  recordAt,
} from './support/postgres-stores';

const database = databaseForEachTest();
const RUNS = 30_000;
const TABLES = ['runs', 'records', 'tags', 'requests', 'request_tags'].map(
  (name) => `superstep_${name}`,
);
const [ALL, RARE] = listed('all', 'rare').tags;

/** Of 30,000 runs, the first 80% are finished, 10% are due later, and 10% are queued, most in lines. A few fail, ask or are rare. */
const LOAD = `
  INSERT INTO superstep_runs (workflow, run_id, status, asking, due, due_at, wakes_at, expires_at,
    created_at, updated_at, listing, line)
  SELECT 'test', n, CASE WHEN is_due THEN 'QUEUED' WHEN n % 500 = 1 THEN 'FAILED' ELSE 'IDLE' END,
    n % 500 = 2, is_due, later, later, now(), n, n, '',
    CASE WHEN n BETWEEN 27001 AND 29000 THEN 'line-' || n % 3 END
  FROM generate_series(1, ${RUNS}) n, LATERAL (SELECT n > ${RUNS * 0.8} AS is_due,
    CASE WHEN n BETWEEN ${RUNS * 0.8 + 1} AND ${RUNS * 0.9} THEN 9e12::bigint END AS later) more;
  INSERT INTO superstep_records SELECT id, 0, true, true, 'text' FROM superstep_runs ON CONFLICT DO NOTHING;
  INSERT INTO superstep_tags SELECT id, created_at, workflow, '${ALL}' FROM superstep_runs
    UNION ALL SELECT id, created_at, workflow, '${RARE}' FROM superstep_runs WHERE created_at % 500 = 3;
  INSERT INTO superstep_requests (run, created_at, workflow, request_id)
    SELECT id, created_at, workflow, '"q"' FROM superstep_runs;
  INSERT INTO superstep_request_tags
    SELECT r.id, r.created_at, r.workflow, tag FROM superstep_requests r JOIN superstep_tags t ON t.id = run`;

const page = (filter) => (storage) => storage.list('test', { limit: 10, ...filter });
const claim = (takeovers, line?) => (storage) =>
  storage.claim('test', lease, { now: 1e6, limit: 10, takeovers, line });

const OPERATIONS = {
  'a page': page({ newestFirst: true }),
  'a late page': page({ after: { createdAt: 20_000, serial: 0 }, createdAfter: 5, status: 'IDLE' }),
  'a page by id': page({ runId: '20000', tags: [ALL], status: 'IDLE' }),
  'a page by a rare tag': page({ tags: [RARE] }),
  'a page by two tags': page({ tags: [ALL, RARE], newestFirst: true }),
  'a page by a rare tag and a common status': page({ tags: [RARE], status: 'IDLE' }),
  'a page by a common tag and a rare status': page({ tags: [ALL], status: 'FAILED' }),
  'a page by a common tag and a late status': page({ tags: [ALL], status: 'QUEUED' }),
  'a page by a common tag and requests': page({ tags: [ALL], hasPendingRequests: true }),
  'the unlisted runs': page({ isUnlisted: true }),
  'a count of runs that ask': (storage) => storage.count('test', { hasPendingRequests: true }),
  'a page of requests': (storage) => storage.requests('test', { limit: 10 }),
  'requests by two tags': (storage) => storage.requests('test', { limit: 10, tags: [ALL, RARE] }),
  'a poll': (storage) =>
    storage.poll({
      now: 1e6,
      workflows: [{ workflow: 'test', holder: 'me' }],
      runs: [keyOf(20_000)],
    }),
  'a claim': claim([0, 1]),
  'a claim of a line': claim([0, 1], 'line-2'),
  'a claim of suspects': claim([2, 2]),
  'a purge': (storage) => storage.purge('test', 0, 10).then(() => storage.purge('test', 1e6, 2)),
  "a run's life": async (storage) => {
    const run = keyOf('new');
    await storage.create(run, recordAt(0), markWith({ listing: listed('a'), asked: ['q'] }), lease);
    await storage.append(
      run,
      recordAt(1),
      markWith({ listing: listed('b'), settled: ['q'] }),
      'me',
    );
    await storage.post(run, 1, 'text');
    await storage.release(run, 'me');
    await storage.acquire(run, lease, false);
    await storage.renew('test', ['new'], lease);
    await storage.read(run, { only: 'snapshot', newestFirst: true, limit: 1 });
    await storage.head(run);
    await storage.delete(run, 'me');
  },
};

const READ_SO_FAR = `SELECT sum(pg_stat_get_xact_tuples_returned(oid))::int AS count FROM pg_class
  WHERE relnamespace = current_schema()::regnamespace`;

test.each([
  ['statistics of tables that were nearly empty', 'before'],
  ['no statistics', 'never'],
  ['fresh statistics', 'after'],
])('no operation reads more than a few hundred rows, with %s', async (_, analysed) => {
  const client = await database.client();
  // One connection, which keeps the plans that it made early. A transaction keeps its counts apart.
  const query = (text, values) =>
    client.query(text.replace(/^SET TRANSACTION [^;]*/, 'SELECT'), values);
  const only = { query, release() {}, on() {}, off() {} };
  await database
    .store()
    .create(keyOf('first'), recordAt(0), markWith({ due: false, listing: listed('x') }), lease);
  const storage = database.store({ options: { max: 1 }, connect: async () => only, on() {} });
  for (const table of TABLES)
    await client.query(`ALTER TABLE ${table} SET (autovacuum_enabled = off)`);
  if (analysed === 'before') await client.query(`ANALYZE ${TABLES.join()}`);
  for (const operation of Object.values(OPERATIONS)) await operation(storage);
  await client.query(LOAD);
  if (analysed === 'after') await client.query(`ANALYZE ${TABLES.join()}`);

  const costly = {};
  for (const [name, operation] of Object.entries(OPERATIONS)) {
    await client.query('BEGIN');
    const readSoFar = async () => (await client.query(READ_SO_FAR)).rows[0].count;
    const before = await readSoFar();
    await operation(storage);
    const read = (await readSoFar()) - before;
    if (read > 500) costly[name] = read;
    if (name === 'a page') expect(read).toBeGreaterThanOrEqual(10);
    await client.query('ROLLBACK');
  }
  expect(costly).toEqual({});
});

test('searches that span many stretches of their indexes miss no run, and repeat none', async () => {
  const storage = database.store();
  await storage.swap([]);
  await (await database.client()).query(LOAD);
  const filter = { status: 'IDLE', tags: [ALL], createdAfter: 100 };
  const all = Array.from({ length: RUNS * 0.8 }, (_, at) => at + 1);
  const idle = all.filter((n) => n > 100 && n % 500 !== 1);
  const found = async (query) =>
    (await storage.list('test', { ...query, limit: RUNS })).map(({ runId }) => Number(runId));
  expect(await storage.count('test', filter)).toBe(idle.length);
  expect((await found(filter)).join()).toBe(idle.join());
  const rare = { ...filter, tags: [ALL, RARE], newestFirst: true };
  expect(await found(rare)).toEqual(idle.filter((n) => n % 500 === 3).reverse());
});

test('a long inbox keeps the run small, and leaves nothing once it is read', async () => {
  const [storage, client, run] = [database.store(), await database.client(), keyOf('busy')];
  const texts = Array.from({ length: 300 }, () => randomBytes(600).toString('base64'));
  const one = async (text) => Number(Object.values((await client.query(text)).rows[0])[0]);
  const others = ['a', 'b'].map(keyOf);
  for (const key of [run, ...others]) await storage.create(key, recordAt(0), markWith(), lease);
  for (const [at, text] of texts.entries()) await storage.post(run, at + 1, text);
  expect(await one('SELECT max(pg_column_size(inbox)) FROM superstep_runs')).toBeLessThan(1500);
  expect((await storage.head(run)).inbox).toEqual(texts);

  const append = (key, index, inboxRead = 0) =>
    storage.append(key, recordAt(index), markWith({ inboxRead }), lease.holder);
  await append(run, 1, 100);
  expect(await one('SELECT count(*) FROM superstep_inbox')).toBe(200);
  await Promise.all([append(run, 2, 299), ...others.map((key) => append(key, 1))]);
  expect(await one('SELECT count(*) FROM superstep_inbox')).toBe(1);
  await storage.release(run, lease.holder);
  const [claimed] = await storage.claim('test', lease, { now: 0, limit: 1, takeovers: [0, 9] });
  expect(claimed.head).toEqual({ length: 3, posted: 300, inbox: texts.slice(-1) });
});

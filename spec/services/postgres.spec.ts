import { Client, Pool } from 'pg';
import { PostgresCheckpointStorage } from 'superstep/postgres';
import { storageConformance } from 'superstep/testing';
import { testHostileIds } from '../integrations/hostile-ids';
import { chain, failureOf, node, output, thrownBy } from '../support/helpers';
import { newDatabase, sql } from './support/database';

describe.each([
  ['by default', ''],
  ['with serializable transactions', '-c default_transaction_isolation=serializable'],
])('conformance %s', (_, settings) => {
  let url;
  beforeAll(async () => {
    url = await newDatabase(settings);
  });
  const open = () => new PostgresCheckpointStorage(url);
  const close = (storage) => storage.close();
  for (const { name, run } of storageConformance({ open, close })) test(name, run);
  testHostileIds(open);
});

describe('the store', () => {
  let url, cleanUps;
  beforeEach(async () => {
    [url, cleanUps] = [await newDatabase(), []];
  });
  afterEach(async () => {
    jest.restoreAllMocks();
    for (const cleanUp of cleanUps) await cleanUp();
  });
  function open(poolOrUrl = url) {
    const storage = new PostgresCheckpointStorage(poolOrUrl);
    cleanUps.push(() => storage.close());
    return storage;
  }
  const workflowOn = (storage) => chain([output()]).withCheckpointing(storage).build();
  const run = { workflow: 'test', runId: 'run' };
  const mark = { status: 'IN_PROGRESS', hasPendingRequests: false, due: true, inboxRead: 0, at: 1 };
  const record = (index) => ({ index, text: 'text', checkpoint: true, snapshot: index === 0 });

  test('keeps NUL, half an emoji, a whole one and an escape, as values and keys', async () => {
    const texts = ['a\0b', '\ud83d', '\ude00', '😀', '\\ud800', '\\u0000'];
    const value = Object.fromEntries(texts.map((text) => [text, text]));
    const keep = node('keep', (message, ctx) => {
      for (const text of texts) ctx.state.set(text, text);
      ctx.yieldOutput(message);
    });
    await chain([keep]).withCheckpointing(open()).build().run(value, { runId: '😀\\ud800' });

    const workflow = chain([keep]).withCheckpointing(open()).build();
    const [{ runId }] = await workflow.runs.list();
    expect(runId).toBe('😀\\ud800');
    const [loaded] = (await workflow.runs.get(runId)).getOutputs();
    expect(Object.entries(loaded)).toEqual(Object.entries(value));
    const [last] = await workflow.checkpoints.list(runId, { newestFirst: true, limit: 1 });
    expect((await workflow.checkpoints.get(last.checkpointId)).state).toEqual(value);
  });

  test('appends in one round trip', async () => {
    const storage = open();
    await storage.create(run, record(0), mark, { holder: 'me', ttlMs: 1000 });
    const query = jest.spyOn(Client.prototype, 'query');
    expect(await storage.append(run, record(1), mark, 'me')).toBe(true);
    expect(query).toHaveBeenCalledTimes(1);
  });

  test("times leases by the database's clock", async () => {
    const storage = open();
    const now = jest.spyOn(Date, 'now').mockReturnValue(0);
    await storage.create(run, record(0), mark, { holder: 'me', ttlMs: 3_600_000 });
    now.mockReturnValue(9e12);
    expect(await storage.acquire(run, { holder: 'rival', ttlMs: 1 }, false)).toBe(false);
    expect(await storage.list('test', { abandoned: true, limit: 1 })).toEqual([]);
  });

  test('finds a page through an index, without a scan or a sort', async () => {
    const storage = open();
    await storage.head(run);
    await sql(
      url,
      `INSERT INTO superstep_runs (workflow, run_id, status, due, asking, expires_at, created_at, updated_at)
       SELECT 'test', n, CASE WHEN n % 50 = 0 THEN 'FAILED' ELSE 'IDLE' END, n % 50 = 1, n % 50 = 2,
         now(), 0, 0
       FROM generate_series(1, 10000) n;
       INSERT INTO superstep_records
       SELECT 1, n, n % 50 = 0, n % 100 = 0, 'text' FROM generate_series(0, 10000) n;
       ANALYZE superstep_runs, superstep_records`,
    );
    const query = jest.spyOn(Client.prototype, 'query');
    const page = { newestFirst: true, limit: 5 };
    const read = (only) => storage.read({ workflow: 'test', runId: '1' }, { only, ...page });
    const list = (filter) => storage.list('test', { cursor: '8', ...filter, ...page });
    for (const [index, find] of [
      ['superstep_records_pkey', () => read(undefined)],
      ['superstep_checkpoints', () => read('checkpoint')],
      ['superstep_snapshots', () => read('snapshot')],
      ['superstep_runs_workflow_run_id_key', () => list({})],
      ['superstep_runs_by_status', () => list({ status: 'FAILED' })],
      ['superstep_runs_asking', () => list({ hasPendingRequests: true })],
      ['superstep_runs_with_work', () => list({ abandoned: true })],
    ]) {
      expect(await find()).toHaveLength(5);
      const [text, values] = query.mock.lastCall;
      const plan = JSON.stringify(await sql(url, `EXPLAIN ${text}`, values));
      expect(plan).toContain(`Backward using ${index}`);
      expect(plan).not.toMatch(/Seq Scan|Sort/);
    }
  });

  test('sets up once when many stores start at once', async () => {
    await Promise.all(Array.from({ length: 12 }, () => workflowOn(open()).run('a')));
    expect(await sql(url, 'SELECT version FROM superstep_schema')).toEqual([{ version: 1 }]);
  });

  test('refuses tables of a newer version by name', async () => {
    await workflowOn(open()).run('a');
    await sql(url, 'INSERT INTO superstep_schema VALUES (99)');
    const failure = await failureOf(workflowOn(open()).run('a'));
    expect(failure.code).toBe('CHECKPOINT_CORRUPT');
    expect(failure.message).toMatch(/have version 99.*up to version 1\. Upgrade/);
  });

  test('leaves a pool that it was given open', async () => {
    const pool = new Pool({ connectionString: url, max: 1 });
    cleanUps.push(() => pool.end());
    const storage = open(pool);
    await workflowOn(storage).run('a');
    await storage.close();
    expect((await pool.query('SELECT 1 AS one')).rows).toEqual([{ one: 1 }]);
    expect((await failureOf(workflowOn(storage).run('a'))).message).toContain('was closed');
  });

  test('ends its own pool, after the queries under way', async () => {
    const end = jest.spyOn(Pool.prototype, 'end');
    const storage = open();
    await storage.head(run);
    const heads = Promise.all(Array.from({ length: 40 }, () => storage.head(run)));
    await Promise.all([storage.close(), storage.close()]);
    expect(await heads).toHaveLength(40);
    expect(end).toHaveBeenCalledTimes(1);
  });

  test('refuses bad arguments', () => {
    const bad = [
      [''],
      [undefined],
      [{}],
      [new Client(url)],
      [url, { timeoutMs: 0 }],
      [url, { x: 1 }],
      ...['', 'a\0', 'é'.repeat(32), null, 1].map((schema) => [url, { schema }]),
    ];
    for (const values of bad) {
      expect(thrownBy(() => new PostgresCheckpointStorage(...values)).code).toBe('INVALID_OPTION');
    }
  });
});

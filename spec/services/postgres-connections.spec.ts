import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'pg';
import { until } from '../processes/child';
import { chain, output } from '../support/helpers';
import { newDatabase, schemaOf, sql, terminateConnections } from './support/database';
import { pgBouncerFor } from './support/pgbouncer';
import { databaseForEachTest, keyOf, lease, markWith, recordAt } from './support/postgres-stores';

const database = databaseForEachTest();

const connections = (where = 'true', url = database.url) =>
  sql(
    url,
    `SELECT pid FROM pg_stat_activity WHERE application_name = current_setting('application_name')
     AND pid <> pg_backend_pid() AND ${where}`,
  );
const listening = (url?) => connections(`query LIKE 'LISTEN%' AND state = 'idle'`, url);
const enqueue = (storage, workflow, transaction?) =>
  storage.enqueue({ workflow, runId: 'r' }, recordAt(0), markWith(), { priority: 0, transaction });

describe("with the application's pool", () => {
  test('all goes on while the application has every connection', async () => {
    const { hostname: host, port, username: user, password, pathname } = new URL(database.url);
    const login = { host, port, user, password: decodeURIComponent(password) };
    const pool = database.pool({
      ...{ ...login, connectionString: undefined, database: pathname.slice(1) },
      ...{ max: 1, connectionTimeoutMillis: 5000 },
    });
    const schema = await schemaOf(database.url);
    pool.on('connect', (client) => void client.query(`SET search_path = ${schema}`));
    const taken = await pool.connect();
    database.afterwards(() => taken.release());

    const storage = database.store(pool);
    expect(await storage.create(keyOf('r'), recordAt(0), markWith(), lease)).toBe(true);
    expect(await storage.renew('test', ['r'], lease)).toEqual({ lost: [], mail: [] });
    expect((await storage.swap([{ name: 'a', expected: '', text: 'b' }])).texts).toEqual(['b']);
    expect(await sql(database.url, 'SELECT run_id FROM superstep_runs')).toEqual([{ run_id: 'r' }]);
    expect(pool.waitingCount).toBe(0);
  });

  test('a renewal does not wait behind queries that hang', async () => {
    const storage = database.store(database.pool({ max: 1 }));
    await storage.create(keyOf('r'), recordAt(0), markWith(), lease);
    const locker = await database.client();
    await locker.query('BEGIN; LOCK superstep_records');
    const reads = Array.from({ length: 5 }, () => storage.read(keyOf('r'), { limit: 1 }));
    expect(await storage.renew('test', ['r'], lease)).toEqual({ lost: [], mail: [] });
    await locker.query('COMMIT');
    expect((await Promise.all(reads)).flat()).toHaveLength(5);
  });

  test.each(['close', 'pool.end'])('stores share their connections, until %s', async (how) => {
    const pool = database.pool({ max: 1 });
    const stores = Array.from({ length: 12 }, () => database.store(pool));
    for (const storage of stores) {
      storage.listen(() => {});
      await storage.swap([]);
    }
    await until(async () => (await listening())[0]);
    expect((await connections()).length).toBeLessThanOrEqual(4);
    expect([pool.totalCount, pool.idleCount]).toEqual([1, 1]);
    await (how === 'close' ? Promise.all(stores.map((one) => one.close())) : pool.end());
    await until(async () => (await listening()).length === 0);
    await until(async () => (await connections()).length <= pool.totalCount);
  });
});

describe('listen', () => {
  async function hear(url = database.url) {
    const heard = [];
    const stop = database.store(url).listen((workflow) => heard.push(workflow));
    await until(async () => (await listening(url))[0]);
    /** Notifications come in order of commit, so all that went before this one has come too. */
    const soFar = async () => {
      await enqueue(database.store(url), `end ${heard.length} ${Math.random()}`);
      await until(() => heard.at(-1)?.startsWith('end'));
      return heard.splice(0).slice(0, -1);
    };
    return { soFar, stop };
  }

  test('hears of enqueues and of posts to free runs, in its own schema only', async () => {
    const [{ soFar }, storage] = [await hear(), database.store()];
    await enqueue(database.store(await newDatabase()), 'elsewhere');
    await storage.create(keyOf('r'), recordAt(0), markWith(), lease);
    await storage.post(keyOf('r'), 1, 'to its holder');
    await storage.append(keyOf('r'), recordAt(1), markWith({ releases: true }), 'me');
    expect(await soFar()).toEqual([]);
    await enqueue(storage, `it's 😀`);
    await storage.post(keyOf('r'), 2, 'to nobody');
    expect(await soFar()).toEqual([`it's 😀`, 'test']);
  });

  test('hears of a transaction when it commits', async () => {
    const [{ soFar }, transaction] = [await hear(), await database.client()];
    await transaction.query('BEGIN');
    await enqueue(database.store(), 'ordered', transaction);
    expect(await soFar()).toEqual([]);
    await transaction.query('COMMIT');
    expect(await soFar()).toEqual(['ordered']);
  });

  test('connects again after its connection ends, until it is stopped', async () => {
    const { soFar, stop } = await hear();
    const [{ pid }] = await listening();
    await terminateConnections(database.url);
    await until(async () => (await listening()).some((one) => one.pid !== pid));
    await enqueue(database.store(), 'again');
    expect(await soFar()).toEqual(['again']);
    stop();
    await until(async () => (await listening()).length === 0);
  });

  test("leaves no LISTEN on a pooler's connection, and still hears its own process", async () => {
    const pooler = await pgBouncerFor(database.url, 'default_pool_size = 1');
    database.afterwards(pooler.stop);
    const [query, end] = ['query', 'end'].map((name) => jest.spyOn(Client.prototype, name));
    const storage = database.store(pooler.url, { schema: await schemaOf(database.url) });
    const heard = [];
    end.mockClear();
    storage.listen((workflow) => heard.push(workflow));
    await until(() => end.mock.calls.length > 0);
    expect(query).toHaveBeenCalledWith(expect.stringContaining('pg_backend_pid'));
    await enqueue(storage, 'own');
    expect(heard).toEqual(['own']);
    expect(await sql(pooler.url, 'SELECT pg_listening_channels()')).toEqual([]);
  });
});

test('an idle worker of many workflows makes one query for each poll', async () => {
  const storage = database.store();
  const workers = Array.from({ length: 30 }, (_, n) =>
    chain([output()], { name: `flow ${n}` })
      .withCheckpointing(storage, { keepFinishedMs: 1000 })
      .build()
      .runs.work({ everyMs: 50 }),
  );
  database.afterwards(() => Promise.all(workers.map((worker) => worker.stop())));
  const poll = jest.spyOn(storage, 'poll');
  await until(async () => poll.mock.calls.length > 32 && (await listening())[0]);
  await sleep(0);
  poll.mockClear();
  const query = jest.spyOn(Client.prototype, 'query');
  await until(() => poll.mock.calls.length >= 10);
  expect(query.mock.calls.length).toBeLessThanOrEqual(poll.mock.calls.length + 1);
  expect(poll.mock.calls.filter(([{ workflows }]) => workflows.length !== 30)).toEqual([]);
});

test('a run goes on when the application drops the prepared statements of its pool', async () => {
  const pool = database.pool({ max: 1 });
  const workflow = chain([output()]).withCheckpointing(database.store(pool)).build();
  await workflow.run('before');
  expect((await pool.query('SELECT FROM pg_prepared_statements')).rowCount).toBeGreaterThan(0);
  await pool.query('DISCARD ALL');
  expect((await workflow.run('after')).getOutputs()).toEqual(['after']);
});

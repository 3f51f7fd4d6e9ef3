import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { Client } from 'pg';
import { executor, WorkflowBuilder } from 'superstep';
import { accountOf } from '../../lib/integrations/tenant-db/account';
import { until } from '../processes/child';
import { compileInto, startNode } from '../samples/processes';
import { failureOf, tempFolder } from '../support/helpers';
import { accountsDatabase } from './support/accounts';
import { sql } from './support/database';
import { PostgresServer } from './support/postgres-server';
import { relayTo } from './support/relay';

const { server, admin, url, provision, open } = accountsDatabase();
const asSuperuser = (text, values = undefined) => sql(url, text, values);
const superuser = {
  adminUser: decodeURIComponent(new URL(url).username),
  adminPassword: decodeURIComponent(new URL(url).password),
};
const folder = process.env.SUPERSTEP_POSTGRES_FOLDER;

const DENIED = '42501';
const sqlStateOf = async (call) => (await failureOf(call)).cause.code;
const times = (length, make) => Promise.all(Array.from({ length }, (_, index) => make(index)));
const tables = { notes: { id: { type: 'identity', primaryKey: true }, text: 'text' } };
const textsOf = async (db) => (await db.select('notes', { orderBy: 'id' })).map((row) => row.text);

async function newAccount(options = {}, dbOptions = {}) {
  const code = randomUUID();
  return { code, ...(await provision(code, { tables, ...options })), db: open(code, dbOptions) };
}

describe('reading and writing', () => {
  it('inserts, selects, updates and deletes', async () => {
    const { db } = await newAccount();
    expect(await db.insert('notes', { text: 'b' })).toEqual({ id: '1', text: 'b' });
    expect(await db.insert('notes', [{ text: 'a' }, { id: 9, text: 'b' }, {}])).toEqual([
      { id: '2', text: 'a' },
      { id: '9', text: 'b' },
      { id: '3', text: null },
    ]);
    const newest = { where: { text: 'b' }, columns: ['id'], orderBy: { id: 'desc' }, limit: 1 };
    expect(await db.select('notes', newest)).toEqual([{ id: '9' }]);
    expect(await db.update('notes', { text: 'c', id: undefined }, { where: { text: null } })).toBe(
      1,
    );
    expect(await db.update('notes', { text: null }, { where: { text: 'b', id: 1 } })).toBe(1);
    expect(await db.delete('notes', { where: { text: 'a' } })).toBe(1);
    expect(await db.delete('notes', { where: { text: 'a' } })).toBe(0);
    expect(await textsOf(db)).toEqual([null, 'c', 'b']);
    expect(await db.query('SELECT id FROM notes WHERE text = $1', ['c'])).toEqual([{ id: '3' }]);
    expect(await db.insert('notes', [{}, { text: undefined }])).toHaveLength(2);
  });

  it('gives back a value of every declared type', async () => {
    const row = {
      identity: '7',
      text: 'é😀',
      boolean: false,
      integer: -1,
      bigint: '9007199254740993',
      numeric: '0.10',
      'double precision': 0.1,
      timestamptz: new Date(1_700_000_000_123),
      date: new Date('2024-02-29'),
      uuid: randomUUID(),
      jsonb: { list: [1] },
      bytea: Buffer.from([0, 255]),
    };
    const all = Object.fromEntries(Object.keys(row).map((type) => [type, type]));
    const { db } = await newAccount({ tables: { all } });
    await db.insert('all', row);
    expect(await db.select('all', { where: row })).toEqual([row]);
  });

  it('sends lists and strings as JSON to a JSON column, and lists as arrays to an array', async () => {
    const { db } = await newAccount({ migrations: ['CREATE TABLE t (data jsonb, tags text[])'] });
    for (const data of [[], [1, { a: 'b' }], 'plain', '12', 12, false, null]) {
      const row = { data, tags: ['a', 'b,c'] };
      await db.insert('t', row);
      expect(await db.select('t', { where: row })).toEqual([row]);
    }
  });

  it('stores all the rows of an insert or none, and keeps the connection', async () => {
    const { db, code } = await newAccount();
    const backend = await db.query('SELECT pg_backend_pid()');
    const error = await failureOf(db.insert('notes', [{ id: 1 }, { id: 1 }]));
    expect(error).toMatchObject({ code: 'TENANT_DB_FAILED', cause: { code: '23505' } });
    expect(error.message).toContain(`The insert on "notes" failed for account "${code}"`);
    expect(await db.select('notes')).toEqual([]);
    expect(await db.query('SELECT pg_backend_pid()')).toEqual(backend);
  });

  it('takes as many values as the protocol does', async () => {
    const { db } = await newAccount();
    expect(await db.insert('notes', Array(65_535).fill({ text: 'a' }))).toHaveLength(65_535);
  });

  it.each([
    `x"; DROP TABLE notes; --`,
    `x'); DROP TABLE notes; --`,
    'public.notes',
    'pg_class',
    '$1 $$ %I \\ *',
    '__proto__',
    'é'.repeat(31),
  ])('keeps %j as text: as an account, a table, a column and a value', async (name) => {
    const declared = { ...tables, [name]: { [name]: { type: 'text', primaryKey: true } } };
    await times(2, () => provision(name, { tables: declared }));
    const db = open(name);
    await db.insert(name, { [name]: 'old' });
    expect(await db.update(name, { [name]: name }, { where: { [name]: 'old' } })).toBe(1);
    const rows = await db.select(name, { where: { [name]: name }, columns: [name], orderBy: name });
    expect(rows.map(Object.entries)).toEqual([[[name, name]]]);
    expect(await db.delete(name, { where: { [name]: name } })).toBe(1);
    expect(await db.select('notes')).toEqual([]);
  });
});

describe('isolation', () => {
  it('keeps concurrent runs to their own rows, whatever their raw SQL tries', async () => {
    const accounts = await times(2, () => newAccount());
    const escapesTo = ({ login, schema }) => [
      `SET ROLE ${login}`,
      `SET ROLE ${admin.adminUser}`,
      `SELECT set_config('role', '${login}', false)`,
      `SELECT set_config('session_authorization', '${login}', false)`,
      `SET SESSION AUTHORIZATION ${login}`,
      `RESET ROLE; SELECT * FROM ${schema}.notes`,
      `INSERT INTO ${schema}.notes (text) VALUES ('planted')`,
      `UPDATE ${schema}.notes SET text = 'changed'`,
      `DELETE FROM ${schema}.notes`,
      `GRANT ${login} TO CURRENT_USER`,
      `ALTER ROLE ${login} PASSWORD 'known'`,
      'ALTER TABLE notes DISABLE ROW LEVEL SECURITY',
      'CREATE TABLE extra ()',
      'SELECT * FROM superstep_migrations',
    ];
    const work = executor('work', { input: Number }, async (index, ctx) => {
      const [own, other] = [accounts[index], accounts[1 - index]];
      const db = open(own.code);
      await db.insert('notes', { text: own.code });
      const refusals = new Set();
      for (const text of escapesTo(other)) refusals.add(await sqlStateOf(db.query(text)));
      await db.query(`SET search_path = ${other.schema}`);
      const seen = new Set((await db.query('SELECT text FROM notes')).map((row) => row.text));
      ctx.yieldOutput({ refusals: [...refusals], seen: [...seen] });
    });
    const workflow = new WorkflowBuilder({ startExecutor: work }).build();
    const runs = await times(40, (index) => workflow.run(index % 2));
    for (const [index, run] of runs.entries()) {
      expect(run.getOutputs()).toEqual([{ refusals: [DENIED], seen: [accounts[index % 2].code] }]);
    }
    for (const { db, code } of accounts) expect(await textsOf(db)).toEqual(Array(20).fill(code));
  });

  it.each([
    ['an admin', admin],
    ['a superuser', superuser],
  ])('holds against mistaken grants and policies, when %s provisioned', async (_, login) => {
    const migrations = [
      `CREATE VIEW latest AS SELECT * FROM notes;
       CREATE TABLE events (day integer) PARTITION BY LIST (day);
       CREATE TABLE monday PARTITION OF events FOR VALUES IN (1)`,
    ];
    const [owner, other] = await times(2, () => newAccount({ ...login, migrations }));
    await owner.db.insert('notes', { text: 'private' });
    await owner.db.insert('events', { day: 1 });
    await asSuperuser(`
      GRANT USAGE ON SCHEMA ${owner.schema} TO PUBLIC;
      GRANT ALL ON ALL TABLES IN SCHEMA ${owner.schema} TO PUBLIC;
      CREATE POLICY everybody ON ${owner.schema}.notes USING (true);
      GRANT ${owner.login} TO ${other.login}`);
    for (const role of ['NONE', owner.login]) {
      const attempt = (text) =>
        other.db.query(`SET ROLE ${role}; SET search_path = ${owner.schema}; ${text}`);
      for (const table of ['notes', 'latest', 'events', 'monday']) {
        expect(await attempt(`SELECT * FROM ${table}`)).toEqual([]);
      }
      await attempt(`UPDATE notes SET text = 'changed'; DELETE FROM notes`);
      expect(await sqlStateOf(attempt(`INSERT INTO notes VALUES (5, 'planted')`))).toBe(DENIED);
      expect(await sqlStateOf(attempt('SET row_security = off; TABLE notes'))).toBe(DENIED);
    }
    expect(await owner.db.select('latest')).toEqual([{ id: '1', text: 'private' }]);
    expect(await owner.db.select('events')).toEqual([{ day: 1 }]);
  });

  it('hides the rows from the admin who owns the tables', async () => {
    const { db, schema } = await newAccount();
    await db.insert('notes', { text: 'private' });
    expect(await sql(adminUrl(), `SELECT * FROM ${schema}.notes`)).toEqual([]);
  });

  it('separates codes that differ only in case, in Unicode form, or after 63 bytes', async () => {
    const codes = ['acme', 'ACME', '\u00e9', 'e\u0301', `${'x'.repeat(70)}a`, `${'x'.repeat(70)}b`];
    const names = await Promise.all(codes.map((code) => provision(code, { tables })));
    expect(new Set(names.flatMap(Object.values)).size).toBe(codes.length * 2);
    for (const code of codes) await open(code).insert('notes', { text: code });
    for (const code of codes) expect(await textsOf(open(code))).toEqual([code]);
  });

  it('refuses a wrong secret and an unknown account, with no password in the error', async () => {
    const { code } = await newAccount();
    const wrong = { ...server, secret: randomUUID() };
    const errors = [
      await failureOf(open(code, wrong).select('notes')),
      await failureOf(open('unknown').select('notes')),
    ];
    for (const error of errors) expect(error.message).toContain('Call provisionAccount');
    errors.push(await failureOf(provision(code, { adminPassword: wrong.secret })));
    expect(errors.map((error) => error.cause.code)).toEqual(['28P01', '28P01', '28P01']);
    const shown = inspect(errors, { depth: null, showHidden: true });
    const passwords = [accountOf(code, wrong).password, accountOf('unknown', server).password];
    for (const secret of [server.secret, wrong.secret, ...passwords]) {
      expect(shown).not.toContain(secret);
    }
  });
});

describe('session state', () => {
  it.each([
    'SET search_path = pg_catalog',
    'SET default_transaction_read_only = on',
    'SET row_security = off',
    `SET client_encoding = 'LATIN1'`,
    'CREATE TEMP TABLE notes (id integer, text text)',
    'BEGIN READ ONLY',
    'BEGIN; SELECT 1 / 0',
    'SET search_path = pg_catalog; COMMIT; SELECT 1 / 0',
    'COPY pg_temp.nowhere FROM STDIN',
    'SELECT pg_terminate_backend(pg_backend_pid())',
  ])('does not outlast %j', async (text) => {
    const { db, schema } = await newAccount({}, { poolSize: 1 });
    await db.query(text).catch(() => {});
    await db.insert('notes', { text: 'é' });
    expect(await db.query('SELECT text FROM notes')).toEqual([{ text: 'é' }]);
    expect(await asSuperuser(`SELECT text FROM ${schema}.notes`)).toEqual([{ text: 'é' }]);
  });

  it('commits a whole transaction, and reports one that was left open', async () => {
    const { db } = await newAccount();
    await db.query(`BEGIN; INSERT INTO notes (text) VALUES ('kept'); COMMIT`);
    const error = await failureOf(db.query(`BEGIN; INSERT INTO notes (text) VALUES ('lost')`));
    expect(error.message).toContain('left a transaction open');
    expect(await textsOf(db)).toEqual(['kept']);
  });
});

describe('provisioning', () => {
  it('adds tables and columns, and keeps the rows', async () => {
    const { db, code } = await newAccount();
    await db.insert('notes', { text: 'old' });
    const tags = { name: { type: 'text', notNull: true, unique: true } };
    await provision(code, { tables: { notes: { ...tables.notes, done: 'boolean' }, tags } });
    expect(await db.select('notes')).toEqual([{ id: '1', text: 'old', done: null }]);
    expect(await sqlStateOf(db.insert('tags', {}))).toBe('23502');
    expect(await sqlStateOf(db.insert('tags', [{ name: 'a' }, { name: 'a' }]))).toBe('23505');
  });

  it('applies each migration once, to the rows that are there', async () => {
    const first = 'CREATE TABLE counts (id serial, n integer)';
    const { db, code, schema } = await newAccount({ migrations: [first] });
    await db.insert('counts', { n: 1 });
    await times(2, () => provision(code, { migrations: [first, 'UPDATE counts SET n = n + 1'] }));
    await provision(code, { migrations: [first] });
    expect(await db.select('counts')).toEqual([{ id: 1, n: 2 }]);
    expect(await sql(adminUrl(), `SELECT * FROM ${schema}.counts`)).toEqual([]);
    const error = await failureOf(provision(code, { migrations: [first, 'SELECT 1'] }));
    expect(error.message).toContain('migrations[1] must be as it was applied');
  });

  it.each(['SELECT 1 / 0', 'CREATE TABLE t (); COMMIT'])(
    'leaves nothing after %j',
    async (text) => {
      const error = await failureOf(provision('failed', { tables, migrations: [text] }));
      expect(error.code).toBe('TENANT_DB_FAILED');
      expect(error.message).toContain('in migrations[0]');
      const { schema, login } = accountOf('failed', server);
      const made = 'SELECT to_regnamespace($1) AS schema, to_regrole($2) AS login';
      expect(await asSuperuser(made, [schema, login])).toEqual([{ schema: null, login: null }]);
    },
  );

  it('does not wait for tables that are in use, when nothing has changed', async () => {
    const options = { tables, migrations: ['CREATE VIEW latest AS SELECT * FROM notes'] };
    const { code, schema } = await newAccount(options);
    const writer = new Client(url);
    await writer.connect();
    try {
      await writer.query(`BEGIN; INSERT INTO ${schema}.latest (text) VALUES ('busy')`);
      await provision(code, options);
    } finally {
      await writer.end();
    }
  });

  it('puts back the password, the defaults and the policies', async () => {
    const { db, code, schema } = await newAccount();
    await db.query(`ALTER ROLE CURRENT_USER PASSWORD 'other';
      ALTER ROLE CURRENT_USER SET default_transaction_read_only = on;
      ALTER ROLE CURRENT_USER IN DATABASE ${server.database} SET row_security = off`);
    await db.close();
    await asSuperuser(`ALTER POLICY superstep_account ON ${schema}.notes USING (true);
      ALTER POLICY superstep_account_only ON ${schema}.notes USING (true)`);
    await provision(code);
    await open(code).insert('notes', { text: 'back' });
    expect(await sql(adminUrl(), `SELECT * FROM ${schema}.notes`)).toEqual([]);
  });

  it('starts afresh after the account was removed', async () => {
    const migrations = [`INSERT INTO notes (text) VALUES ('seed')`];
    const { db, code, schema, login } = await newAccount({ migrations });
    await asSuperuser(`DROP SCHEMA ${schema} CASCADE; DROP OWNED BY ${login}; DROP ROLE ${login}`);
    await provision(code, { tables, migrations });
    expect(await textsOf(db)).toEqual(['seed']);
  });

  it('changes the password with the secret', async () => {
    const { db, code } = await newAccount();
    const secret = randomUUID();
    await provision(code, { secret });
    expect(await open(code, { secret }).select('notes')).toEqual([]);
    expect(await sqlStateOf(db.select('notes'))).toBe('28P01');
  });

  it.each([
    (login) => `ALTER ROLE ${login} BYPASSRLS`,
    (login) => `GRANT ${admin.adminUser} TO ${login}`,
  ])('refuses a login that was given too much (%#)', async (mistake) => {
    const { code, login } = await newAccount();
    await asSuperuser(mistake(login));
    expect((await failureOf(provision(code))).message).toContain('get around row-level security');
  });

  it('never sends the password or the secret as SQL', async () => {
    const sent = jest.spyOn(Client.prototype, 'query');
    await asSuperuser(`ALTER ROLE ${admin.adminUser} SET log_statement = 'all'`);
    const { code, login } = await newAccount();
    await asSuperuser(`ALTER ROLE ${admin.adminUser} RESET log_statement`);
    const records = [JSON.stringify(sent.mock.calls)];
    sent.mockRestore();
    if (folder) records.push(readFileSync(join(folder, 'log'), 'utf8'));
    for (const record of records) {
      expect(record.includes(`ALTER ROLE ${login} LOGIN`)).toBe(true);
      expect(record.includes(accountOf(code, server).password)).toBe(false);
      expect(record.includes(server.secret)).toBe(false);
    }
  });
});

describe('connections', () => {
  const backendsOf = (login) =>
    asSuperuser('SELECT pid FROM pg_stat_activity WHERE usename = $1', [login]);

  it('shares one bounded pool, which ends when its last user closes', async () => {
    const { code, login } = await newAccount();
    const dbs = await times(30, () => open(code, { poolSize: 3 }));
    const pids = await Promise.all(dbs.map((db) => db.query('SELECT pg_backend_pid() AS pid')));
    expect(new Set(pids.map(([{ pid }]) => pid)).size).toBeLessThanOrEqual(3);
    const last = dbs.pop();
    await Promise.all(dbs.flatMap((db) => [db.close(), db.close()]));
    const inserts = times(20, () => last.insert('notes', {}));
    await last.close();
    expect(await inserts).toHaveLength(20);
    await until(async () => (await backendsOf(login)).length === 0);
    expect(await open(code, { poolSize: 3 }).select('notes')).toHaveLength(20);
  });

  it('has the server hold an account to its connection limit', async () => {
    const { code, db } = await newAccount({ connectionLimit: 1 });
    await db.select('notes');
    expect(await sqlStateOf(open(code, { poolSize: 1 }).select('notes'))).toBe('53300');
  });

  it('has the server end a statement at the time limit', async () => {
    const { db } = await newAccount({}, { timeoutMs: 2000 });
    expect(await sqlStateOf(db.query('SELECT pg_sleep(600)'))).toBe('57014');
    expect(await db.select('notes')).toEqual([]);
  });

  it.each(['cut at the next reply', 'silent'])('recovers from a line that is %s', async (state) => {
    const relay = await relayTo(url);
    try {
      const through = { host: '127.0.0.1', port: Number(new URL(relay.url).port) };
      const { db } = await newAccount({}, { ...through, timeoutMs: 2000 });
      await db.select('notes');
      relay.set(state);
      expect((await failureOf(db.select('notes'))).code).toBe('TENANT_DB_FAILED');
      relay.set('up');
      expect(await db.select('notes')).toEqual([]);
    } finally {
      await relay.close();
    }
  });

  describe('in processes of their own', () => {
    let project;
    beforeAll(() => void (project = compileInto(tempFolder())));

    function start(program, variables = {}) {
      const settings = Object.entries({ ...server, ...variables });
      const env = settings.map(([name, value]) => [
        `ACCOUNT_POSTGRES_${name.toUpperCase()}`,
        value,
      ]);
      const script = `
        const load = require('node:module').createRequire(process.argv[1]);
        const { provisionAccount, TenantDb } = load('superstep/tenant-db');
        (async () => { ${program} })();`;
      return startNode(['--eval', script, join(project, 'main.js')], Object.fromEntries(env));
    }

    it('provisions the same accounts from several at once', async () => {
      const migrations = [`INSERT INTO notes (text) VALUES ('once')`];
      const codes = ['north', 'south', 'east'];
      const program = `
        console.log('ready');
        await require('node:events').once(process.stdin.resume(), 'end');
        await Promise.all(${JSON.stringify(codes)}.map((code) =>
          provisionAccount(code, ${JSON.stringify({ tables, migrations })})));`;
      const login = { admin_user: admin.adminUser, admin_password: admin.adminPassword };
      const children = await times(4, () => start(program, login));
      await Promise.all(children.map(({ printed }) => printed('ready')));
      for (const { child } of children) child.stdin.end();
      for (const { ended } of children) expect(await ended).toMatchObject({ code: 0, stderr: '' });
      for (const code of codes) expect(await textsOf(open(code))).toEqual(['once']);
    });

    it('works without the admin login, and is not kept alive by idle connections', async () => {
      const { code } = await newAccount();
      const { ended } = start(`
        await new TenantDb('${code}').insert('notes', {});
        process.on('exit', () => {
          const sockets = process.report.getReport().libuv.filter(({ type }) => type === 'tcp');
          console.log(sockets.length, 'open at exit');
        });`);
      expect(await ended).toEqual({ code: 0, stdout: '1 open at exit\n', stderr: '' });
    });

    it('outlives a restart of the server, with an idle and a busy connection', async () => {
      const { code, login } = await newAccount();
      const { child, printed, ended } = start(`
        const db = new TenantDb('${code}');
        const busy = db.query('SELECT pg_sleep(600)').catch((error) => error.code);
        await db.insert('notes', { text: 'before' });
        console.log('ready');
        await require('node:events').once(process.stdin.resume(), 'end');
        console.log(await busy, (await db.select('notes'))[0].text);`);
      await printed('ready');
      const sleeping = `SELECT FROM pg_stat_activity WHERE usename = $1 AND wait_event = 'PgSleep'`;
      await until(async () => (await asSuperuser(sleeping, [login])).length === 1);
      // A server that was given by its URL is not ours to stop.
      if (folder) {
        new PostgresServer(folder).stop('immediate');
        new PostgresServer(folder).start();
      } else {
        for (const { pid } of await backendsOf(login)) {
          await asSuperuser('SELECT pg_terminate_backend($1, 60000)', [pid]);
        }
      }
      child.stdin.end();
      const stdout = 'ready\nTENANT_DB_FAILED before\n';
      expect(await ended).toEqual({ code: 0, stdout, stderr: '' });
    });
  });
});

function adminUrl() {
  const login = { username: admin.adminUser, password: admin.adminPassword };
  return Object.assign(new URL(url), login).href;
}

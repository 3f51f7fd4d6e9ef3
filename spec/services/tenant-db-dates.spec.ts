import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { types } from 'pg';
import { accountOf } from '../../lib/integrations/tenant-db/account';
import { compileInto, startNode } from '../samples/processes';
import { failureOf, tempFolder } from '../support/helpers';
import { accountsDatabase } from './support/accounts';
import { sql } from './support/database';
import { pgBouncerFor } from './support/pgbouncer';

const { server, url, provision, open } = accountsDatabase();
const migrations = [
  `CREATE DOMAIN birthday AS date;
   CREATE TABLE t (id serial, day date, days date[], born birthday, at timestamp, ats timestamp[],
     moment timestamptz, made timestamp DEFAULT now(), made_at timestamptz DEFAULT now())`,
];

// Neither of the server's own settings may matter.
beforeAll(() =>
  sql(
    url,
    `ALTER DATABASE ${server.database} SET TimeZone = 'Asia/Kolkata';
     ALTER DATABASE ${server.database} SET DateStyle = 'German'`,
  ),
);

async function newAccount() {
  const code = randomUUID();
  await provision(code, { migrations });
  return { code, db: open(code) };
}

describe.each(['America/Los_Angeles', 'Pacific/Kiritimati', 'UTC'])('in the zone %s', (TZ) => {
  const DAY = '2024-03-10T00:00:00.000Z';
  /** Los Angeles skips this hour. */
  const AT = '2024-03-10T02:30:00.123Z';
  const row = { day: DAY, days: [[DAY, null]], born: DAY, at: AT, ats: [AT], moment: AT };

  it('stores and gives the same days and times', async () => {
    const { code, db } = await newAccount();
    const program = `
      const { TenantDb } = require('node:module').createRequire(process.argv[1])('superstep/tenant-db');
      const assert = require('node:assert/strict');
      const db = new TenantDb('${code}', ${JSON.stringify(server)});
      const rowOf = (day, at) => ({ day, days: [[day, null]], born: day, at, ats: [at], moment: at });
      const [day, midnight, at] = [new Date('${DAY}'), new Date(2024, 2, 10), new Date('${AT}')];
      (async () => {
        await db.insert('t', [rowOf(day, at), rowOf(midnight, at), rowOf('2024-03-10', '${AT}')]);
        for (const given of [day, midnight]) {
          await db.query('INSERT INTO t (day, days, born, at, ats, moment) VALUES ($1, $2, $3, $4, $5, $6)',
            Object.values(rowOf(given, at)));
        }
        await assert.rejects(db.query('SELECT no_such, $1', [midnight]), /no_such/);
        const moments = { at: midnight, ats: [midnight], moment: midnight };
        assert.deepEqual((await db.query('SELECT $1::timestamp AS at, $2::timestamp[] AS ats, $3::timestamptz AS moment',
          Object.values(moments)))[0], moments);
        const [first] = await db.select('t');
        await db.update('t', first, { where: { id: first.id } });
        console.log(JSON.stringify(await db.select('t', { where: rowOf(day, at) })));
      })();`;
    const main = join(compileInto(tempFolder()), 'main.js');
    const { stdout, stderr } = await startNode(['--eval', program, main], { TZ }).ended;

    expect(stderr).toBe('');
    const rows = JSON.parse(stdout);
    expect(rows).toMatchObject(Array(5).fill(row));
    expect(rows[0].made).toBe(rows[0].made_at);
    expect(await db.query('SELECT DISTINCT day::text, days::text, at::text FROM t')).toEqual([
      { day: '2024-03-10', days: '{{2024-03-10,NULL}}', at: '2024-03-10 02:30:00.123' },
    ]);
  });
});

it('keeps the ends of the calendar, and refuses an invalid Date', async () => {
  const { db } = await newAccount();
  const days = ['-000043-03-15', '0000-02-29', '0099-12-31', '+012345-01-01'];
  for (const day of [...days.map((text) => new Date(`${text}T00:00Z`)), Infinity, -Infinity]) {
    const row = { day, days: [day], at: day, ats: [day] };
    expect(await db.insert('t', row)).toMatchObject(row);
  }
  expect((await failureOf(db.insert('t', { day: new Date(NaN) }))).code).toBe('TENANT_DB_FAILED');
});

it("leaves pg's global parsers alone, and keeps the text that an application's gives", async () => {
  const parsers = () => [1082, 1114, 1115, 1182].map((type) => types.getTypeParser(type));
  const before = parsers();
  const { db } = await newAccount();
  await db.insert('t', { day: '2024-03-10' });
  expect(parsers()).toEqual(before);
  types.setTypeParser(1082, String);
  try {
    expect(await db.select('t', { columns: ['day'] })).toEqual([{ day: '2024-03-10' }]);
  } finally {
    types.setTypeParser(1082, before[0]);
  }
});

it('keeps its schema and its zone behind a pooler that drops what a connection asks for', async () => {
  const { code } = await newAccount();
  const { login: username, password, schema } = accountOf(code, server);
  const pooler = await pgBouncerFor(
    Object.assign(new URL(url), { username, password }).href,
    'ignore_startup_parameters = options, statement_timeout',
  );
  try {
    const db = open(code, { host: '127.0.0.1', port: pooler.port });
    const asked = `SELECT current_schema() AS schema, 'epoch'::timestamptz::timestamp AS epoch`;
    expect(await db.query(asked)).toEqual([{ schema, epoch: new Date(0) }]);
    await db.close();
  } finally {
    await pooler.stop();
  }
});

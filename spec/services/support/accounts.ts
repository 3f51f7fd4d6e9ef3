import { randomUUID } from 'node:crypto';
import { provisionAccount, TenantDb } from 'superstep/tenant-db';
import { sql } from './database';

/**
 * A database for one test file, owned by an admin who is no superuser, as on a hosted server.
 * It is dropped afterwards, with the logins of its accounts.
 */
export function accountsDatabase() {
  const serverUrl = process.env.SUPERSTEP_POSTGRES_URL;
  const name = `superstep_test_${randomUUID().replaceAll('-', '')}`;
  const url = Object.assign(new URL(serverUrl), { pathname: name });
  const port = Number(url.port || 5432);
  const server = { host: url.hostname, port, database: name, secret: randomUUID() };
  const admin = { adminUser: name, adminPassword: randomUUID() };
  const opened = [];

  beforeAll(async () => {
    await sql(serverUrl, `CREATE ROLE ${name} LOGIN CREATEROLE PASSWORD '${admin.adminPassword}'`);
    await sql(serverUrl, `CREATE DATABASE ${name} OWNER ${name}`);
    await sql(serverUrl, `REVOKE CONNECT ON DATABASE ${name} FROM PUBLIC`);
  });
  afterEach(() => Promise.all(opened.splice(0).map((db) => db.close())));
  afterAll(async () => {
    const roles = await sql(
      serverUrl,
      `SELECT DISTINCT grantee::regrole::text AS role FROM pg_database, aclexplode(datacl)
       WHERE datname = $1 AND grantee <> 0`,
      [name],
    );
    await sql(serverUrl, `DROP DATABASE ${name} WITH (FORCE)`);
    await sql(serverUrl, `DROP ROLE ${roles.map(({ role }) => role).join(', ')}`);
  });

  return {
    server,
    admin,
    /** With the server's superuser. */
    url: url.href,
    provision: (code, options = {}) => provisionAccount(code, { ...server, ...admin, ...options }),
    open(code, options = {}) {
      opened.push(new TenantDb(code, { ...server, ...options }));
      return opened.at(-1);
    },
  };
}

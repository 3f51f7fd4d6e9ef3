import { quoteAll } from '../../errors/phrases';
import { scramVerifier, type Account } from './account';
import type { Admin } from './admin';
import { identifier } from './names';
import { sessionSettings } from './session';

/** The roles that `$1` is or can become, and that could get around row-level security. */
const POWERFUL_ROLES = `SELECT rolname FROM pg_roles WHERE pg_has_role($1, oid, 'MEMBER') AND (
  rolsuper OR rolbypassrls OR rolcreaterole OR rolreplication OR rolname IN (current_user,
    'pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program'))`;

export async function setUpLogin(
  admin: Admin,
  { login, password, schema }: Account,
  database: string,
  connectionLimit: number,
): Promise<void> {
  const existing = await admin('SELECT FROM pg_roles WHERE rolname = $1', [login]);
  if (existing.length === 0) await admin(`CREATE ROLE ${login}`);
  else await checkRestricted(admin, login);
  // Any login may change its own password and defaults, so both are put back.
  await admin(`
    ALTER ROLE ${login} LOGIN CONNECTION LIMIT ${connectionLimit}
      PASSWORD '${scramVerifier(password)}';
    ALTER ROLE ${login} RESET ALL;
    ALTER ROLE ${login} IN DATABASE ${identifier(database)} RESET ALL;
    GRANT CONNECT ON DATABASE ${identifier(database)} TO ${login}`);
  // A connection asks for these as it starts, but a pooler may drop that request in silence.
  for (const [name, value] of sessionSettings({ schema })) {
    await admin(`ALTER ROLE ${login} SET ${name} = '${value}'`);
  }
}

/** It only reports, since taking most of these rights away needs a superuser. */
async function checkRestricted(admin: Admin, login: string): Promise<void> {
  const roles = await admin<{ rolname: string }>(POWERFUL_ROLES, [login]);
  if (roles.length === 0) return;
  throw new Error(
    `its login ${login} could get around row-level security with the rights of ` +
      `${quoteAll(roles.map((role) => role.rolname))}. Take them away`,
  );
}

import { createHash } from 'node:crypto';
import { invalidOption } from '../../errors/options';
import type { Admin } from './admin';
import { sessionSettings } from './session';

/** It lies in the account's schema, so it is dumped and dropped with the tables it describes. */
export const LEDGER = 'superstep_migrations';

export function checkMigrations(migrations: readonly string[]): void {
  if (Array.isArray(migrations) && migrations.every((sql) => typeof sql === 'string')) return;
  throw invalidOption('migrations', 'a list of SQL texts');
}

/** Applies those that the account has not had. A shorter list, as of an older release, is fine. */
export async function migrate(
  admin: Admin,
  schema: string,
  migrations: readonly string[],
): Promise<void> {
  const ledger = `${schema}.${LEDGER}`;
  await admin(`CREATE TABLE IF NOT EXISTS ${ledger} (position integer PRIMARY KEY, digest text)`);
  const applied = await admin<{ digest: string }>(`SELECT digest FROM ${ledger} ORDER BY position`);
  for (const [position, sql] of migrations.entries()) {
    // Git may check the same file out with other line ends.
    const digest = createHash('sha256').update(sql.replaceAll('\r\n', '\n')).digest('hex');
    if (position >= applied.length) {
      await apply(admin, schema, sql).catch((error: Error) => {
        error.message += `, in migrations[${position}]`;
        throw error;
      });
      await admin(`INSERT INTO ${ledger} VALUES ($1, $2)`, [position, digest]);
    } else if (applied[position]?.digest !== digest) {
      throw invalidOption(`migrations[${position}]`, 'as it was applied. Add changes at the end');
    }
  }
}

async function apply(admin: Admin, schema: string, sql: string): Promise<void> {
  await showRowsToOwner(admin, schema);
  for (const setting of [...sessionSettings({ schema }), ['superstep.migration', sql]]) {
    await admin('SELECT set_config($1, $2, true)', setting);
  }
  // EXECUTE refuses a COMMIT, which would give up the lock and publish unprotected tables.
  await admin(`DO $$ BEGIN EXECUTE current_setting('superstep.migration'); END $$`);
  // A table with deferred checks pending cannot be altered.
  await admin('SET CONSTRAINTS ALL IMMEDIATE');
}

/** Or a migration's UPDATE would find no rows. They are forced again before the commit. */
async function showRowsToOwner(admin: Admin, schema: string): Promise<void> {
  const tables = await admin<{ name: string }>(
    `SELECT oid::regclass::text AS name FROM pg_class
     WHERE relnamespace = $1::regnamespace AND relforcerowsecurity`,
    [schema],
  );
  for (const { name } of tables) await admin(`ALTER TABLE ${name} NO FORCE ROW LEVEL SECURITY`);
}

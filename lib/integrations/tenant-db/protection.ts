import type { Account } from './account';
import type { Admin } from './admin';
import { LEDGER } from './migrations';
import { qualified } from './names';

/** The first lets the account in. The second keeps others out, whatever policies are added. */
const POLICIES = { superstep_account: 'PERMISSIVE', superstep_account_only: 'RESTRICTIVE' };

/** Only these are altered, so that a repeated call does not lock tables that are in use. */
const UNPROTECTED_TABLES = `SELECT relname FROM pg_class
  WHERE relnamespace = $1::text::regnamespace AND relkind IN ('r', 'p') AND relname <> '${LEDGER}'
    AND NOT (relrowsecurity AND relforcerowsecurity AND cardinality($2::name[]) = (
      SELECT count(*) FROM pg_policies
      WHERE schemaname = $1 AND tablename = relname AND policyname = ANY ($2)
        AND qual = $3 AND with_check = $3 AND roles = '{public}'))`;

/** A view reads with its owner's rights unless told otherwise, and a superuser's pass any policy. */
const UNPROTECTED_VIEWS = `SELECT relname FROM pg_class
  WHERE relnamespace = $1::regnamespace AND relkind = 'v'
    AND NOT coalesce('security_invoker=true' = ANY (reloptions), false)`;

/** Opens the schema's rows to the account's login, and closes them to every other. */
export async function protect(admin: Admin, { schema, login }: Account): Promise<void> {
  // SET ROLE does not change SESSION_USER. This is spelt as `pg_policies` shows it.
  const isAccount = `(SESSION_USER = '${login}'::name)`;
  const tables = await admin<{ relname: string }>(UNPROTECTED_TABLES, [
    schema,
    Object.keys(POLICIES),
    isAccount,
  ]);
  for (const { relname } of tables) {
    const table = qualified(schema, relname);
    await admin(`ALTER TABLE ${table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY`);
    for (const [policy, kind] of Object.entries(POLICIES)) {
      await admin(`
        DROP POLICY IF EXISTS ${policy} ON ${table};
        CREATE POLICY ${policy} ON ${table} AS ${kind} USING ${isAccount} WITH CHECK ${isAccount}`);
    }
  }
  for (const { relname } of await admin<{ relname: string }>(UNPROTECTED_VIEWS, [schema])) {
    await admin(`ALTER VIEW ${qualified(schema, relname)} SET (security_invoker = true)`);
  }
  await admin(`
    GRANT USAGE ON SCHEMA ${schema} TO ${login};
    GRANT USAGE ON ALL SEQUENCES IN SCHEMA ${schema} TO ${login};
    GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA ${schema} TO ${login};
    REVOKE ALL ON ${schema}.${LEDGER} FROM ${login}`);
}

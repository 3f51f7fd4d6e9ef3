import { invalidOption } from '../../errors/options';
import { quote } from '../../errors/phrases';
import { checkTableVersion } from '../table-version';
import type { Database } from './database';
import { tablesIn, type Tables } from './tables';

/** Any number would do, as long as every process uses the same one. */
const SET_UP_LOCK = 0x7375_7065_7273;

/*
 * Entry N takes the tables from version N to N + 1. Never edit one that was released.
 *
 * Everything that a race is decided by lies in the run's row, the inbox too: a statement that
 * waited for a row sees that row's new version, but not what else its rival wrote.
 * Records are text, since jsonb refuses NUL and lone surrogates and reorders keys.
 */
const MIGRATIONS: ((tables: Tables) => string)[] = [
  ({ runs, records }) => `CREATE TABLE ${runs} (
     id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
     workflow text COLLATE "C" NOT NULL,
     run_id text COLLATE "C" NOT NULL,
     status text NOT NULL,
     asking boolean NOT NULL,
     due boolean NOT NULL,
     length bigint NOT NULL DEFAULT 1,
     posted bigint NOT NULL DEFAULT 0,
     inbox_read bigint NOT NULL DEFAULT 0,
     inbox text[] NOT NULL DEFAULT '{}',
     holder text,
     expires_at timestamptz NOT NULL,
     created_at bigint NOT NULL,
     updated_at bigint NOT NULL,
     UNIQUE (workflow, run_id)
   ) WITH (fillfactor = 70);
   CREATE INDEX superstep_runs_by_status ON ${runs} (workflow, status, run_id);
   CREATE INDEX superstep_runs_asking ON ${runs} (workflow, run_id) WHERE asking;
   CREATE INDEX superstep_runs_with_work ON ${runs} (workflow, run_id)
     WHERE due OR posted > inbox_read;
   CREATE TABLE ${records} (
     run bigint NOT NULL REFERENCES ${runs} ON DELETE CASCADE,
     position bigint NOT NULL,
     checkpoint boolean NOT NULL,
     snapshot boolean NOT NULL,
     text text NOT NULL,
     PRIMARY KEY (run, position)
   );
   CREATE INDEX superstep_checkpoints ON ${records} (run, position) WHERE checkpoint;
   CREATE INDEX superstep_snapshots ON ${records} (run, position) WHERE snapshot;`,
];

/** Tables that are up to date are only read, so the role then needs no right to create any. */
export async function migrate(database: Database, tables: Tables): Promise<void> {
  if ((await versionOf(database, tables)) === MIGRATIONS.length) return;
  await database.query(upgrade(tables, await schemaSetUp(database, tables)));
  // A newer release may have been quicker.
  await versionOf(database, tables);
}

/** One message and so one transaction: a process that stalls cannot keep the lock. */
function upgrade(tables: Tables, setUp: string): string {
  const { versions } = tables;
  const steps = MIGRATIONS.map(
    (migration, from) => `IF NOT EXISTS (SELECT FROM ${versions} WHERE version > ${from}) THEN
      ${migration(tables)} INSERT INTO ${versions} VALUES (${from + 1});
    END IF;`,
  );
  return `SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SELECT pg_advisory_xact_lock(${SET_UP_LOCK});
    ${setUp}
    CREATE TABLE IF NOT EXISTS ${versions} (version integer PRIMARY KEY);
    DO ${dollarQuoted(`BEGIN ${steps.join('\n')} END`)}`;
}

/** The body holds the schema's name, which must not be able to end the quote. */
function dollarQuoted(body: string): string {
  let tag = '$body$';
  while (body.includes(tag)) tag = `$_${tag.slice(1)}`;
  return `${tag} ${body} ${tag}`;
}

/** It looks first, so that a role whose schema exists needs no right to create one. */
async function schemaSetUp(database: Database, { schema }: Tables): Promise<string> {
  if (!schema) return '';
  const found = await database.query('SELECT FROM pg_namespace WHERE nspname = $1', [schema.name]);
  if (found.length > 0) return '';
  // `search_path` folds a name to lower case. A new, empty schema would hide the runs stored there.
  const folded = schema.name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  if (folded !== schema.name && (await exists(database, tablesIn(folded)))) {
    throw invalidOption(
      'schema',
      `${quote(folded)} to open the runs that are stored there. For another store in ` +
        `${quote(schema.name)}, create that schema first`,
    );
  }
  // IF NOT EXISTS asks a cache, which may not know what the last holder of the lock made.
  return `DO ${dollarQuoted(`BEGIN CREATE SCHEMA ${schema.sql};
    EXCEPTION WHEN duplicate_schema OR unique_violation THEN NULL; END`)};`;
}

async function exists(database: Database, { versions }: Tables): Promise<boolean> {
  return (await database.query('SELECT WHERE to_regclass($1) IS NOT NULL', [versions])).length > 0;
}

async function versionOf(database: Database, tables: Tables): Promise<number> {
  if (!(await exists(database, tables))) return 0;
  const [row] = await database.query<{ version: number | null }>(
    `SELECT max(version) AS version FROM ${tables.versions}`,
  );
  const version = Number(row?.version);
  checkTableVersion('this PostgreSQL database', version, MIGRATIONS.length);
  return version;
}

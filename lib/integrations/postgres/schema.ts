import { invalidOption } from '../../errors/options';
import { quote } from '../../errors/phrases';
import { checkTableVersion } from '../table-version';
import { dollarQuoted, literal } from './sql';
import { tablesIn, type Tables } from './tables';
import { FILE_ROUTINES } from './version-2/files';
import { RUNS } from './version-2/runs';
import { GRANTS, TABLES } from './version-2/tables';
import { WORK } from './version-2/work';
import { WRITES } from './version-2/writes';

/** Runs statements as one transaction, and gives the rows of the last. */
export type Script = <Row>(text: string) => Promise<Row[]>;

/** Any number would do, as long as every process uses the same one. */
const SET_UP_LOCK = 0x7375_7065_7273;

/*
 * Entry N takes the tables from version N to N + 1. Never edit one that was released.
 *
 * Everything that a race is decided by lies in the run's row, the inbox's positions too: a statement
 * that waited for a row sees that row's new version, but not what else its rival wrote. So whoever
 * locks a run reads `superstep_inbox` in a later statement.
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
  () => [TABLES, WRITES, RUNS, WORK, FILE_ROUTINES, GRANTS].join('\n'),
];

/** Tables that are up to date are only read, so the role then needs no right to create any. */
export async function migrate(script: Script, tables: Tables): Promise<void> {
  if (await isUpToDate(script, tables)) return;
  await script(upgrade(tables, await schemaSetUp(script, tables)));
  // A newer release may have been quicker.
  await isUpToDate(script, tables);
}

/** Its statements cannot fail for want of tables, so it is safe in a caller's transaction. */
export async function isUpToDate(script: Script, tables: Tables): Promise<boolean> {
  if (!(await exists(script, tables))) return false;
  const [row] = await script<{ version: number | null }>(
    `SELECT max(version) AS version FROM ${tables.versions}`,
  );
  const version = Number(row?.version);
  checkTableVersion('this PostgreSQL database', version, MIGRATIONS.length);
  return version === MIGRATIONS.length;
}

/**
 * One message and so one transaction: a process that stalls cannot keep the lock. Only its waits
 * are limited. Large tables may take longer than a call waits, and the server then finishes alone.
 * What is new goes beside the tables that exist, which need not be first in `search_path`.
 */
function upgrade(tables: Tables, setUp: string): string {
  const { versions } = tables;
  const steps = MIGRATIONS.map(
    (migration, from) => `IF NOT EXISTS (SELECT FROM ${versions} WHERE version > ${from}) THEN
      ${migration(tables)} INSERT INTO ${versions} VALUES (${from + 1});
    END IF;`,
  );
  const goHome = `SELECT set_config('search_path', relnamespace::regnamespace::text, true)
    FROM pg_class WHERE oid = to_regclass(${literal(versions)});`;
  return `SELECT set_config('lock_timeout', current_setting('statement_timeout'), true);
    SET LOCAL statement_timeout = 0;
    SET LOCAL client_min_messages = error;
    SELECT pg_advisory_xact_lock(${SET_UP_LOCK});
    ${setUp}
    ${goHome}
    CREATE TABLE IF NOT EXISTS ${versions} (version integer PRIMARY KEY);
    ${goHome}
    DO ${dollarQuoted(`BEGIN ${steps.join('\n')} END`)}`;
}

/** It looks first, so that a role whose schema exists needs no right to create one. */
async function schemaSetUp(script: Script, { schema }: Tables): Promise<string> {
  if (!schema) return '';
  const found = await script(`SELECT FROM pg_namespace WHERE nspname = ${literal(schema.name)}`);
  if (found.length > 0) return '';
  // `search_path` folds a name to lower case. A new, empty schema would hide the runs stored there.
  const folded = schema.name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  if (folded !== schema.name && (await exists(script, tablesIn(folded)))) {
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

async function exists(script: Script, { versions }: Tables): Promise<boolean> {
  return (await script(`SELECT WHERE to_regclass(${literal(versions)}) IS NOT NULL`)).length > 0;
}

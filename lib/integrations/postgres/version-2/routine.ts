import { dollarQuoted, NOW_MS } from '../sql';

/*
 * This folder is the migration to version 2. Once it is released, a change needs a new migration
 * and functions with new names, since the old ones serve the processes that are still running.
 *
 * Operations are PL/pgSQL functions because the server keeps their plans, also behind a pooler that
 * has no prepared statements. Parameters and variables begin with `_`, which no column does.
 */

/** The SQLSTATE of a call that came, or ended, after its deadline. Its detail is the database's time. */
export const TOO_LATE = 'SS001';

/** A kept plan may date from when the tables were empty, so it must not depend on statistics. */
export const PLANNER_SETTINGS = {
  enable_seqscan: 'off',
  enable_bitmapscan: 'off',
  enable_sort: 'off',
  jit: 'off',
};

/** Each setting that a function declares is restored when it returns, also in a caller's transaction. */
export const SETTINGS = Object.entries({
  ...PLANNER_SETTINGS,
  plan_cache_mode: 'force_generic_plan',
  search_path: 'pg_catalog',
})
  .map(([name, value]) => `SET ${name} = ${value}`)
  .join(' ');

const CHECK_DEADLINE = `_now := ${NOW_MS};
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = '${TOO_LATE}', DETAIL = _now;
  END IF;`;

interface Routine {
  readonly takes: string;
  readonly declares?: string;
  /** The columns of its rows. Without them it sets `_result`, and returns `[time, result]` as JSON. */
  readonly rows?: string;
  /** For tidying up, which would never get done if it were undone for being slow. */
  readonly mayEndLate?: boolean;
  /** The longest wait for a lock in milliseconds, where that is not the deadline. */
  readonly patience?: string;
  readonly body: string;
}

/**
 * Every operation first takes the `search_path` of the tables, and a deadline by the database's
 * clock. It waits for no lock past the deadline, and undoes its work if it ends after it.
 */
export function routine(name: string, { takes, declares = '', ...rest }: Routine): string {
  const { rows, mayEndLate, patience = 2 ** 31 - 1, body } = rest;
  const code = `DECLARE _now bigint; _set text; _result json; ${declares}
    BEGIN
      ${CHECK_DEADLINE}
      _set := set_config('lock_timeout', least(_until - _now, ${patience})::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN ${body} END;
      ${mayEndLate ? `_now := ${NOW_MS};` : CHECK_DEADLINE}
      ${rows ? '' : 'RETURN json_build_array(_now, _result)::text;'}
    END`;
  return `CREATE FUNCTION superstep_${name}(_path text, _until bigint, ${takes})
    RETURNS ${rows ? `TABLE (${rows})` : 'text'} LANGUAGE plpgsql ${SETTINGS} SET lock_timeout = 0
    AS ${dollarQuoted(code)};`;
}

export const THE_RUN = 'workflow = _workflow AND run_id = _run';
export const IS_FREE = '(holder IS NULL OR expires_at <= clock_timestamp())';

/** The id of the run that the row `w` names. */
export const idOfRun = (rest = '') =>
  `(SELECT id FROM superstep_runs WHERE workflow = w.workflow AND run_id = w.run_id ${rest})`;

/** With `=` the planner could also read all runs and join them to `w`. This form allows only lookups. */
export const JOINED_BY_ID = 'r.id = ANY (ARRAY[w.id])';

export const expiry = (ttlMs: string, takeovers = 'takeovers') =>
  `clock_timestamp() + ${ttlMs} * 2 ^ least(${takeovers}, 5) * interval '1 millisecond'`;

/** A workflow's name is sent on this when it has work. Each schema's table has its own number. */
export const channelOf = (runs: string) => `'superstep_' || ${runs}::regclass::oid`;
export const notify = (workflow: string) =>
  `pg_notify(${channelOf(`'superstep_runs'`)}, ${workflow})`;

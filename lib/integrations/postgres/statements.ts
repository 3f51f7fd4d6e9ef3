import type { RecordRange, RunQuery } from '../../index';
import type { Tables } from './tables';

const THE_RUN = 'workflow = $1 AND run_id = $2';
const IS_FREE = '(holder IS NULL OR expires_at <= clock_timestamp())';
const expiry = (ttlMs: string) => `clock_timestamp() + ${ttlMs} * interval '1 millisecond'`;

export type Statements = ReturnType<typeof statementsOn>;

/**
 * Each operation is one statement: one round trip, atomic, and with no lock held while the client
 * thinks. `$1` is always the workflow and `$2` the run's id. A write gives a row if it won.
 */
export function statementsOn({ runs, records }: Tables) {
  const itsId = `(SELECT id FROM ${runs} WHERE ${THE_RUN})`;
  const insertRecord = `INSERT INTO ${records} (run, position, checkpoint, snapshot, text)
    SELECT id, $3::bigint, $4::boolean, $5::boolean, $6::text FROM run RETURNING 1`;
  return {
    create: `WITH run AS (
      INSERT INTO ${runs}
        (workflow, run_id, status, due, created_at, updated_at, asking, holder, expires_at)
      VALUES ($1, $2, $7, $8, $9, $9, $10, $11, ${expiry('$12')})
      ON CONFLICT (workflow, run_id) DO NOTHING RETURNING id
    ) ${insertRecord}`,

    append: `WITH run AS (
      UPDATE ${runs} SET
        length = length + 1, status = $7, due = $8, updated_at = $9, asking = $10,
        inbox = CASE WHEN $12 > inbox_read THEN inbox[$12 - inbox_read + 1:] ELSE inbox END,
        inbox_read = greatest(inbox_read, least($12, posted))
      WHERE ${THE_RUN} AND holder = $11 AND length = $3 RETURNING id
    ) ${insertRecord}`,

    truncate: `DELETE FROM ${records} WHERE run = ${itsId} AND position < $3`,

    head: `SELECT length, posted, inbox FROM ${runs} WHERE ${THE_RUN}`,

    post: `UPDATE ${runs} SET posted = $3, inbox = array_append(inbox, $4)
      WHERE ${THE_RUN} AND posted + 1 = $3 RETURNING 1`,

    acquire: `UPDATE ${runs} SET holder = $3, expires_at = ${expiry('$4')}
      WHERE ${THE_RUN} AND ($5 OR holder = $3 OR ${IS_FREE}) RETURNING 1`,

    /**
     * Here `$2` is a list of ids. Each is looked up by itself, since with stale statistics the planner
     * would read all the workflow's runs. Rows are locked in one order, so renewals cannot deadlock.
     */
    renew: `UPDATE ${runs} SET expires_at = ${expiry('$4')}
      WHERE id = ANY (ARRAY(
        SELECT (SELECT id FROM ${runs}
                WHERE workflow = $1 AND run_id = wanted AND holder = $3 FOR NO KEY UPDATE)
        FROM (SELECT unnest($2::text[]) COLLATE "C" AS wanted ORDER BY 1) AS ids
      )) RETURNING run_id, posted, nullif(inbox, '{}') AS inbox`,

    release: `UPDATE ${runs} SET holder = NULL WHERE ${THE_RUN} AND holder = $3`,

    delete: `DELETE FROM ${runs} WHERE ${THE_RUN}`,

    read({ only, newestFirst }: RecordRange): string {
      const flag = only === 'checkpoint' ? 'checkpoint' : only === 'snapshot' ? 'snapshot' : 'true';
      return `SELECT position, checkpoint, snapshot, text FROM ${records}
        WHERE run = ${itsId} AND position BETWEEN $3 AND $4 AND ${flag}
        ORDER BY position ${newestFirst ? 'DESC' : 'ASC'} LIMIT $5`;
    },

    /** Here `$2` is the cursor. The planner sees the values, so it drops the tests of those absent. */
    list({ hasPendingRequests, abandoned, newestFirst }: RunQuery): string {
      return `SELECT run_id, status, asking, created_at, updated_at FROM ${runs}
        WHERE workflow = $1
          AND ($2::text IS NULL OR run_id ${newestFirst ? '<' : '>'} $2)
          AND ($3::text IS NULL OR status = $3)
          ${hasPendingRequests ? 'AND asking' : ''}
          ${abandoned ? `AND (due OR posted > inbox_read) AND ${IS_FREE}` : ''}
        ORDER BY run_id ${newestFirst ? 'DESC' : 'ASC'} LIMIT $4`;
    },
  };
}

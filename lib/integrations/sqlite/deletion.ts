import type { RunKey } from '../storage/index';
import { LIMIT, type Connection } from './connection';
import { dropAbandoned, dropFilesOfRun } from './files';
import { dropRecords, UPDATED_AT } from './records';
import { THE_RUN } from './runs';

/** Dropping a file reads all its pages, so a purge ends its commit after this many bytes of files. */
const FILE_BYTES_PER_COMMIT = 16_000_000;

export const FINISHED = `superstep_runs INDEXED BY superstep_runs_finished
  WHERE workflow = @workflow AND (status = 'IDLE' OR status = 'CANCELLED')`;

const DELETABLE = `SELECT id FROM superstep_runs
  WHERE ${THE_RUN} AND (holder IS NULL OR holder = ? OR expires_at <= ?)`;
/** The last record is asked too, since version 1 lets `updated_at` lag in any status. */
const PURGEABLE = `SELECT id FROM ${FINISHED} AND updated_at <= @until AND ${UPDATED_AT} <= @until
  AND posted = inbox_read AND (holder IS NULL OR expires_at <= @now)
  ORDER BY updated_at ${LIMIT}`;

export function deleteRun(db: Connection, { workflow, runId }: RunKey, holder: string): boolean {
  const id = db.sql<number>(DELETABLE).pluck().get(workflow, runId, holder, Date.now());
  dropAbandoned(db);
  if (id !== undefined) dropRun(db, id);
  return id !== undefined;
}

export function purgeRuns(
  db: Connection,
  workflow: string,
  until: number,
  limit: number,
): { count: number; isDone: boolean } {
  const ids = db.sql<number>(PURGEABLE).pluck().all({ workflow, until, limit, now: Date.now() });
  dropAbandoned(db);
  let [count, bytes] = [0, 0];
  while (count < ids.length && bytes < FILE_BYTES_PER_COMMIT) bytes += dropRun(db, ids[count++]!);
  return { count, isDone: count === ids.length };
}

/** Gives the bytes of its files. A trigger drops the run's listing and its requests. */
function dropRun(db: Connection, id: number): number {
  const bytes = dropFilesOfRun(db, id);
  dropRecords(db, id);
  db.sql('DELETE FROM superstep_inbox WHERE run = ?').run(id);
  db.sql('DELETE FROM superstep_runs WHERE id = ?').run(id);
  return bytes;
}

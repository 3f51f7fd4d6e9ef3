import { leaseMsAfter } from '../../engine/takeovers';
import type { RunStatus } from '../../index';
import type {
  Backlog,
  ClaimedRun,
  ClaimQuery,
  Lease,
  RunKey,
  RunPulse,
  RunStats,
} from '../storage/index';
import { LIMIT, type Connection } from './connection';
import { FINISHED } from './deletion';
import { LENGTH, shortTail } from './records';
import { headOf, THE_RUN } from './runs';

/* `@at` is the caller's time, by which runs fall due. `@now` is the store's, by which leases lapse. */

const MAY_HAVE_WORK = 'workflow = @workflow AND (due OR posted > inbox_read)';
const IN_ANY_LINE = `superstep_runs INDEXED BY superstep_runs_with_work WHERE ${MAY_HAVE_WORK}`;
/** A `@line` that is NULL or undefined gives the runs that stand in none. */
const WITH_WORK = `${IN_ANY_LINE} AND line IS @line`;
const TAKEN_OVER = `superstep_runs INDEXED BY superstep_runs_taken_over
  WHERE ${MAY_HAVE_WORK} AND line IS @line AND takeovers > 0`;

/** `due_at` still counts, since the claim that woke the run may have had a later clock. */
const IS_AWAKE = 'wakes_at IS NULL AND (posted > inbox_read OR ifnull(due_at <= @at, 1))';
const MUST_WAKE = 'wakes_at <= @at';
const IS_FREE = '(holder IS NULL OR expires_at <= @now)';
const IS_CLAIMABLE = `${IS_FREE} AND (shunned_by IS NULL
  OR NOT EXISTS (SELECT 1 FROM json_each(shunned_by) WHERE value = @holder))`;
const TAKEOVERS = 'takeovers + ifnull(holder <> @holder, 0)';

const WAKE = `UPDATE superstep_runs SET wakes_at = NULL
  WHERE id IN (SELECT id FROM ${WITH_WORK} AND ${MUST_WAKE})`;
const nextIn = (runs: string) => `SELECT id, run_id, ${TAKEOVERS} FROM ${runs}
  AND ${IS_AWAKE} AND ${IS_CLAIMABLE} AND ${TAKEOVERS} BETWEEN @least AND @most
  AND (NOT @isResting OR status IN ('SLEEPING', 'IDLE_WITH_PENDING_REQUESTS'))
  ORDER BY priority DESC, created_at, serial ${LIMIT}`;
const [NEXT, NEXT_TAKEN_OVER] = [nextIn(WITH_WORK), nextIn(TAKEN_OVER)];
const TAKE = 'UPDATE superstep_runs SET holder = ?, expires_at = ? WHERE id = ?';
const COUNT_TAKEOVER = 'UPDATE superstep_runs SET takeovers = ? WHERE id = ?';

export function claimRuns(
  db: Connection,
  workflow: string,
  { holder, ttlMs }: Lease,
  { now: at, limit, line, isResting, takeovers: [least, most] }: ClaimQuery,
): ClaimedRun[] {
  const now = Date.now();
  db.sql(WAKE).run({ workflow, line, at });
  // A claim counts one takeover at most, so a search for more need not walk the whole queue.
  const next = db.sql<[number, string, number]>(least > 1 ? NEXT_TAKEN_OVER : NEXT).raw();
  return next
    .all({ workflow, line, holder, at, now, least, most, limit, isResting: isResting ? 1 : 0 })
    .map(([id, runId, takeovers]) => {
      db.sql(TAKE).run(holder, now + leaseMsAfter(takeovers, ttlMs), id);
      if (takeovers > 0) db.sql(COUNT_TAKEOVER).run(takeovers, id);
      const head = headOf(db, { workflow, runId })!;
      return { runId, takeovers, head, records: shortTail(db, id, head.length) };
    });
}

const BACKLOG = `SELECT
  EXISTS (SELECT 1 FROM ${WITH_WORK} AND ${IS_AWAKE} AND ${IS_CLAIMABLE})
    OR EXISTS (SELECT 1 FROM ${WITH_WORK} AND ${MUST_WAKE} AND ${IS_CLAIMABLE}),
  (SELECT wakes_at FROM ${WITH_WORK} AND wakes_at > @at ORDER BY wakes_at LIMIT 1),
  (SELECT updated_at FROM ${FINISHED} ORDER BY updated_at LIMIT 1)`;

export function backlogOf(db: Connection, workflow: string, holder: string, at: number): Backlog {
  const select = db.sql<[number, number | null, number | null]>(BACKLOG).raw();
  const [hasWork, dueAt, finishedAt] = select.get({
    workflow,
    line: null,
    holder,
    at,
    now: Date.now(),
  })!;
  return {
    hasWork: hasWork === 1,
    lines: linesOf(db, workflow),
    nextDueAt: dueAt ?? undefined,
    oldestFinishedAt: finishedAt ?? undefined,
  };
}

const NEXT_LINE = `SELECT line FROM ${IN_ANY_LINE} AND line > @line ORDER BY line LIMIT 1`;

/** One seek for each line, however many runs stand in it. */
function linesOf(db: Connection, workflow: string): string[] {
  const next = db.sql<string>(NEXT_LINE).pluck();
  const lines: string[] = [];
  for (let line; (line = next.get({ workflow, line: lines.at(-1) ?? '' }));) lines.push(line);
  return lines;
}

const PULSE = `SELECT ${LENGTH}, posted, status, due, inbox_read, holder NOT NULL AND expires_at > ?
  FROM superstep_runs WHERE ${THE_RUN}`;

export function pulseOf(db: Connection, { workflow, runId }: RunKey): RunPulse | undefined {
  const select = db.sql<[number, number, RunStatus, number, number, number]>(PULSE).raw();
  const row = select.get(Date.now(), workflow, runId);
  if (!row) return undefined;
  const [length, posted, status, due, inboxRead, isHeld] = row;
  return {
    length,
    posted,
    status,
    due: due === 1,
    hasInbox: posted > inboxRead,
    isHeld: isHeld === 1,
  };
}

const COUNTS = `SELECT status, sum(count) FROM superstep_counts
  WHERE workflow = ? AND count > 0 GROUP BY status`;
/** A release by version 1 leaves `expires_at` in the future. */
const SINCE = 'max(min(expires_at, @now), iif(due_at <= @at, due_at, 0)) AS since';
const OLDEST_DUE = `SELECT min(since) FROM (
  SELECT ${SINCE} FROM ${WITH_WORK} AND ${IS_AWAKE} AND ${IS_FREE}
  UNION ALL SELECT ${SINCE} FROM ${WITH_WORK} AND ${MUST_WAKE} AND ${IS_FREE}
  UNION ALL SELECT ${SINCE} FROM ${IN_ANY_LINE} AND line > '' AND ${IS_FREE})`;

export function statsOf(db: Connection, workflow: string, at: number): RunStats {
  const counts = Object.fromEntries(db.sql<[RunStatus, number]>(COUNTS).raw().all(workflow));
  const oldest = db
    .sql<number | null>(OLDEST_DUE)
    .pluck()
    .get({ workflow, line: null, at, now: Date.now() });
  return { counts, oldestDueAt: oldest ?? undefined };
}

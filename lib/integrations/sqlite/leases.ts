import { FATAL_TAKEOVERS } from '../../engine/takeovers';

import type { Lease, Renewal, RunInbox, RunKey } from '../storage/index';
import type { Connection } from './connection';
import { inboxOf, THE_RUN } from './runs';

const SHUNNERS_KEPT = 64;

/** Takes the time and the lease's `ttlMs`. This is `leaseMsAfter` in SQL. */
const EXTEND = `expires_at = ? + ? * (1 << min(takeovers, ${FATAL_TAKEOVERS}))`;
const TAKE = `UPDATE superstep_runs SET holder = ?, ${EXTEND}
  WHERE ${THE_RUN} AND (? OR holder IS NULL OR holder = ? OR expires_at <= ?)`;
/** Gives 0 for an empty inbox. */
const RENEW = `UPDATE superstep_runs SET ${EXTEND}
  WHERE ${THE_RUN} AND holder = ? RETURNING iif(posted > inbox_read, posted, 0)`;
const RELEASE = `UPDATE superstep_runs SET holder = NULL, expires_at = ?
  WHERE ${THE_RUN} AND holder = ?`;
const SHUNNERS = `SELECT shunned_by FROM superstep_runs WHERE ${THE_RUN}`;
const SHUN = `UPDATE superstep_runs SET shunned_by = ? WHERE ${THE_RUN}`;

export function takeLease(db: Connection, run: RunKey, lease: Lease, force: boolean): boolean {
  const { holder, ttlMs } = lease;
  const now = Date.now();
  const values = [holder, now, ttlMs, run.workflow, run.runId, Number(force), holder, now];
  return db.sql(TAKE).run(values).changes > 0;
}

export function renewLeases(
  db: Connection,
  workflow: string,
  runIds: readonly string[],
  { holder, ttlMs }: Lease,
): Renewal {
  const renew = db.sql<number>(RENEW).pluck();
  const now = Date.now();
  const [lost, mail]: [string[], RunInbox[]] = [[], []];
  for (const runId of runIds) {
    const posted = renew.get(now, ttlMs, workflow, runId, holder);
    if (posted === undefined) lost.push(runId);
    else if (posted > 0) mail.push({ runId, posted, inbox: inboxOf(db, { workflow, runId }) });
  }
  return { lost, mail };
}

export function releaseLease(db: Connection, run: RunKey, holder: string, shun?: boolean): void {
  const { workflow, runId } = run;
  const { changes } = db.sql(RELEASE).run(Date.now(), workflow, runId, holder);
  if (changes === 0 || !shun) return;
  const stored = db.sql<string | null>(SHUNNERS).pluck().get(workflow, runId);
  const others = (JSON.parse(stored ?? '[]') as string[]).filter((one) => one !== holder);
  db.sql(SHUN).run(JSON.stringify([...others, holder].slice(-SHUNNERS_KEPT)), workflow, runId);
}

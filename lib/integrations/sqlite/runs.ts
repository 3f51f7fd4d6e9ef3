import { isOver } from '../../engine/run';
import type { RunStatus } from '../../index';
import type { Lease, RunHead, RunKey, RunMark, StoredRecord } from '../storage/index';
import type { Connection } from './connection';
import { addListing, markRequests, replaceListing } from './listings';
import { insertRecord, LENGTH } from './records';
import { IDS, takeRunSerial } from './serials';

export const THE_RUN = 'workflow = ? AND run_id = ?';

export interface FoundRun {
  readonly id: number;
  readonly length: number;
  readonly holder: string | null;
  readonly status: RunStatus;
  readonly asking: number;
  readonly due: number;
  readonly dueAt: number | null;
  readonly line: string | null;
  readonly posted: number;
  readonly inboxRead: number;
  /** 0, or what the next append may have to clear: `TAKEN_OVER`, `NOTED` or both. */
  readonly flags: number;
}

const TAKEN_OVER = 1;
/** The row says something that holds only until the next record. */
const NOTED = 2;

type Columns = [
  number,
  number,
  string | null,
  RunStatus,
  number,
  number,
  number | null,
  string | null,
  number,
  number,
  number,
];

const FIND = `SELECT id, ${LENGTH}, holder, status, asking, due, due_at, line, posted, inbox_read,
    iif(takeovers, ${TAKEN_OVER}, 0) | iif(shunned_by IS NULL AND indexed_length IS NULL, 0, ${NOTED})
  FROM superstep_runs WHERE ${THE_RUN}`;

export function findRun(db: Connection, { workflow, runId }: RunKey): FoundRun | undefined {
  // Every append comes through here, and the driver makes a list faster than an object.
  const row = db.sql<Columns>(FIND).raw().get(workflow, runId);
  if (!row) return undefined;
  const [id, length, holder, status, asking, due, dueAt, line, posted, inboxRead, flags] = row;
  return { id, length, holder, status, asking, due, dueAt, line, posted, inboxRead, flags };
}

const INBOX = `SELECT text FROM superstep_inbox
  WHERE run = (SELECT id FROM superstep_runs WHERE ${THE_RUN}) AND position > ? ORDER BY position`;

export function inboxOf(db: Connection, { workflow, runId }: RunKey, after = 0): string[] {
  return db.sql<string>(INBOX).pluck().all(workflow, runId, after);
}

export function headOf(db: Connection, run: RunKey, after = 0): RunHead | undefined {
  const row = findRun(db, run);
  if (!row) return undefined;
  const inbox = row.posted > Math.max(row.inboxRead, after) ? inboxOf(db, run, after) : [];
  return { length: row.length, posted: row.posted, inbox };
}

const EXISTS = `SELECT 1 FROM superstep_runs WHERE ${THE_RUN}`;
const INSERT = `INSERT INTO superstep_runs (id, lap, workflow, run_id, priority, status, asking, due,
    due_at, wakes_at, line, holder, expires_at, created_at, updated_at, listed_length,
    length, posted, inbox_read)
  VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1, 0, 0)`;

export function createRun(
  db: Connection,
  { workflow, runId }: RunKey,
  record: StoredRecord,
  mark: RunMark,
  { lease, priority = 0 }: { lease?: Lease; priority?: number },
): boolean {
  if (db.sql(EXISTS).pluck().get(workflow, runId)) return false;
  const { status, hasPendingRequests, due, dueAt = null, line = null, at, listing } = mark;
  const serial = takeRunSerial(db);
  const id = serial % IDS;
  db.sql(INSERT).run(
    [id, Math.floor(serial / IDS), workflow, runId, priority],
    [status, Number(hasPendingRequests), Number(due), dueAt, dueAt, line],
    [lease?.holder ?? null, Date.now() + (lease?.ttlMs ?? 0), at, at, listing ? 1 : 0],
  );
  insertRecord(db, id, record, at);
  if (listing) addListing(db, id, listing);
  markRequests(db, id, mark);
  return true;
}

export function appendTo(
  db: Connection,
  run: RunKey,
  record: StoredRecord,
  mark: RunMark,
  holder: string,
): boolean {
  const row = findRun(db, run);
  if (row?.holder !== holder || row.length !== record.index) return false;
  insertRecord(db, row.id, record, mark.at);
  markRun(db, row, mark);
  if (mark.listing) replaceListing(db, row.id, mark.listing);
  markRequests(db, row.id, mark);
  return true;
}

const MARK = `UPDATE superstep_runs SET status = ?, asking = ?, due = ?, due_at = ?, wakes_at = ?,
    line = ?, inbox_read = ?, length = ?, updated_at = ?, holder = ?, expires_at = ifnull(?, expires_at),
    takeovers = iif(?, 0, takeovers), indexed_length = NULL,
    listed_length = iif(listed_length = length AND ifnull(indexed_length = ?, 1), ?, 0)
  WHERE id = ?`;

/** Follows an append to the run of `row`. Writes nothing if the mark is the same as before. */
function markRun(db: Connection, row: FoundRun, mark: RunMark): void {
  const { status, dueAt = null, line = null, at, hasProgressed, releases } = mark;
  const inboxRead = Math.max(row.inboxRead, Math.min(mark.inboxRead, row.posted));
  const [asking, due] = [Number(mark.hasPendingRequests), Number(mark.due)];
  const isSame =
    row.status === status &&
    row.asking === asking &&
    row.due === due &&
    row.dueAt === dueAt &&
    row.line === line &&
    row.inboxRead === inboxRead;
  const mustClear = row.flags & (hasProgressed ? TAKEN_OVER | NOTED : NOTED);
  // A purge finds finished runs by `updated_at`, so theirs must not lag.
  if (isSame && !mustClear && !releases && !isOver(mark)) return;
  db.sql(MARK).run(
    [status, asking, due, dueAt, dueAt, line, inboxRead, row.length + 1, at],
    releases ? [null, Date.now()] : [row.holder, null],
    [hasProgressed ? 1 : 0, row.length, row.length + 1, row.id],
  );
  if (inboxRead > row.inboxRead)
    db.sql('DELETE FROM superstep_inbox WHERE run = ? AND position <= ?').run(row.id, inboxRead);
}

/** For a run that had no work, `expires_at` moves up to the arrival of this. */
const POST = `UPDATE superstep_runs SET posted = @position, expires_at = iif(
    posted > inbox_read OR (due AND ifnull(due_at <= @now, 1)), expires_at, max(expires_at, @now))
  WHERE id = @id`;

export function postTo(db: Connection, run: RunKey, position: number, text: string): boolean {
  const row = findRun(db, run);
  if (!row || position !== row.posted + 1) return false;
  db.sql('INSERT INTO superstep_inbox VALUES (?, ?, ?)').run(row.id, position, text);
  db.sql(POST).run({ position, now: Date.now(), id: row.id });
  return true;
}

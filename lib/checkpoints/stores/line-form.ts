import { RUN_STATUSES } from '../../executors/run-status';
import { among, count, flag, listOf, number, object, optional, tagged, text } from '../forms';
import type { Lease, RunMark } from '../storage';
import type { RunHeader, Operation } from './run-header';

export type Line =
  | Operation
  /** Ends the segment. Later lines do not count, and the run goes on in the next one. */
  | { op: 'seal'; holder: string }
  /** Opens a segment. `ledger` is the stored name of the header that it starts from. */
  | { op: 'begin'; ledger: RunHeader };

const record = object({ index: count, checkpoint: flag, snapshot: flag });
const lease = object<Lease>({ holder: text, ttlMs: number });
const mark = object<RunMark>({
  status: among(...RUN_STATUSES),
  hasPendingRequests: flag,
  due: flag,
  inboxRead: count,
  at: number,
});

const header = object<RunHeader>({
  runId: text,
  createdAt: number,
  length: count,
  mark,
  holder: optional(text),
  expires: number,
  posted: count,
  inbox: listOf(text),
});

const line = tagged<Line, 'op'>('op', {
  create: { runId: text, record, mark, lease, now: number },
  append: { record, mark, holder: text },
  post: { position: count, entry: text },
  acquire: { lease, force: flag, now: number },
  renew: { lease, now: number },
  release: { holder: text },
  seal: { holder: text },
  begin: { ledger: header },
});

export function isLine(value: unknown): value is Line & { id?: unknown } {
  return line(value);
}

import { isOver } from '../../engine/run';
import { leaseMsAfter } from '../../engine/takeovers';
import type { Lease, RunHead, RunMark, StoredRecord } from '../storage';
import type { Listing, RunIndex, RunRow } from '../storage-lists';
import type { RunPulse } from '../storage-work';

const SHUNNERS_KEPT = 64;

/** All that a store knows about one run apart from its records. Plain JSON, and format 1 has no optional field. */
export interface RunHeader {
  readonly runId: string;
  readonly createdAt: number;
  readonly serial?: number;
  readonly priority?: number;
  readonly length: number;
  readonly mark: Standing;
  readonly holder: string | undefined;
  /** When the lease ends. For a run without one: when it was released, or its work arrived. */
  readonly expires: number;
  readonly takeovers?: number;
  readonly shunnedBy?: readonly string[];
  readonly posted: number;
  readonly inbox: readonly string[];
  readonly listing?: Listing;
  /** Oldest first. */
  readonly requests?: readonly OpenRequest[];
}

export type OpenRequest = readonly [requestId: string, createdAt: number, serial: number];

/** The part of a mark that holds until the next. */
export type Standing = Pick<
  RunMark,
  'status' | 'hasPendingRequests' | 'due' | 'dueAt' | 'line' | 'inboxRead' | 'at'
>;

type RecordFlags = Omit<StoredRecord, 'text'>;

/** `serial` is that of the run or of the first request that the operation makes. The rest count on from it. */
type Writing = { record: RecordFlags; mark: RunMark; serial?: number };

/** Operations carry their own time, so that whoever reads them later judges them the same way. */
export type Operation =
  | (Writing & { op: 'create'; runId: string; lease?: Lease; priority?: number; now: number })
  | (Writing & { op: 'append'; holder: string; now?: number })
  | { op: 'post'; position: number; entry: string; now?: number }
  /** With `claimAt` it is a worker's claim, which needs the run to have work by that time, and to stand in `line`. */
  | { op: 'acquire'; lease: Lease; force: boolean; now: number; claimAt?: number; line?: string }
  | { op: 'renew'; lease: Lease; now: number }
  | { op: 'release'; holder: string; shun?: boolean; now?: number }
  | { op: 'index'; length: number; index: RunIndex; serial: number };

/** The header after an operation, or nothing if the operation lost its race. */
export function after(header: RunHeader | undefined, operation: Operation): RunHeader | undefined {
  if (operation.op === 'create') return header ? undefined : created(operation);
  if (!header) return undefined;
  switch (operation.op) {
    case 'append':
      if (operation.holder !== header.holder || operation.record.index !== header.length) return;
      return appended(header, operation);
    case 'post': {
      const { position: posted, entry, now = 0 } = operation;
      if (posted !== header.posted + 1) return undefined;
      const isNews = !isHeld(header, now) && !hasWork(header, now);
      const expires = isNews ? now : header.expires;
      return { ...header, posted, inbox: [...header.inbox, entry], expires, shunnedBy: undefined };
    }
    case 'acquire': {
      const { lease, force, now, claimAt, line } = operation;
      if (claimAt === undefined) {
        const isBlocked = isHeld(header, now) && header.holder !== lease.holder;
        return isBlocked && !force ? undefined : leased(header, operation);
      }
      if (header.mark.line !== line || !isClaimable(header, lease.holder, claimAt, now)) return;
      return leased({ ...header, takeovers: takeoversFor(header, lease.holder) }, operation);
    }
    case 'renew':
      return header.holder === operation.lease.holder ? leased(header, operation) : undefined;
    case 'release': {
      const { holder, shun, now: expires = header.expires } = operation;
      if (header.holder !== holder) return undefined;
      const others = header.shunnedBy?.filter((one) => one !== holder) ?? [];
      const shunnedBy = shun ? [...others, holder].slice(-SHUNNERS_KEPT) : header.shunnedBy;
      return { ...header, holder: undefined, expires, shunnedBy };
    }
    case 'index': {
      const { length, index, serial } = operation;
      if (length !== header.length) return undefined;
      // Another process was first, and cursors may hold the serials that it gave.
      if (header.listing) return header;
      const requests = index.requests.map(([id, at], nth) => [id, at, serial + nth] as const);
      return { ...header, listing: index.listing, requests };
    }
  }
}

function created(operation: Extract<Operation, { op: 'create' }>): RunHeader {
  const { runId, mark, serial, priority, lease, now } = operation;
  return {
    runId,
    createdAt: mark.at,
    serial,
    priority,
    length: 1,
    mark: standingOf(mark),
    holder: lease?.holder,
    expires: now + (lease?.ttlMs ?? 0),
    takeovers: undefined,
    shunnedBy: undefined,
    posted: 0,
    inbox: [],
    listing: mark.listing,
    requests: requestsAfter(undefined, operation),
  };
}

/** Written out, since every record comes through here and spreading is slow. */
function appended(header: RunHeader, operation: Extract<Operation, { op: 'append' }>): RunHeader {
  const { mark, now } = operation;
  const read = header.inbox.length - (header.posted - mark.inboxRead);
  // Format 1 says nothing of its time, nor of the requests that its record opens and closes.
  const isListed = header.listing !== undefined && now !== undefined;
  return {
    runId: header.runId,
    createdAt: header.createdAt,
    serial: header.serial,
    priority: header.priority,
    length: header.length + 1,
    mark: standingOf(mark),
    holder: mark.releases ? undefined : header.holder,
    expires: mark.releases ? now! : header.expires,
    takeovers: mark.hasProgressed ? undefined : header.takeovers,
    shunnedBy: undefined,
    posted: header.posted,
    inbox: read > 0 ? header.inbox.slice(read) : header.inbox,
    listing: isListed ? (mark.listing ?? header.listing) : undefined,
    requests: requestsAfter(header.requests, operation),
  };
}

function standingOf(mark: RunMark): Standing {
  const { status, hasPendingRequests, due, dueAt, line, inboxRead, at } = mark;
  return { status, hasPendingRequests, due, dueAt, line, inboxRead, at };
}

function requestsAfter(requests: RunHeader['requests'], { mark, serial = 0 }: Writing) {
  const { asked = [], settled, at } = mark;
  if (asked.length === 0 && !settled) return requests;
  const closed = new Set(settled);
  const open = requests?.filter(([id]) => !closed.has(id)) ?? [];
  return open.concat(asked.map((id, nth) => [id, at, serial + nth] as const));
}

function leased(header: RunHeader, { lease, now }: { lease: Lease; now: number }): RunHeader {
  const expires = now + leaseMsAfter(header.takeovers ?? 0, lease.ttlMs);
  return { ...header, holder: lease.holder, expires };
}

/** The run's count of takeovers once `claimer` has claimed it. */
export function takeoversFor({ holder, takeovers = 0 }: RunHeader, claimer: string): number {
  return holder === undefined || holder === claimer ? takeovers : takeovers + 1;
}

/** Tells a run from an earlier one of the same id. */
export function isSameRun(a: RunHeader, b: RunHeader): boolean {
  return a.createdAt === b.createdAt && a.serial === b.serial;
}

export function isHeld({ holder, expires }: RunHeader, now: number): boolean {
  return holder !== undefined && expires > now;
}

export function hasWork(
  { mark: { due, dueAt = -Infinity }, inbox }: RunHeader,
  at: number,
): boolean {
  return inbox.length > 0 || (due && dueAt <= at);
}

/** `at` is the claimer's time, and `now` the store's. */
export function isClaimable(header: RunHeader, claimer: string, at: number, now: number): boolean {
  return hasWork(header, at) && !isHeld(header, now) && !header.shunnedBy?.includes(claimer);
}

export function isWaiting({ status }: Standing): boolean {
  return status === 'SLEEPING' || status === 'IDLE_WITH_PENDING_REQUESTS';
}

export function isPurgeable(header: RunHeader, until: number, now: number): boolean {
  const { mark, inbox } = header;
  return isOver(mark) && mark.at <= until && inbox.length === 0 && !isHeld(header, now);
}

export function headOf({ length, posted, inbox }: RunHeader, after = 0): RunHead {
  const skipped = after - (posted - inbox.length);
  return { length, posted, inbox: skipped > 0 ? inbox.slice(skipped) : inbox };
}

export function pulseOf(header: RunHeader, now: number): RunPulse {
  const { length, posted, inbox, mark } = header;
  const { status, due } = mark;
  return { length, posted, status, due, hasInbox: inbox.length > 0, isHeld: isHeld(header, now) };
}

export function rowOf({ runId, mark, createdAt, serial = 0, listing }: RunHeader): RunRow {
  const { status, hasPendingRequests, at: updatedAt } = mark;
  return {
    runId,
    status,
    hasPendingRequests,
    createdAt,
    serial,
    updatedAt,
    listing: listing?.text,
  };
}

import type { Lease, RunHead, RunMark, RunSummary, StoredRecord } from '../storage';

/** All that a store knows about one run apart from its records. Plain JSON. */
export interface RunHeader {
  readonly runId: string;
  readonly createdAt: number;
  readonly length: number;
  readonly mark: RunMark;
  readonly holder: string | undefined;
  readonly expires: number;
  readonly posted: number;
  readonly inbox: readonly string[];
}

type RecordFlags = Omit<StoredRecord, 'text'>;

/** Operations carry their own time, so that whoever reads them later judges them the same way. */
export type Operation =
  | { op: 'create'; runId: string; record: RecordFlags; mark: RunMark; lease: Lease; now: number }
  | { op: 'append'; record: RecordFlags; mark: RunMark; holder: string }
  | { op: 'post'; position: number; entry: string }
  | { op: 'acquire'; lease: Lease; force: boolean; now: number }
  | { op: 'renew'; lease: Lease; now: number }
  | { op: 'release'; holder: string };

/** The header after an operation, or nothing if the operation lost its race. */
export function after(header: RunHeader | undefined, operation: Operation): RunHeader | undefined {
  if (operation.op === 'create') {
    if (header) return undefined;
    const { runId, mark } = operation;
    return { runId, createdAt: mark.at, length: 1, mark, posted: 0, inbox: [], ...held(operation) };
  }
  if (!header) return undefined;
  switch (operation.op) {
    case 'append': {
      const { holder, record, mark } = operation;
      if (holder !== header.holder || record.index !== header.length) return undefined;
      const read = header.inbox.length - (header.posted - mark.inboxRead);
      const inbox = read > 0 ? header.inbox.slice(read) : header.inbox;
      const { runId, createdAt, length, expires, posted } = header;
      return { runId, createdAt, length: length + 1, mark, holder, expires, posted, inbox };
    }
    case 'post':
      if (operation.position !== header.posted + 1) return undefined;
      return { ...header, posted: operation.position, inbox: [...header.inbox, operation.entry] };
    case 'acquire': {
      const blocked = isHeld(header, operation.now) && header.holder !== operation.lease.holder;
      return blocked && !operation.force ? undefined : { ...header, ...held(operation) };
    }
    case 'renew':
      return header.holder === operation.lease.holder
        ? { ...header, ...held(operation) }
        : undefined;
    case 'release':
      return header.holder === operation.holder ? { ...header, holder: undefined } : undefined;
  }
}

function held({ lease, now }: { lease: Lease; now: number }) {
  return { holder: lease.holder, expires: now + lease.ttlMs };
}

export function isHeld({ holder, expires }: RunHeader, now: number): boolean {
  return holder !== undefined && expires > now;
}

export function isAbandoned(header: RunHeader, now: number): boolean {
  return !isHeld(header, now) && (header.mark.due || header.inbox.length > 0);
}

export function headOf({ length, posted, inbox }: RunHeader): RunHead {
  return { length, posted, inbox };
}

export function summaryOf({ runId, mark, createdAt }: RunHeader): RunSummary {
  const { status, hasPendingRequests, at: updatedAt } = mark;
  return { runId, status, hasPendingRequests, createdAt, updatedAt };
}

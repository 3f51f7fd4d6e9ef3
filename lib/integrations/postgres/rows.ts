import type { RequestRow, RunRow, RunStats } from '../../checkpoints/storage-lists';
import type { RunStatus } from '../../index';
import type { StoredRecord } from '../storage/index';

/** pg gives a `bigint` as text, unless the application has told it otherwise. */
type Int8 = string | number | bigint;

export type RawRecord = Omit<StoredRecord, 'index'> & { index: Int8 };
type RawPosition = { created_at: Int8; id: Int8; run_id: string };
export type RawRequest = RawPosition & { request_id: string };
export type RawStat = { status: RunStatus | null; value: Int8 | null };
export type RawRun = RawPosition & {
  status: RunStatus;
  asking: boolean;
  updated_at: Int8;
  listing: string | null;
};

export function recordOf({ index, checkpoint, snapshot, text }: RawRecord): StoredRecord {
  return { index: Number(index), checkpoint, snapshot, text };
}

export function runOf(row: RawRun): RunRow {
  return {
    ...placeOf(row),
    status: row.status,
    hasPendingRequests: row.asking,
    updatedAt: Number(row.updated_at),
    listing: row.listing ?? undefined,
  };
}

export function requestOf(row: RawRequest): RequestRow {
  return { ...placeOf(row), requestId: JSON.parse(row.request_id) as string };
}

export function statsOf(rows: readonly RawStat[]): RunStats {
  const counts: Partial<Record<RunStatus, number>> = {};
  let oldestDueAt: number | undefined;
  for (const { status, value } of rows) {
    if (status !== null) counts[status] = Number(value);
    else if (value !== null) oldestDueAt = Number(value);
  }
  return { counts, oldestDueAt };
}

function placeOf(row: RawPosition) {
  return { runId: row.run_id, createdAt: Number(row.created_at), serial: Number(row.id) };
}

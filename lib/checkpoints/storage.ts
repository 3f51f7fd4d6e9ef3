import type {
  CellChange,
  CellTexts,
  ClaimedRun,
  ClaimQuery,
  Poll,
  Polled,
  Queueing,
} from './storage-work';
import type {
  Listing,
  RequestFilter,
  RequestQuery,
  RequestRow,
  RunFilter,
  RunIndex,
  RunQuery,
  RunRow,
  RunStats,
} from './storage-lists';
import type { RunStatus } from '../executors/run-status';

/** Both parts are well-formed text of at most 256 characters without NUL, compared exactly. */
export interface RunKey {
  readonly workflow: string;
  readonly runId: string;
}

export interface StoredRecord {
  /** The position in the run's log, from 0. */
  readonly index: number;
  /** Well-formed text with no control characters below U+0020. It must come back unchanged. */
  readonly text: string;
  readonly checkpoint: boolean;
  readonly snapshot: boolean;
}

/** The bytes of a file in a chat. They are kept beside the run's log, and deleted with it. */
export interface StoredFile {
  /** The SHA-256 of `bytes`: 64 lower-case hex digits. */
  readonly digest: string;
  /** From 1 to 32,000,000 of them. */
  readonly bytes: Uint8Array;
}

/** What the store knows about a run without reading its records. Written with every record. */
export interface RunMark {
  readonly status: RunStatus;
  readonly hasPendingRequests: boolean;
  /** Whether a worker should take the run when nobody holds it. */
  readonly due: boolean;
  /** With `due`: not before this time, unless the inbox has something. */
  readonly dueAt?: number;
  /** With `due`, and no `dueAt`: the run stands in the line of this name, and only a claim of that line takes it. */
  readonly line?: string;
  /** Inbox entries up to this position are in the log now, so the store drops them. */
  readonly inboxRead: number;
  /** When the record was made, in whole milliseconds since 1970. */
  readonly at: number;
  /** Replaces the run's listing, if it has one. Record 0 always brings one. */
  readonly listing?: Listing;
  /** The ids of the requests that this record opens, in order. They were created `at`. */
  readonly asked?: readonly string[];
  /** The ids of those that it closes. */
  readonly settled?: readonly string[];
  /** Sets the run's count of takeovers back to 0. */
  readonly hasProgressed?: boolean;
  /** Only with record 0: the run's first files, each once. They are stored if and only if the record is. */
  readonly files?: readonly StoredFile[];
  /** The append also releases the lease. */
  readonly releases?: boolean;
}

export interface Lease {
  readonly holder: string;
  /** Each of a run's first five takeovers doubles this for that run, whoever takes or renews it. */
  readonly ttlMs: number;
}

/** What a holder must know of the runs that it has asked to renew. Both lists may be in any order. */
export interface Renewal {
  /** Not renewed: the run is missing, or its lease was released or taken by another holder. */
  readonly lost: readonly string[];
  /** The inboxes that are not empty, of those renewed. This is how a holder hears of a cancel. */
  readonly mail: readonly RunInbox[];
}

export interface RecordRange {
  /** Indexes, both included. */
  readonly from?: number;
  readonly to?: number;
  readonly only?: 'checkpoint' | 'snapshot';
  readonly newestFirst?: boolean;
  readonly limit: number;
}

export interface RunHead {
  /** The index that the next record must have. */
  readonly length: number;
  /** How many inbox entries were ever posted. */
  readonly posted: number;
  /** The last of those, not yet dropped, oldest first. */
  readonly inbox: readonly string[];
}

export interface RunInbox extends Pick<RunHead, 'posted' | 'inbox'> {
  readonly runId: string;
}

/**
 * Where runs are kept: for each, an append-only log, a lease and an inbox. Every method is atomic,
 * also between processes; one that takes many runs or cells, for each of them. A lost race gives
 * `false`, and only a fault of the store itself throws. Writes that are called side by side are
 * independent, so a store may send them as one batch.
 */
export interface CheckpointStorage {
  /** Writes record 0 and takes the lease. False if the run exists. */
  create(run: RunKey, record: StoredRecord, mark: RunMark, lease: Lease): Promise<boolean>;
  /** Writes record 0 with no lease. If the run exists, gives its last snapshot instead. */
  enqueue(
    run: RunKey,
    record: StoredRecord,
    mark: RunMark,
    queueing: Queueing,
  ): Promise<StoredRecord | undefined>;
  /** False unless `record` is the next one and `holder` was the last to take the lease. */
  append(run: RunKey, record: StoredRecord, mark: RunMark, holder: string): Promise<boolean>;
  read(run: RunKey, range: RecordRange): Promise<StoredRecord[]>;
  /** Drops the records before index `before`, which is that of a snapshot. */
  truncate(run: RunKey, before: number): Promise<void>;
  /** Its inbox leaves out the entries up to position `after`, which is 0 by default. */
  head(run: RunKey, after?: number): Promise<RunHead | undefined>;
  /** Adds to the inbox. False unless the run exists and `position` is one more than `posted`. */
  post(run: RunKey, position: number, text: string): Promise<boolean>;
  /**
   * Stores those of the distinct `files` that the run lacks. It stores none if the run is missing,
   * or if its files would then have more than `maxBytes` together. It needs no lease.
   */
  addFiles(
    run: RunKey,
    files: readonly StoredFile[],
    maxBytes: number,
  ): Promise<'stored' | 'missing' | 'full'>;
  /** The bytes, in parts of any size: most loads never join them. Nothing if the run has no such file. */
  readFile(run: RunKey, digest: string): Promise<Uint8Array[] | undefined>;
  /** False if the run is missing, or another holder's lease is live. It should work on a full disk. */
  delete(run: RunKey, holder: string): Promise<boolean>;

  /** False if the run is missing or, without `force`, while another holder's lease is live. */
  acquire(run: RunKey, lease: Lease, force: boolean): Promise<boolean>;
  /**
   * Extends the lease on each of up to 250 distinct runs, lapsed or not. Leases lapse while it
   * waits, so it should go ahead of other calls.
   */
  renew(workflow: string, runIds: readonly string[], lease: Lease): Promise<Renewal>;
  /**
   * Does nothing unless `holder` has the lease. With `shun`, that holder's claims and polls pass
   * the run over until its next record or inbox entry. The last 64 such holders are remembered.
   */
  release(run: RunKey, holder: string, shun?: boolean): Promise<void>;

  /**
   * Takes the leases of runs that have work and no live lease, by priority and then in order of
   * creation. A run has work if it is due by `now`, or its inbox has something. Taking a lapsed
   * lease that another holder never released counts one takeover.
   */
  claim(workflow: string, lease: Lease, query: ClaimQuery): Promise<ClaimedRun[]>;
  /** All that a process's workers and watchers wait for, in one query. It changes nothing. */
  poll(poll: Poll): Promise<Polled>;
  /**
   * Names a workflow that may have new work, sooner than the next poll would. A store that cannot
   * know never calls `onWork`. Gives the way to stop.
   */
  listen(onWork: (workflow: string) => void): () => void;
  /**
   * Deletes up to `limit` runs that are `IDLE` or `CANCELLED` since `until` or earlier, and have
   * neither an inbox entry nor a live lease. Gives how many.
   */
  purge(workflow: string, until: number, limit: number): Promise<number>;
  /** Changes each of up to 250 distinct cells that holds the expected text. It goes ahead, as `renew` does. */
  swap(changes: readonly CellChange[]): Promise<CellTexts>;

  /** In order of position, or the reverse with `newestFirst`. */
  list(workflow: string, query: RunQuery): Promise<RunRow[]>;
  count(workflow: string, filter: RunFilter): Promise<number>;
  /** The open requests, in order of position, or the reverse with `newestFirst`. */
  requests(workflow: string, query: RequestQuery): Promise<RequestRow[]>;
  countRequests(workflow: string, filter: RequestFilter): Promise<number>;
  /** Sets the listing and the requests of a run that lacks a listing. False unless its log has `length` records. */
  index(run: RunKey, length: number, index: RunIndex): Promise<boolean>;
  stats(workflow: string, now: number): Promise<RunStats>;
}

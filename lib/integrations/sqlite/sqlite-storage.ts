import { resolve } from 'node:path';
import type Sqlite from 'better-sqlite3';
import { corrupt } from '../../checkpoints/envelope';
import { noTransactions } from '../../checkpoints/stores/header-storage';
import { checkKeys, checkMilliseconds, invalidOption } from '../../errors/options';
import { storeClosed } from '../../errors/run-errors';
import { quote } from '../../errors/phrases';
import type { CheckpointStorage } from '../../index';
import type {
  CellChange,
  CellTexts,
  ClaimedRun,
  ClaimQuery,
  Lease,
  Poll,
  Polled,
  Queueing,
  RecordRange,
  Renewal,
  RequestFilter,
  RequestQuery,
  RequestRow,
  RunFilter,
  RunHead,
  RunIndex,
  RunKey,
  RunMark,
  RunQuery,
  RunRow,
  RunStats,
  StoredFile,
  StoredRecord,
} from '../storage/index';
import { swapCells, textOfCell } from './cells';
import { Connection, IN_MEMORY, type Settings } from './connection';
import { deleteRun, purgeRuns } from './deletion';
import { loadDriver } from './driver';
import { readFile } from './files';
import { countRequests, listRequests } from './find-requests';
import { countRuns, listRuns } from './find-runs';
import { releaseLease, renewLeases, takeLease } from './leases';
import { indexRun } from './listings';
import { dropRecords, lastSnapshot, readRecords } from './records';
import { appendTo, createRun, findRun, headOf, postTo } from './runs';
import { Upload } from './upload';
import { backlogOf, claimRuns, pulseOf, statsOf } from './work';
import { WriteQueue, type WriteKind } from './write-queue';

export interface SqliteStorageOptions {
  /**
   * `FULL`, the default, syncs every record to the disk. `NORMAL` is far faster and as safe against
   * a killed process, but a power cut may take back the last records.
   */
  readonly synchronous?: 'FULL' | 'NORMAL';
  /** How long to wait for another process's write. The wait blocks the event loop. Default 5,000. */
  readonly busyTimeoutMs?: number;
}

/** Keeps runs in a SQLite file on a local disk. Any number of processes may share it. */
export class SqliteCheckpointStorage implements CheckpointStorage {
  readonly #driver: typeof Sqlite;
  readonly #settings: Settings;
  readonly #listeners = new Set<(workflow: string) => void>();
  readonly #uploads = new Set<Promise<unknown>>();
  #connection: Connection | undefined;
  #writes: WriteQueue | undefined;
  #closed = false;

  /** The file, its folder and its tables are made at first use. */
  constructor(path: string, options: SqliteStorageOptions = {}) {
    if (typeof path !== 'string' || path === '') {
      throw invalidOption('The path of SqliteCheckpointStorage', "a file's path");
    }
    checkKeys('SqliteCheckpointStorage', options, ['synchronous', 'busyTimeoutMs']);
    const { synchronous = 'FULL', busyTimeoutMs = 5000 } = options;
    if (synchronous !== 'FULL' && synchronous !== 'NORMAL') {
      throw invalidOption('synchronous', '"FULL" or "NORMAL"');
    }
    checkMilliseconds('busyTimeoutMs', busyTimeoutMs);
    this.#settings = {
      path: path === IN_MEMORY ? path : resolve(path),
      synchronous,
      busyTimeoutMs,
    };
    this.#driver = loadDriver();
  }

  async create(run: RunKey, record: StoredRecord, mark: RunMark, lease: Lease): Promise<boolean> {
    return this.#writeFirst(run, mark, (db, attachFiles) => {
      const isMade = createRun(db, run, record, mark, { lease });
      if (isMade) attachFiles?.();
      return isMade;
    });
  }

  async enqueue(
    run: RunKey,
    record: StoredRecord,
    mark: RunMark,
    queueing: Queueing,
  ): Promise<StoredRecord | undefined> {
    const { priority, transaction, onlyIf } = queueing;
    if (transaction !== undefined) throw noTransactions();
    const found = await this.#writeFirst(run, mark, (db, attachFiles) => {
      if (onlyIf && textOfCell(db, onlyIf.name) !== onlyIf.text) return undefined;
      if (createRun(db, run, record, mark, { priority })) return void attachFiles?.();
      const snapshot = lastSnapshot(db, findRun(db, run)!.id);
      if (!snapshot) throw corrupt(`The run ${quote(run.runId)}`, 'has lost its snapshots');
      return snapshot;
    });
    if (!found) for (const listener of this.#listeners) listener(run.workflow);
    return found;
  }

  async append(run: RunKey, record: StoredRecord, mark: RunMark, holder: string): Promise<boolean> {
    return this.#write((db) => appendTo(db, run, record, mark, holder));
  }

  async read(run: RunKey, range: RecordRange): Promise<StoredRecord[]> {
    return this.#read((db) => {
      const row = findRun(db, run);
      return row ? readRecords(db, row.id, range) : [];
    });
  }

  async truncate(run: RunKey, before: number): Promise<void> {
    return this.#write((db) => {
      const row = findRun(db, run);
      if (row) dropRecords(db, row.id, before);
    }, 'deletion');
  }

  async head(run: RunKey, after?: number): Promise<RunHead | undefined> {
    return this.#read((db) => headOf(db, run, after));
  }

  async post(run: RunKey, position: number, text: string): Promise<boolean> {
    return this.#write((db) => postTo(db, run, position, text));
  }

  async addFiles(
    run: RunKey,
    files: readonly StoredFile[],
    maxBytes: number,
  ): Promise<'stored' | 'missing' | 'full'> {
    return this.#uploading(new Upload(this.#queue(), files).addTo(this.#open(), run, maxBytes));
  }

  async readFile(run: RunKey, digest: string): Promise<Uint8Array[] | undefined> {
    return this.#read((db) => readFile(db, run, digest));
  }

  async delete(run: RunKey, holder: string): Promise<boolean> {
    return this.#write((db) => deleteRun(db, run, holder), 'deletion');
  }

  async acquire(run: RunKey, lease: Lease, force: boolean): Promise<boolean> {
    return this.#write((db) => takeLease(db, run, lease, force), 'unsynced');
  }

  /** Never queued, so that leases last however many writes wait. */
  async renew(workflow: string, runIds: readonly string[], lease: Lease): Promise<Renewal> {
    return this.#queue().writeNow((db) => renewLeases(db, workflow, runIds, lease), 'unsynced');
  }

  async release(run: RunKey, holder: string, shun?: boolean): Promise<void> {
    return this.#write((db) => releaseLease(db, run, holder, shun), 'unsynced');
  }

  async claim(workflow: string, lease: Lease, query: ClaimQuery): Promise<ClaimedRun[]> {
    return this.#write((db) => claimRuns(db, workflow, lease, query), 'unsynced');
  }

  async poll({ now, workflows, runs }: Poll): Promise<Polled> {
    return this.#read((db) => ({
      workflows: workflows.map(({ workflow, holder }) => backlogOf(db, workflow, holder, now)),
      runs: runs.map((run) => pulseOf(db, run)),
    }));
  }

  /** Only what is enqueued through this very object is heard. */
  listen(onWork: (workflow: string) => void): () => void {
    const listener = (workflow: string) => onWork(workflow);
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  async purge(workflow: string, until: number, limit: number): Promise<number> {
    for (let total = 0; ;) {
      const purge = (db: Connection) => purgeRuns(db, workflow, until, limit - total);
      const { count, isDone } = await this.#write(purge, 'deletion');
      total += count;
      if (isDone) return total;
    }
  }

  /** A cell is not flushed by itself, but no record or deletion reaches the disk ahead of it. */
  async swap(changes: readonly CellChange[]): Promise<CellTexts> {
    const swap = (db: Connection) => swapCells(db, changes);
    const onlyReads = changes.every(({ expected, text }) => expected === text);
    return onlyReads ? this.#read(swap) : this.#queue().writeNow(swap, 'unsynced');
  }

  async list(workflow: string, query: RunQuery): Promise<RunRow[]> {
    return this.#read((db) => listRuns(db, workflow, query));
  }

  async count(workflow: string, filter: RunFilter): Promise<number> {
    return this.#read((db) => countRuns(db, workflow, filter));
  }

  async requests(workflow: string, query: RequestQuery): Promise<RequestRow[]> {
    return this.#read((db) => listRequests(db, workflow, query));
  }

  async countRequests(workflow: string, filter: RequestFilter): Promise<number> {
    return this.#read((db) => countRequests(db, workflow, filter));
  }

  async index(run: RunKey, length: number, index: RunIndex): Promise<boolean> {
    // Not flushed, since a listing that a power cut takes back is made again.
    return this.#write((db) => {
      const row = findRun(db, run);
      if (row?.length !== length) return false;
      indexRun(db, row.id, length, index);
      return true;
    }, 'unsynced');
  }

  async stats(workflow: string, now: number): Promise<RunStats> {
    return this.#read((db) => statsOf(db, workflow, now));
  }

  /** Closes the file for good. Stop the runs first, with `workflow.runs.shutdown()`. */
  async close(): Promise<void> {
    this.#closed = true;
    if (this.#uploads.size > 0) await Promise.allSettled(this.#uploads);
    this.#writes?.flush();
    this.#connection?.close();
    this.#connection = undefined;
  }

  #open(): Connection {
    if (this.#closed) throw storeClosed('SqliteCheckpointStorage');
    return (this.#connection ??= Connection.open(this.#driver, this.#settings));
  }

  #queue(): WriteQueue {
    const db = this.#open();
    return (this.#writes ??= new WriteQueue(db));
  }

  #read<T>(action: (db: Connection) => T): T {
    const db = this.#open();
    return db.reading(() => action(db));
  }

  #writeFirst<T>(
    run: RunKey,
    { files }: RunMark,
    create: (db: Connection, attachFiles?: () => void) => T,
  ): T | Promise<T> {
    if (!files?.length) return this.#write(create);
    return this.#uploading(new Upload(this.#queue(), files).withNewRun(run, create));
  }

  #uploading<T>(upload: Promise<T>): Promise<T> {
    this.#uploads.add(upload);
    return upload.finally(() => this.#uploads.delete(upload));
  }

  #write<T>(action: (db: Connection) => T, kind: WriteKind = 'synced'): T | Promise<T> {
    return this.#queue().write(action, kind);
  }
}

import { resolve } from 'node:path';
import type Sqlite from 'better-sqlite3';
import { checkKeys, checkMilliseconds, invalidOption } from '../../errors/options';
import type {
  CheckpointStorage,
  Lease,
  RecordRange,
  Renewal,
  RunHead,
  RunKey,
  RunMark,
  RunQuery,
  RunSummary,
  StoredRecord,
} from '../../index';
import { Connection, IN_MEMORY, type Settings } from './connection';
import { loadDriver } from './driver';
import { releaseLease, renewLeases, takeLease } from './leases';
import { dropRecords, insertRecord, readRecords } from './records';
import { findRun, inboxOf, insertRun, listRuns, markRun } from './runs';
import { WriteQueue } from './write-queue';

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
    return this.#write((db) => {
      const id = insertRun(db, run, mark, lease);
      if (id !== undefined) insertRecord(db, id, record, mark.at);
      return id !== undefined;
    });
  }

  async append(run: RunKey, record: StoredRecord, mark: RunMark, holder: string): Promise<boolean> {
    return this.#write((db) => {
      const row = findRun(db, run);
      if (row?.holder !== holder || row.length !== record.index) return false;
      insertRecord(db, row.id, record, mark.at);
      markRun(db, row, mark);
      return true;
    });
  }

  async read(run: RunKey, range: RecordRange): Promise<StoredRecord[]> {
    const db = this.#open();
    return db.reading(() => {
      const row = findRun(db, run);
      return row ? readRecords(db, row.id, range) : [];
    });
  }

  async truncate(run: RunKey, before: number): Promise<void> {
    return this.#write((db) => {
      const row = findRun(db, run);
      if (row) dropRecords(db, row.id, before);
    });
  }

  async head(run: RunKey): Promise<RunHead | undefined> {
    const db = this.#open();
    return db.reading(() => {
      const row = findRun(db, run);
      if (!row) return undefined;
      const inbox = row.posted > row.inboxRead ? inboxOf(db, run) : [];
      return { length: row.length, posted: row.posted, inbox };
    });
  }

  async post(run: RunKey, position: number, text: string): Promise<boolean> {
    return this.#write((db) => {
      const row = findRun(db, run);
      if (!row || position !== row.posted + 1) return false;
      db.sql('INSERT INTO superstep_inbox VALUES (?, ?, ?)').run(row.id, position, text);
      db.sql('UPDATE superstep_runs SET posted = ? WHERE id = ?').run(position, row.id);
      return true;
    });
  }

  async acquire(run: RunKey, lease: Lease, force: boolean): Promise<boolean> {
    return this.#changeLease((db) => takeLease(db, run, lease, force));
  }

  /** Never queued, so that leases last however many writes wait. */
  async renew(workflow: string, runIds: readonly string[], lease: Lease): Promise<Renewal> {
    const db = this.#open();
    return db.unsynced(() => db.writing(() => renewLeases(db, workflow, runIds, lease)));
  }

  async release(run: RunKey, holder: string): Promise<void> {
    return this.#changeLease((db) => releaseLease(db, run, holder));
  }

  async delete(run: RunKey): Promise<void> {
    return this.#write((db) => {
      const row = findRun(db, run);
      if (!row) return;
      dropRecords(db, row.id);
      db.sql('DELETE FROM superstep_inbox WHERE run = ?').run(row.id);
      db.sql('DELETE FROM superstep_runs WHERE id = ?').run(row.id);
    });
  }

  async list(workflow: string, query: RunQuery): Promise<RunSummary[]> {
    return listRuns(this.#open(), workflow, query);
  }

  /** Closes the file for good. Stop the runs first, with `workflow.runs.shutdown()`. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#writes?.flush();
    this.#connection?.close();
    this.#connection = undefined;
  }

  #open(): Connection {
    if (this.#closed) throw new Error('this SqliteCheckpointStorage was closed');
    return (this.#connection ??= Connection.open(this.#driver, this.#settings));
  }

  #write<T>(action: (db: Connection) => T, isSynced = true): T | Promise<T> {
    const db = this.#open();
    return (this.#writes ??= new WriteQueue(db)).write(action, isSynced);
  }

  #changeLease<T>(action: (db: Connection) => T): T | Promise<T> {
    return this.#write(action, false);
  }
}

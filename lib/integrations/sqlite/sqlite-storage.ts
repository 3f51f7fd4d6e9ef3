import { resolve } from 'node:path';
import type Sqlite from 'better-sqlite3';
import { checkKeys, checkMilliseconds, invalidOption } from '../../errors/options';
import type {
  CheckpointStorage,
  Lease,
  RecordRange,
  RunHead,
  RunKey,
  RunMark,
  RunQuery,
  RunSummary,
  StoredRecord,
} from '../../index';
import { loadPeer } from '../checks';
import { Connection, IN_MEMORY, type Settings } from './connection';
import { dropRecords, insertRecord, readRecords } from './records';
import { findRun, insertRun, listRuns, markRun, THE_RUN } from './runs';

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
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- it may not be installed
    const load = () => require('better-sqlite3') as typeof Sqlite;
    this.#driver = loadPeer('superstep/sqlite', 'better-sqlite3', 12, load);
  }

  async create(run: RunKey, record: StoredRecord, mark: RunMark, lease: Lease): Promise<boolean> {
    const db = this.#open();
    return db.writing(() => {
      const id = insertRun(db, run, mark, lease);
      if (id !== undefined) insertRecord(db, id, record, mark.at);
      return id !== undefined;
    });
  }

  async append(run: RunKey, record: StoredRecord, mark: RunMark, holder: string): Promise<boolean> {
    const db = this.#open();
    return db.writing(() => {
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
    const db = this.#open();
    db.writing(() => {
      const row = findRun(db, run);
      if (row) dropRecords(db, row.id, before);
    });
  }

  async head(run: RunKey): Promise<RunHead | undefined> {
    const db = this.#open();
    return db.reading(() => {
      const row = findRun(db, run);
      if (!row) return undefined;
      const entries = db.sql<string>(
        'SELECT text FROM superstep_inbox WHERE run = ? ORDER BY position',
      );
      return { length: row.length, posted: row.posted, inbox: entries.pluck().all(row.id) };
    });
  }

  async post(run: RunKey, position: number, text: string): Promise<boolean> {
    const db = this.#open();
    return db.writing(() => {
      const row = findRun(db, run);
      if (!row || position !== row.posted + 1) return false;
      db.sql('INSERT INTO superstep_inbox VALUES (?, ?, ?)').run(row.id, position, text);
      db.sql('UPDATE superstep_runs SET posted = ? WHERE id = ?').run(position, row.id);
      return true;
    });
  }

  async acquire(run: RunKey, { holder, ttlMs }: Lease, force: boolean): Promise<boolean> {
    const now = Date.now();
    return this.#changeLease(
      `SET holder = ?, expires_at = ?
       WHERE ${THE_RUN} AND (? OR holder IS NULL OR holder = ? OR expires_at <= ?)`,
      [holder, now + ttlMs, run.workflow, run.runId, Number(force), holder, now],
    );
  }

  async renew({ workflow, runId }: RunKey, { holder, ttlMs }: Lease): Promise<boolean> {
    const values = [Date.now() + ttlMs, workflow, runId, holder];
    return this.#changeLease(`SET expires_at = ? WHERE ${THE_RUN} AND holder = ?`, values);
  }

  async release({ workflow, runId }: RunKey, holder: string): Promise<void> {
    const values = [workflow, runId, holder];
    this.#changeLease(`SET holder = NULL WHERE ${THE_RUN} AND holder = ?`, values);
  }

  async delete(run: RunKey): Promise<void> {
    const db = this.#open();
    db.writing(() => {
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
    this.#connection?.close();
    this.#connection = undefined;
  }

  #open(): Connection {
    if (this.#closed) throw new Error('this SqliteCheckpointStorage was closed');
    return (this.#connection ??= Connection.open(this.#driver, this.#settings));
  }

  #changeLease(change: string, values: readonly unknown[]): boolean {
    const db = this.#open();
    return db.unsynced(() => db.sql(`UPDATE superstep_runs ${change}`).run(values).changes > 0);
  }
}

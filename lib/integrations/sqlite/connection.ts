import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type Sqlite from 'better-sqlite3';
import { isOutOfRoom, Reserve } from './reserve';
import { migrate } from './schema';

export const IN_MEMORY = ':memory:';
/** Without the sign, SQLite plans by the bound value, and so compiles the statement at every use. */
export const LIMIT = 'LIMIT +@limit';

/** A commit writes whole pages, and records leave the rest of a page empty: small is best for both. */
const PAGE_BYTES = 1024;
/** SQLite's default of 1,000 is meant for pages four times the size. */
const PAGES_PER_WAL_CHECKPOINT = 4000;
/** Enough for the database to take in a whole log, with some left for a deletion. */
const RESERVED_PAGES = 1.25 * PAGES_PER_WAL_CHECKPOINT;
const WAL_RETRY_MS = 5;

export interface Settings {
  readonly path: string;
  readonly synchronous: 'FULL' | 'NORMAL';
  readonly busyTimeoutMs: number;
}

/** An open database whose tables are ready. */
export class Connection {
  readonly reserve: Reserve;
  private readonly statements = new Map<string, Sqlite.Statement>();
  private readonly transaction: Sqlite.Transaction<(action: () => unknown) => unknown>;

  private constructor(
    private readonly database: Sqlite.Database,
    private readonly settings: Settings,
  ) {
    this.transaction = database.transaction((action) => action());
    this.reserve = new Reserve(database, RESERVED_PAGES);
  }

  static open(Database: typeof Sqlite, settings: Settings): Connection {
    try {
      return Connection.connect(Database, settings);
    } catch (error) {
      if (!isOutOfRoom(error)) throw error;
      return Reserve.lend(settings.path, () => Connection.connect(Database, settings));
    }
  }

  private static connect(Database: typeof Sqlite, settings: Settings): Connection {
    const { path, synchronous, busyTimeoutMs } = settings;
    if (path !== IN_MEMORY) mkdirSync(dirname(path), { recursive: true });
    const isNew = path !== IN_MEMORY && !existsSync(path);
    const database = new Database(path, { timeout: busyTimeoutMs });
    try {
      // Runs hold users' data. SQLite gives its log the same permissions.
      if (isNew) chmodSync(path, 0o600);
      // This has no effect on a database that exists already.
      database.pragma(`page_size = ${PAGE_BYTES}`);
      switchToWal(database, busyTimeoutMs);
      database.pragma(`wal_autocheckpoint = ${PAGES_PER_WAL_CHECKPOINT}`);
      database.pragma(`synchronous = ${synchronous}`);
      // On macOS a plain fsync stops at the drive's cache.
      database.pragma('fullfsync = ON');
      migrate(database);
      return new Connection(database, settings);
    } catch (error) {
      database.close();
      throw error;
    }
  }

  /** Values are always bound, so there are only a few dozen texts to keep. */
  sql<Row = unknown>(text: string): Sqlite.Statement<unknown[], Row> {
    let statement = this.statements.get(text);
    if (!statement) this.statements.set(text, (statement = this.database.prepare(text)));
    return statement as Sqlite.Statement<unknown[], Row>;
  }

  reading<T>(action: () => T): T {
    return this.transaction.deferred(action) as T;
  }

  /** Locks at the start: a reader that turns writer is refused without waiting. */
  writing<T>(action: () => T): T {
    return this.transaction.immediate(action) as T;
  }

  /** For leases. They end with their process anyway, so they need not survive a power cut. */
  unsynced<T>(action: () => T): T {
    if (this.settings.synchronous === 'NORMAL') return action();
    this.database.exec('PRAGMA synchronous = NORMAL');
    try {
      return action();
    } finally {
      this.database.exec('PRAGMA synchronous = FULL');
    }
  }

  close(): void {
    this.database.close();
  }
}

/** When two processes switch a new file at once, SQLite refuses one without waiting. */
function switchToWal(database: Sqlite.Database, patienceMs: number): void {
  const deadline = performance.now() + patienceMs;
  for (;;) {
    try {
      database.pragma('journal_mode = WAL');
      return;
    } catch (error) {
      const isBusy = (error as { code?: string }).code?.startsWith('SQLITE_BUSY');
      if (!isBusy || performance.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, WAL_RETRY_MS);
    }
  }
}

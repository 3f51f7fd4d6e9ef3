import { checkKeys, checkMilliseconds, finite, invalidOption } from '../../errors/options';
import type {
  CheckpointStorage,
  Lease,
  RecordRange,
  Renewal,
  RunHead,
  RunKey,
  RunMark,
  RunQuery,
  RunStatus,
  RunSummary,
  StoredRecord,
} from '../../index';
import { Database } from './database';
import type { PostgresPool } from './pool';
import { migrate } from './schema';
import { statementsOn, type Statements } from './statements';
import { tablesIn, type Tables } from './tables';

export interface PostgresStorageOptions {
  /** The exact name of the tables' schema, which is made if it is missing. By default, `search_path` decides. */
  readonly schema?: string;
  /** The limit for one query, with connecting but not the wait behind others. Default 10,000. */
  readonly timeoutMs?: number;
}

/** pg gives a `bigint` as text, unless the application has told it otherwise. */
type Int8 = string | number | bigint;
type RecordRow = Omit<StoredRecord, 'index'> & { position: Int8 };
type HeadRow = { length: Int8; posted: Int8; inbox: string[] };
type RenewedRow = { run_id: string; posted: Int8; inbox: string[] | null };
type RunRow = {
  run_id: string;
  status: RunStatus;
  asking: boolean;
  created_at: Int8;
  updated_at: Int8;
};

/** Keeps runs in PostgreSQL. Any number of processes on any number of machines may share it. */
export class PostgresCheckpointStorage implements CheckpointStorage {
  readonly #database: Database;
  readonly #tables: Tables;
  readonly #sql: Statements;
  readonly #underWay = new Set<Promise<unknown>>();
  #ready: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  /** It connects, and makes its tables, at first use. */
  constructor(poolOrUrl: PostgresPool | string, options: PostgresStorageOptions = {}) {
    if (typeof poolOrUrl === 'string' ? poolOrUrl === '' : !isPool(poolOrUrl)) {
      throw invalidOption('The database of PostgresCheckpointStorage', 'a pg.Pool or a URL');
    }
    checkKeys('PostgresCheckpointStorage', options, ['schema', 'timeoutMs']);
    const { schema, timeoutMs = 10_000 } = options;
    checkMilliseconds('timeoutMs', timeoutMs);
    this.#tables = tablesIn(schema);
    this.#sql = statementsOn(this.#tables);
    this.#database = new Database(poolOrUrl, timeoutMs);
  }

  create(run: RunKey, record: StoredRecord, mark: RunMark, lease: Lease): Promise<boolean> {
    return this.#wins(this.#sql.create, run, ...valuesOf(record, mark), lease.holder, lease.ttlMs);
  }

  append(run: RunKey, record: StoredRecord, mark: RunMark, holder: string): Promise<boolean> {
    return this.#wins(this.#sql.append, run, ...valuesOf(record, mark), holder, mark.inboxRead);
  }

  async read({ workflow, runId }: RunKey, range: RecordRange): Promise<StoredRecord[]> {
    const { from = 0, to = Infinity, limit } = range;
    const bounds = [from, to, limit].map(finite);
    const rows = await this.#query<RecordRow>(this.#sql.read(range), [workflow, runId, ...bounds]);
    return rows.map(({ position, ...record }) => ({ index: Number(position), ...record }));
  }

  async truncate({ workflow, runId }: RunKey, before: number): Promise<void> {
    await this.#query(this.#sql.truncate, [workflow, runId, before]);
  }

  async head({ workflow, runId }: RunKey): Promise<RunHead | undefined> {
    const [row] = await this.#query<HeadRow>(this.#sql.head, [workflow, runId]);
    return row && { length: Number(row.length), posted: Number(row.posted), inbox: row.inbox };
  }

  post(run: RunKey, position: number, text: string): Promise<boolean> {
    return this.#wins(this.#sql.post, run, position, text);
  }

  acquire(run: RunKey, { holder, ttlMs }: Lease, force: boolean): Promise<boolean> {
    return this.#wins(this.#sql.acquire, run, holder, ttlMs, force);
  }

  async renew(workflow: string, runIds: readonly string[], lease: Lease): Promise<Renewal> {
    const values = [workflow, runIds, lease.holder, lease.ttlMs];
    const rows = await this.#query<RenewedRow>(this.#sql.renew, values, true);
    const renewed = new Set(rows.map((row) => row.run_id));
    return {
      lost: runIds.filter((runId) => !renewed.has(runId)),
      mail: rows.flatMap(({ run_id: runId, posted, inbox }) =>
        inbox ? { runId, posted: Number(posted), inbox } : [],
      ),
    };
  }

  async release({ workflow, runId }: RunKey, holder: string): Promise<void> {
    await this.#query(this.#sql.release, [workflow, runId, holder]);
  }

  async delete({ workflow, runId }: RunKey): Promise<void> {
    await this.#query(this.#sql.delete, [workflow, runId]);
  }

  async list(workflow: string, query: RunQuery): Promise<RunSummary[]> {
    const { cursor, status, limit } = query;
    const rows = await this.#query<RunRow>(this.#sql.list(query), [
      workflow,
      cursor,
      status,
      limit,
    ]);
    return rows.map((row) => ({
      runId: row.run_id,
      status: row.status,
      hasPendingRequests: row.asking,
      createdAt: Number(row.created_at),
      updatedAt: Number(row.updated_at),
    }));
  }

  /** Ends the pool if the store made it. Stop the runs first, with `workflow.runs.shutdown()`. */
  close(): Promise<void> {
    // A pool that ends never serves the queries in its queue, so they go first.
    return (this.#closing ??= Promise.allSettled(this.#underWay).then(() =>
      this.#database.close(),
    ));
  }

  async #wins(text: string, { workflow, runId }: RunKey, ...values: unknown[]): Promise<boolean> {
    return (await this.#query(text, [workflow, runId, ...values])).length > 0;
  }

  async #query<Row>(text: string, values: unknown[], isUrgent = false): Promise<Row[]> {
    if (this.#closing) throw new Error('this PostgresCheckpointStorage was closed');
    this.#ready ??= migrate(this.#database, this.#tables).catch((error: unknown) => {
      this.#ready = undefined;
      throw error;
    });
    const rows = this.#ready.then(() =>
      this.#database[isUrgent ? 'query' : 'queryInTurn']<Row>(text, values),
    );
    this.#underWay.add(rows);
    return rows.finally(() => this.#underWay.delete(rows));
  }
}

/** A `pg.Client` has `connect` and `on` too, but is one connection and cannot be shared. */
function isPool(value: Partial<PostgresPool> | undefined): boolean {
  return (
    typeof value?.connect === 'function' &&
    typeof value.on === 'function' &&
    !('escapeLiteral' in value)
  );
}

function valuesOf({ index, checkpoint, snapshot, text }: StoredRecord, mark: RunMark): unknown[] {
  return [
    index,
    checkpoint,
    snapshot,
    text,
    mark.status,
    mark.due,
    mark.at,
    mark.hasPendingRequests,
  ];
}

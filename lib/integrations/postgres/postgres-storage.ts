import { corrupt } from '../../checkpoints/envelope';
import type {
  CheckpointStorage,
  Lease,
  RecordRange,
  Renewal,
  RunHead,
  RunKey,
  RunMark,
  StoredFile,
  StoredRecord,
} from '../../checkpoints/storage';
import type * as Lists from '../../checkpoints/storage-lists';
import type * as Work from '../../checkpoints/storage-work';
import { checkKeys, checkMilliseconds, finite, invalidOption } from '../../errors/options';
import { quote } from '../../errors/phrases';
import { Batches } from './batches';
import type { Database, Route } from './database';
import { readFile, sendingOf } from './files';
import { Heads } from './heads';
import type { PostgresPool } from './pool';
import { recordOf, requestOf, runOf, statsOf } from './rows';
import type { RawRecord, RawRequest, RawRun, RawStat } from './rows';
import {
  countScript,
  listScript,
  requestCountScript,
  requestsScript,
  statsScript,
} from './searches';
import { Session } from './session';
import { LOCK_NOT_AVAILABLE, stateOf } from './sql';
import type { Queryable } from './statements';
import { tablesIn, type Tables } from './tables';
import { recordWrite, releaseWrite, storedRequestId, valuesOf } from './write-forms';
import type { Write, Written } from './write-forms';

export interface PostgresStorageOptions {
  /** The exact name of the tables' schema, which is made if it is missing. By default, `search_path` decides. */
  readonly schema?: string;
  /** The limit for one query, with connecting but not the wait behind others. Default 10,000. */
  readonly timeoutMs?: number;
}

const URGENT: Route = { isUrgent: true };
const LAST_SNAPSHOT: RecordRange = { only: 'snapshot', newestFirst: true, limit: 1 };
const MOST_CREATE_TRIES = 20;
/** How long a renewal waits for a run whose row is locked. That is nearly always its own append. */
const RENEWAL_PATIENCE_MS = 500;

/** Keeps runs in PostgreSQL. Any number of processes on any number of machines may share it. */
export class PostgresCheckpointStorage implements CheckpointStorage {
  readonly #tables: Tables;
  readonly #session: Session;
  readonly #database: Database;
  readonly #batches: Batches;
  readonly #heads: Heads;

  /** It connects, and makes its tables, at first use. */
  constructor(poolOrUrl: PostgresPool | string, options: PostgresStorageOptions = {}) {
    if (typeof poolOrUrl === 'string' ? poolOrUrl === '' : !isPool(poolOrUrl)) {
      throw invalidOption('The database of PostgresCheckpointStorage', 'a pg.Pool or a URL');
    }
    checkKeys('PostgresCheckpointStorage', options, ['schema', 'timeoutMs']);
    const { schema, timeoutMs = 10_000 } = options;
    checkMilliseconds('timeoutMs', timeoutMs);
    this.#tables = tablesIn(schema);
    this.#session = new Session(poolOrUrl, this.#tables, timeoutMs);
    this.#database = this.#session.database;
    this.#batches = new Batches(this.#database);
    this.#heads = new Heads({
      head: async ({ workflow, runId }, after) =>
        (await this.#database.call<RunHead | null>('head', [workflow, runId, whole(after)])) ??
        undefined,
      pulses: async (runs) => (await this.#poll({ now: 0, workflows: [], runs })).runs,
    });
  }

  async create(run: RunKey, record: StoredRecord, mark: RunMark, lease: Lease): Promise<boolean> {
    const write = recordWrite('create', run, record, mark, lease);
    if (!mark.files?.length) return this.#write(write);
    return this.#session.use(async () => {
      for (let tries = 1; ; tries++) {
        const { won, conflict } = (await this.#createAlone(write, mark))!;
        // A conflict does not prove that the run exists. The next try has a newer snapshot.
        if (!conflict) return won.length > 0;
        if (tries === MOST_CREATE_TRIES) throw new Error(conflict);
      }
    });
  }

  async enqueue(
    run: RunKey,
    record: StoredRecord,
    mark: RunMark,
    { priority, transaction, onlyIf }: Work.Queueing,
  ): Promise<StoredRecord | undefined> {
    const on = transaction === undefined ? undefined : clientOf(transaction);
    const write = recordWrite('create', run, record, mark, { priority });
    const isAlone = on ?? onlyIf ?? mark.files?.[0];
    return this.#session.use(async () => {
      // The run that was in the way may be deleted before it is read.
      for (let tries = 0; tries < MOST_CREATE_TRIES; tries++) {
        const outcome = isAlone ? await this.#createAlone(write, mark, onlyIf, on) : undefined;
        if (outcome === null) return undefined;
        if (outcome ? outcome.won.length > 0 : await this.#batches.write(write))
          return void (on ?? this.#session.announce(run.workflow));
        // After a conflict, the transaction's snapshot is too old to show the run.
        const [last] = await this.#read(run, LAST_SNAPSHOT, outcome?.conflict ? {} : { on });
        if (last) return last;
        if (on && outcome?.conflict) throw new Error(outcome.conflict);
      }
      throw corrupt(`The first record of run ${quote(run.runId)}`, 'is missing');
    }, on);
  }

  async append(run: RunKey, record: StoredRecord, mark: RunMark, holder: string): Promise<boolean> {
    return this.#write(recordWrite('append', run, record, mark, { holder }));
  }

  read(run: RunKey, range: RecordRange): Promise<StoredRecord[]> {
    return this.#session.use(() => this.#read(run, range));
  }

  async truncate({ workflow, runId }: RunKey, before: number): Promise<void> {
    await this.#call('truncate', [workflow, runId, before]);
  }

  head(run: RunKey, after = 0): Promise<RunHead | undefined> {
    return this.#session.use(() => this.#heads.of(run, after));
  }

  post({ workflow, runId }: RunKey, position: number, text: string): Promise<boolean> {
    return this.#call('post', [workflow, runId, position, text]);
  }

  async addFiles(
    { workflow, runId }: RunKey,
    files: readonly StoredFile[],
    maxBytes: number,
  ): Promise<'stored' | 'missing' | 'full'> {
    const { values, extraMs } = sendingOf(files);
    return this.#call('add_files', [workflow, runId, whole(maxBytes), ...values], { extraMs });
  }

  readFile(run: RunKey, digest: string): Promise<Uint8Array[] | undefined> {
    return this.#session.use(() => readFile(this.#database, run, digest));
  }

  delete({ workflow, runId }: RunKey, holder: string): Promise<boolean> {
    return this.#call('delete', [workflow, runId, holder]);
  }

  acquire({ workflow, runId }: RunKey, { holder, ttlMs }: Lease, force: boolean): Promise<boolean> {
    return this.#call('acquire', [workflow, runId, holder, ttlMs, force]);
  }

  renew(workflow: string, runIds: readonly string[], { holder, ttlMs }: Lease): Promise<Renewal> {
    const renew = (ids: readonly string[], patienceMs?: number) => {
      const values = [workflow, ids, holder, ttlMs, patienceMs];
      return this.#database.call<Renewal & { busy: string[] }>('renew', values, URGENT);
    };
    return this.#session.use(async () => {
      const { lost, mail, busy } = await renew(runIds);
      if (busy.length === 0) return { lost, mail };
      try {
        const late = await renew(busy.sort(), RENEWAL_PATIENCE_MS);
        return { lost: [...lost, ...late.lost], mail: [...mail, ...late.mail] };
      } catch (error) {
        // Nobody can take a run while its row is locked, and the next renewal tries again.
        if (stateOf(error) === LOCK_NOT_AVAILABLE) return { lost, mail };
        throw error;
      }
    });
  }

  async release(run: RunKey, holder: string, shun?: boolean): Promise<void> {
    await this.#write(releaseWrite(run, holder, shun));
  }

  claim(workflow: string, lease: Lease, query: Work.ClaimQuery): Promise<Work.ClaimedRun[]> {
    const numbers = [query.now, query.limit, ...query.takeovers].map(whole);
    const among = [query.line, query.isResting ?? false];
    return this.#call('claim', [workflow, lease.holder, lease.ttlMs, ...numbers, ...among]);
  }

  poll(poll: Work.Poll): Promise<Work.Polled> {
    return this.#session.use(() => this.#poll(poll));
  }

  async #poll({ now, workflows, runs }: Work.Poll): Promise<Work.Polled> {
    const polled = await this.#database.call<Work.Polled>('poll', [
      whole(now),
      workflows.map(({ workflow }) => workflow),
      workflows.map(({ holder }) => holder),
      runs.map(({ workflow }) => workflow),
      runs.map(({ runId }) => runId),
    ]);
    return { workflows: polled.workflows, runs: polled.runs.map((pulse) => pulse ?? undefined) };
  }

  listen(onWork: (workflow: string) => void): () => void {
    return this.#session.listen(onWork);
  }

  purge(workflow: string, until: number, limit: number): Promise<number> {
    return this.#call('purge', [workflow, whole(until), whole(limit)]);
  }

  async swap(changes: readonly Work.CellChange[]): Promise<Work.CellTexts> {
    const values = [
      changes.map(({ name }) => name),
      changes.map(({ expected }) => expected),
      changes.map(({ text }) => text),
      changes.map(({ keepMs }) => (keepMs === undefined ? null : whole(keepMs))),
    ];
    const [now, texts] = await this.#session.use(() =>
      this.#database.callWithTime<string[]>('swap', values, URGENT),
    );
    return { now, texts };
  }

  async list(workflow: string, query: Lists.RunQuery): Promise<Lists.RunRow[]> {
    return (await this.#search<RawRun>(listScript(this.#tables, workflow, query))).map(runOf);
  }

  async count(workflow: string, filter: Lists.RunFilter): Promise<number> {
    const script = countScript(this.#tables, workflow, filter);
    return Number((await this.#search<{ count: unknown }>(script))[0]!.count);
  }

  async requests(workflow: string, query: Lists.RequestQuery): Promise<Lists.RequestRow[]> {
    const script = requestsScript(this.#tables, workflow, query);
    return (await this.#search<RawRequest>(script)).map(requestOf);
  }

  async countRequests(workflow: string, filter: Lists.RequestFilter): Promise<number> {
    const script = requestCountScript(this.#tables, workflow, filter);
    return Number((await this.#search<{ count: unknown }>(script))[0]!.count);
  }

  index(run: RunKey, length: number, { listing, requests }: Lists.RunIndex): Promise<boolean> {
    const asked = [requests.map(([id]) => storedRequestId(id)), requests.map(([, at]) => at)];
    const { workflow, runId } = run;
    return this.#call('index', [workflow, runId, length, listing.text, listing.tags, ...asked]);
  }

  async stats(workflow: string, now: number): Promise<Lists.RunStats> {
    return statsOf(await this.#search<RawStat>(statsScript(this.#tables, workflow, now)));
  }

  /** Ends the connections that the store made. Stop the runs first, with `workflow.runs.shutdown()`. */
  close(): Promise<void> {
    return this.#session.close();
  }

  #write(write: Write): Promise<boolean> {
    return this.#session.use(() => this.#batches.write(write));
  }

  /** A create that cannot share a batch. Null if the cell holds another text. */
  #createAlone(
    write: Write,
    { files }: RunMark,
    onlyIf?: Work.Queueing['onlyIf'],
    on?: Queryable,
  ): Promise<(Written & { conflict?: string }) | null> {
    const [creates, , , texts] = valuesOf([write]);
    const own = [creates, texts, onlyIf?.name, onlyIf?.text];
    if (!files?.length) return this.#database.call('enqueue', own, { on });
    const { values, extraMs } = sendingOf(files);
    return this.#database.call('create_with_files', [...own, ...values], { on, extraMs });
  }

  #call<T>(name: string, values: unknown[], route?: Route): Promise<T> {
    return this.#session.use(() => this.#database.call<T>(name, values, route));
  }

  #search<Row>(script: string): Promise<Row[]> {
    return this.#session.use(() => this.#database.script<Row>(script));
  }

  async #read({ workflow, runId }: RunKey, range: RecordRange, route?: Route) {
    const { from = 0, to = Infinity, limit, only = '', newestFirst = false } = range;
    const values = [workflow, runId, ...[from, to, limit].map(whole), only, newestFirst];
    return (await this.#database.rowsOf<RawRecord>('read', values, route)).map(recordOf);
  }
}

function whole(value: number): number {
  return Math.max(Math.floor(finite(value)), -Number.MAX_SAFE_INTEGER);
}

/** A pool has `query` too, but would send it outside of any transaction. */
function clientOf(transaction: unknown): Queryable {
  const client = transaction as Partial<Queryable> | null;
  if (typeof client?.query === 'function' && !('totalCount' in client)) return client as Queryable;
  throw invalidOption('transaction', 'the client on which the transaction began, not a pool');
}

/** A `pg.Client` has `connect` and `on` too, but is one connection and cannot be shared. */
function isPool(value: Partial<PostgresPool> | undefined): boolean {
  return (
    typeof value?.connect === 'function' &&
    typeof value.on === 'function' &&
    !('escapeLiteral' in value)
  );
}

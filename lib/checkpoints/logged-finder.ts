import { questionsIn } from '../engine/requests';
import { hasCode } from '../errors/superstep-error';
import type { Time } from '../time/time';
import { listingOf } from './listing';
import { LogReader } from './log-reader';
import { guarded, RunLog } from './run-log';
import type { RunFinder } from './run-store';
import type { CheckpointStorage } from './storage';
import type {
  Position,
  RequestFilter,
  RequestQuery,
  RunFilter,
  RunIndex,
  RunQuery,
  RunRow,
} from './storage-lists';

/** How many runs of format 1 are read side by side. */
const UNLISTED_PAGE = 20;
/** A run at work may get another record while it is read. */
const MOST_TRIES = 3;

/** Finds runs by a store's indexes. Those that format 1 wrote are entered there first, by reading them. */
export class LoggedFinder implements RunFinder {
  private indexing: Promise<void> | undefined;
  /** The runs that cannot be read, each with the time of its last record. */
  private readonly unreadable = new Map<string, number>();

  constructor(
    private readonly storage: CheckpointStorage,
    private readonly workflow: string,
    private readonly time: Time,
  ) {}

  async list(query: RunQuery): Promise<RunRow[]> {
    if (query.tags?.length) await this.indexAll();
    const rows = await guarded(() => this.storage.list(this.workflow, query));
    for (const [at, row] of rows.entries())
      if (row.listing === undefined) rows[at] = { ...row, listing: await this.index(row) };
    return rows;
  }

  async count(filter: RunFilter): Promise<number> {
    if (filter.tags?.length) await this.indexAll();
    return guarded(() => this.storage.count(this.workflow, filter));
  }

  async requests(query: RequestQuery) {
    await this.indexAll();
    return guarded(() => this.storage.requests(this.workflow, query));
  }

  async countRequests(filter: RequestFilter) {
    await this.indexAll();
    return guarded(() => this.storage.countRequests(this.workflow, filter));
  }

  stats() {
    return guarded(() => this.storage.stats(this.workflow, Math.floor(this.time.now())));
  }

  private indexAll(): Promise<void> {
    const pass = async () => {
      for (let after: Position | undefined, isFull = true; isFull;) {
        const query = { isUnlisted: true, after, limit: UNLISTED_PAGE };
        const rows = await guarded(() => this.storage.list(this.workflow, query));
        await Promise.all(rows.map((row) => this.index(row)));
        [after, isFull] = [rows.at(-1), rows.length === UNLISTED_PAGE];
      }
    };
    return (this.indexing ??= pass().finally(() => (this.indexing = undefined)));
  }

  /** Gives the text of the run's listing, unless the run is gone or damaged. */
  private async index({ runId, updatedAt }: RunRow): Promise<string | undefined> {
    if (this.unreadable.get(runId) === updatedAt) return undefined;
    const log = new RunLog(this.storage, { workflow: this.workflow, runId });
    try {
      for (let tries = 1; ; tries++) {
        const { length, index } = await readIndex(log);
        const isStored = await log.use((storage, key) => storage.index(key, length, index));
        if (isStored || tries === MOST_TRIES) return index.listing.text;
      }
    } catch (error) {
      if (hasCode(error, 'STORAGE_FAILED')) throw error;
      this.unreadable.set(runId, updatedAt);
      return undefined;
    }
  }
}

async function readIndex(log: RunLog): Promise<{ length: number; index: RunIndex }> {
  const last = await LogReader.load(log, await log.head());
  const open = questionsIn(last.run.flow.requests.values());
  const askedAt = new Map<string, number>();
  if (open[0]) {
    const reader = await LogReader.before(log, open[0].seq - 1);
    // A request whose record `keepLast` has freed counts from the oldest record that is left.
    for (const { id } of open) askedAt.set(id, reader.at);
    for await (const { facts, at } of reader.advance(last.position - 1))
      for (const fact of facts) if (fact.type === 'request_info') askedAt.set(fact.requestId, at);
  }
  const requests = open.map(({ id }) => [id, Math.floor(askedAt.get(id)!)] as const);
  return { length: last.position, index: { listing: listingOf(last.run), requests } };
}

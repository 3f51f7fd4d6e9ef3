import { randomInt } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { hasCode, SuperstepError } from '../../errors/superstep-error';
import { firstOf } from '../../messages/lists';
import type {
  CheckpointStorage,
  Lease,
  RecordRange,
  Renewal,
  RunHead,
  RunKey,
  RunInbox,
  RunMark,
  StoredFile,
  StoredRecord,
} from '../storage';
import type {
  RequestFilter,
  RequestQuery,
  RequestRow,
  RunFilter,
  RunIndex,
  RunQuery,
  RunRow,
  RunStats,
} from '../storage-lists';
import type {
  CellChange,
  CellTexts,
  ClaimedRun,
  ClaimQuery,
  Poll,
  Polled,
  Queueing,
} from '../storage-work';
import type { Catalog } from './catalog';
import { pageOf } from './paging';
import {
  headOf,
  isPurgeable,
  pulseOf,
  rowOf,
  isWaiting,
  takeoversFor,
  type Operation,
  type RunHeader,
} from './run-header';
import { distinctFiles } from './stored-files';

const RENEWALS_PER_TURN = 50;

/** Processes that share a store start far apart, and so never give the same serial in one millisecond. */
let nextSerial = randomInt(2 ** 47);

/** A store whose races are decided by the rules of the header rather than by a database. */
export abstract class HeaderStorage implements CheckpointStorage {
  private readonly listeners = new Set<(workflow: string) => void>();

  /** @internal The time by which leases lapse. */
  protected now(): number {
    return Date.now();
  }

  /** @internal Stands in for the header of a run whose `headerOf` reports damage. */
  protected headerOfDamaged?(run: RunKey): RunHeader | undefined;

  /** @internal Applies the operation if it wins. `text` is that of its record, and `files` are a new run's. */
  protected abstract propose(
    run: RunKey,
    operation: Operation,
    text?: string,
    files?: readonly StoredFile[],
  ): Promise<boolean>;
  /** @internal */
  protected abstract headerOf(run: RunKey): RunHeader | undefined;
  /** @internal Up to date. Its headers may lack their requests, and the texts of their inboxes. */
  protected abstract catalogOf(workflow: string): Promise<Catalog>;
  /** @internal Deletes the run if it exists and its header allows it, as one atomic step. */
  protected abstract deleteIf(
    run: RunKey,
    allows: (header: RunHeader) => boolean,
  ): Promise<boolean>;
  /** @internal What the cell holds at this very moment. */
  protected abstract textOfCell(name: string): string;
  abstract read(run: RunKey, range: RecordRange): Promise<StoredRecord[]>;
  abstract truncate(run: RunKey, before: number): Promise<void>;
  abstract addFiles(
    run: RunKey,
    files: readonly StoredFile[],
    maxBytes: number,
  ): Promise<'stored' | 'missing' | 'full'>;
  abstract readFile(run: RunKey, digest: string): Promise<Uint8Array[] | undefined>;
  abstract swap(changes: readonly CellChange[]): Promise<CellTexts>;

  create(run: RunKey, record: StoredRecord, mark: RunMark, lease: Lease): Promise<boolean> {
    return this.writeFirst(run, record, mark, { lease });
  }

  async enqueue(run: RunKey, record: StoredRecord, mark: RunMark, queueing: Queueing) {
    const { priority, transaction, onlyIf } = queueing;
    if (transaction !== undefined) throw noTransactions();
    for (;;) {
      if (onlyIf && this.textOfCell(onlyIf.name) !== onlyIf.text) return undefined;
      if (await this.writeFirst(run, record, mark, { priority })) return this.announce(run);
      const [last] = await this.read(run, { only: 'snapshot', newestFirst: true, limit: 1 });
      if (last) return last;
    }
  }

  append(run: RunKey, stored: StoredRecord, mark: RunMark, holder: string): Promise<boolean> {
    const { index, checkpoint, snapshot, text } = stored;
    const record = { index, checkpoint, snapshot };
    const serial = mark.asked && takeSerials(mark.asked.length);
    return this.propose(run, { op: 'append', record, mark, holder, serial, now: this.now() }, text);
  }

  async head(run: RunKey, after?: number): Promise<RunHead | undefined> {
    const header = this.headerOf(run);
    return header && headOf(header, after);
  }

  post(run: RunKey, position: number, text: string): Promise<boolean> {
    return this.propose(run, { op: 'post', position, entry: text, now: this.now() });
  }

  delete(run: RunKey, holder: string): Promise<boolean> {
    const isFree = (header: RunHeader) =>
      header.holder === holder || !pulseOf(header, this.now()).isHeld;
    return this.deleteIf(run, isFree);
  }

  acquire(run: RunKey, lease: Lease, force: boolean): Promise<boolean> {
    return this.propose(run, { op: 'acquire', lease, force, now: this.now() });
  }

  async renew(workflow: string, runIds: readonly string[], lease: Lease): Promise<Renewal> {
    const [lost, mail]: [string[], RunInbox[]] = [[], []];
    for (const [at, runId] of runIds.entries()) {
      // Files are written synchronously.
      if (at > 0 && at % RENEWALS_PER_TURN === 0) await setImmediate();
      const run = { workflow, runId };
      await unlessDamaged(async () => {
        const isKept = await this.propose(run, { op: 'renew', lease, now: this.now() });
        const header = isKept && this.headerOf(run);
        if (!header) lost.push(runId);
        else if (header.inbox.length > 0)
          mail.push({ runId, posted: header.posted, inbox: header.inbox });
      });
    }
    return { lost, mail };
  }

  async release(run: RunKey, holder: string, shun?: boolean): Promise<void> {
    await this.propose(run, { op: 'release', holder, shun, now: this.now() });
  }

  async claim(workflow: string, lease: Lease, query: ClaimQuery): Promise<ClaimedRun[]> {
    const { now: claimAt, limit, line, takeovers: range } = query;
    const [claimed, tried]: [ClaimedRun[], Set<string>] = [[], new Set()];
    const fits = (header: RunHeader) => {
      if (query.isResting && !isWaiting(header.mark)) return false;
      const takeovers = takeoversFor(header, lease.holder);
      return takeovers >= range[0] && takeovers <= range[1] && !tried.has(header.runId);
    };
    // A short answer says that no work is left, so runs that others took first are made up for.
    for (;;) {
      const catalog = await this.catalogOf(workflow);
      const all = catalog.claimable(lease.holder, claimAt, this.now(), line);
      const found = firstOf(all, limit - claimed.length, fits);
      const claims = found.map(({ runId }) => this.claimOne({ workflow, runId }, lease, query));
      const won = (await Promise.all(claims)).filter((one) => one !== undefined);
      for (const one of won) claimed.push(one);
      if (won.length === found.length) return claimed;
      for (const { runId } of found) tried.add(runId);
    }
  }

  async poll({ now: at, workflows, runs }: Poll): Promise<Polled> {
    const backlogs = workflows.map(async ({ workflow, holder }) =>
      (await this.catalogOf(workflow)).backlog(holder, at, this.now()),
    );
    const headers = runs.map((run) =>
      unlessDamaged(
        async () => this.headerOf(run),
        () => this.headerOfDamaged?.(run),
      ),
    );
    const [backlog, found] = await Promise.all([Promise.all(backlogs), Promise.all(headers)]);
    return { workflows: backlog, runs: found.map((one) => one && pulseOf(one, this.now())) };
  }

  /** Only what is enqueued through this very object is heard. */
  listen(onWork: (workflow: string) => void): () => void {
    const listener = (workflow: string) => onWork(workflow);
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  async purge(workflow: string, until: number, limit: number): Promise<number> {
    const expired = firstOf((await this.catalogOf(workflow)).purgeable(until, this.now()), limit);
    const allows = (header: RunHeader) => isPurgeable(header, until, this.now());
    let count = 0;
    for (const { runId } of expired) if (await this.deleteIf({ workflow, runId }, allows)) count++;
    return count;
  }

  async list(workflow: string, query: RunQuery): Promise<RunRow[]> {
    return firstOf((await this.catalogOf(workflow)).find(query), query.limit).map(rowOf);
  }

  async count(workflow: string, filter: RunFilter): Promise<number> {
    return (await this.catalogOf(workflow)).count(filter);
  }

  async requests(workflow: string, query: RequestQuery): Promise<RequestRow[]> {
    return pageOf(await this.openRequests(workflow, query), query);
  }

  async countRequests(workflow: string, filter: RequestFilter): Promise<number> {
    return (await this.openRequests(workflow, filter)).length;
  }

  private async openRequests(workflow: string, { tags }: RequestFilter): Promise<RequestRow[]> {
    const filter = { hasPendingRequests: true, tags };
    const rows: RequestRow[] = [];
    for (const listed of [...(await this.catalogOf(workflow)).find(filter)]) {
      const { runId } = listed;
      const read = async () => this.headerOf({ workflow, runId });
      const header = listed.requests ? listed : await unlessDamaged(read);
      for (const [requestId, createdAt, serial] of header?.requests ?? [])
        rows.push({ runId, requestId, createdAt, serial });
    }
    return rows;
  }

  index(run: RunKey, length: number, index: RunIndex): Promise<boolean> {
    const serial = takeSerials(index.requests.length);
    return this.propose(run, { op: 'index', length, index, serial });
  }

  async stats(workflow: string, now: number): Promise<RunStats> {
    return (await this.catalogOf(workflow)).stats(now, this.now());
  }

  private async writeFirst(
    run: RunKey,
    { index, checkpoint, snapshot, text }: StoredRecord,
    { files, ...mark }: RunMark,
    { lease, priority }: { lease?: Lease; priority?: number },
  ): Promise<boolean> {
    const [{ runId }, record, now] = [run, { index, checkpoint, snapshot }, this.now()];
    const serial = takeSerials(mark.asked?.length ?? 1);
    const create = { op: 'create', runId, record, mark, lease, priority, serial, now } as const;
    return this.propose(run, create, text, files?.length ? distinctFiles(files) : undefined);
  }

  /** A damaged run is given without a lease, so that the claimer fails to load it and reports that. */
  private async claimOne(run: RunKey, lease: Lease, query: ClaimQuery) {
    const { now: claimAt, line } = query;
    const claim = { op: 'acquire', lease, force: false, now: this.now(), claimAt, line } as const;
    const take = async () => (await this.propose(run, claim)) && this.headerOf(run);
    const header = await unlessDamaged(take, () => this.headerOfDamaged?.(run));
    if (!header) return undefined;
    const { runId, takeovers = 0 } = header;
    return { runId, takeovers, head: headOf(header), records: [] };
  }

  private announce({ workflow }: RunKey): undefined {
    for (const listener of this.listeners) listener(workflow);
  }
}

export function noTransactions(): SuperstepError {
  return new SuperstepError(
    'UNSUPPORTED',
    'The option transaction needs a PostgresCheckpointStorage on the same database. Without one, ' +
      "enqueue after your commit, with a runId and ifExists: 'join', so that you can repeat it.",
  );
}

function takeSerials(count: number): number {
  const first = nextSerial;
  nextSerial += Math.max(count, 1);
  return first;
}

/** One damaged run must not harm the others of a call. Opening it reports the damage. */
async function unlessDamaged<T>(
  action: () => Promise<T>,
  instead?: () => T,
): Promise<T | undefined> {
  try {
    return await action();
  } catch (error) {
    if (hasCode(error, 'CHECKPOINT_CORRUPT')) return instead?.();
    throw error;
  }
}

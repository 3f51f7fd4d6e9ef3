import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import type { CheckpointStorage } from '../../index';
import type {
  Backlog,
  ClaimedRun,
  ClaimQuery,
  Queueing,
  RunPulse,
} from '../../checkpoints/storage-work';
import type { Lease, RecordRange, RunKey, RunMark, StoredRecord } from '../../checkpoints/storage';
import type { Listing, RequestQuery, RunQuery, RunRow } from '../../checkpoints/storage-lists';

export type Rules = Record<string, (fixture: Fixture) => Promise<void>>;

export const ALL = Number.MAX_SAFE_INTEGER;
/** Too large for 32 bits, like every real time. */
export const EPOCH = 1_700_000_000_000;
/** The holder of the runs that `create` makes. */
export const OWNER = 'owner';
export const WORKER = 'worker';

export const live = (holder: string): Lease => ({ holder, ttlMs: 3_600_000 });
export const brief = (holder: string): Lease => ({ holder, ttlMs: 1 });

/** Outlasts a brief lease, even on a coarse clock. */
export const lapse = (): Promise<void> => setTimeout(50);

export function record(index: number, rest: Partial<StoredRecord> = {}): StoredRecord {
  return { index, text: `record ${index}`, checkpoint: false, snapshot: index === 0, ...rest };
}

export function mark(rest: Partial<RunMark> = {}): RunMark {
  return {
    status: 'IN_PROGRESS',
    hasPendingRequests: false,
    due: true,
    inboxRead: 0,
    at: EPOCH,
    ...rest,
  };
}

export const QUEUED = mark({ status: 'QUEUED' });
export const RESTING = mark({ status: 'IDLE_WITH_PENDING_REQUESTS', due: false });
export const FINISHED = mark({ status: 'IDLE', due: false });

export const tag = (name: string): string => name.padEnd(22, '_');

export const listing = (...names: string[]): Listing => ({
  text: names.join(),
  tags: names.map(tag),
});

/** The mark of record 0, which always has a listing. */
export const first = (rest: Partial<RunMark> = {}): RunMark =>
  mark({ ...rest, listing: rest.listing ?? listing() });

/** The name of a cell that no other case uses. */
export const newCell = (): string => randomUUID();

/** Compares as plain data, since a test runner may give objects the prototypes of another realm. */
export function same(actual: unknown, expected: unknown): void {
  const plain = (value: unknown): unknown =>
    value === undefined ? value : JSON.parse(JSON.stringify(value));
  assert.deepEqual(plain(actual), plain(expected));
}

/** Whether the lease on one run is renewed. */
export async function renews(
  store: CheckpointStorage,
  run: RunKey,
  lease: Lease,
): Promise<boolean> {
  const { lost } = await store.renew(run.workflow, [run.runId], lease);
  if (lost.length > 0) same(lost, [run.runId]);
  return lost.length === 0;
}

/** One case's two views of a store, and a workflow name that no other case uses. */
export class Fixture {
  readonly workflow = `conformance-${randomUUID()}`;
  readonly run = this.key('run');

  constructor(
    readonly store: CheckpointStorage,
    readonly other: CheckpointStorage,
  ) {}

  key(runId: string): RunKey {
    return { workflow: this.workflow, runId };
  }

  async create(run = this.run, opening = mark(), lease = live(OWNER)): Promise<void> {
    same(await this.store.create(run, record(0), first(opening), lease), true);
  }

  async enqueue(runId: string, opening = QUEUED, rest: Partial<Queueing> = {}): Promise<void> {
    const queueing = { priority: 0, ...rest };
    same(await this.store.enqueue(this.key(runId), record(0), first(opening), queueing), undefined);
  }

  /** Leaves a run of two records that nobody holds. */
  async leave(runId: string, last: RunMark, opening = mark()): Promise<void> {
    await this.create(this.key(runId), opening);
    await this.append(record(1), { ...last, releases: true }, this.key(runId));
  }

  claim(lease = live(WORKER), query: Partial<ClaimQuery> = {}): Promise<ClaimedRun[]> {
    const all = { now: EPOCH, limit: 1000, takeovers: [0, ALL] } as const;
    return this.other.claim(this.workflow, lease, { ...all, ...query });
  }

  async claimIds(query: Partial<ClaimQuery> = {}, holder = WORKER): Promise<string[]> {
    return (await this.claim(live(holder), query)).map(({ runId }) => runId);
  }

  async backlog(now = EPOCH, holder = WORKER): Promise<Backlog> {
    const workflows = [{ workflow: this.workflow, holder }];
    return (await this.other.poll({ now, workflows, runs: [] })).workflows[0]!;
  }

  async pulse(run = this.run): Promise<RunPulse | undefined> {
    return (await this.other.poll({ now: EPOCH, workflows: [], runs: [run] })).runs[0];
  }

  /** The time by the store's own clock. */
  async now(): Promise<number> {
    return (await this.store.swap([{ name: newCell(), expected: '', text: '' }])).now;
  }

  async append(next: StoredRecord, nextMark = mark(), run = this.run): Promise<void> {
    same(await this.store.append(run, next, nextMark, OWNER), true);
  }

  /** Reads go through the second view, so that a store cannot pass on what it has cached. */
  async indexes(range: Partial<RecordRange> = {}, run = this.run): Promise<number[]> {
    return (await this.other.read(run, { limit: ALL, ...range })).map(({ index }) => index);
  }

  async ids(query: Partial<RunQuery> = {}, workflow = this.workflow): Promise<string[]> {
    return (await this.rows(query, workflow)).map(({ runId }) => runId);
  }

  rows(query: Partial<RunQuery> = {}, workflow = this.workflow): Promise<RunRow[]> {
    return this.other.list(workflow, { limit: ALL, ...query });
  }

  async requestIds(query: Partial<RequestQuery> = {}): Promise<string[]> {
    const rows = await this.other.requests(this.workflow, { limit: ALL, ...query });
    if (!query.after && !query.limit) {
      const count = await this.other.countRequests(this.workflow, { tags: query.tags });
      assert.equal(count, rows.length, 'countRequests must count what requests lists');
    }
    return rows.map(({ requestId }) => requestId);
  }

  /** Those of the runs on which no lease is live. */
  async unheld(runIds: readonly string[], workflow = this.workflow): Promise<string[]> {
    const runs = runIds.map((runId) => ({ workflow, runId }));
    const polled = await this.other.poll({ now: EPOCH, workflows: [], runs });
    return runIds.filter((_, at) => !polled.runs[at]?.isHeld);
  }
}

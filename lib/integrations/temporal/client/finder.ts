import { createHash } from 'node:crypto';
import { BoundedMap } from '../../../engine/bounded-map';
import { listingOf } from '../../../checkpoints/listing';
import type { RunFinder } from '../../../checkpoints/run-store';
import type {
  Paging,
  RequestFilter,
  RequestQuery,
  RequestRow,
  RunFilter,
  RunQuery,
  RunRow,
  RunStats,
} from '../../../checkpoints/storage-lists';
import { matches, pageOf } from '../../../checkpoints/stores/paging';
import type { Run } from '../../../engine/run';
import { RUN_STATUSES, type RunStatus } from '../../../executors/run-status';
import { unlessGone, type Gateway } from './gateway';
import { readBeginning } from './history';
import { searchIndexOf } from './search-index';
import {
  createdAtOneOf,
  IS_CROWDED,
  IS_SEQUEL,
  MOST_TAGS_ASKED,
  termsOf,
  UNINDEXED,
  Visibility,
  within,
  type Listed,
  type Span,
} from './visibility';

const ALL = { limit: Infinity };
/** Reading this many memos costs less than further queries to narrow them down. */
const SMALLEST_PART = 200;
/** How many runs one query checks for later executions. */
const BATCH = 100;
/** How many histories or workers are asked side by side. */
const MOST_AT_ONCE = 10;
const METADATA_KEPT = 100_000;
/** A request's serial has this much room for its `seq`. */
const SEQS = 2 ** 20;

type Found = RunRow & Listed;

interface Candidates {
  readonly executions: readonly Listed[];
  /** If so, a later execution of one of these runs may be missing. */
  readonly isIndexed: boolean;
}

/** Finds runs with Temporal's visibility queries. Those narrow the search, and each run's memo decides. */
export class TemporalFinder implements RunFinder {
  private readonly visibility: Visibility;
  /** By execution, for those of format 1, whose memo lacks it. */
  private readonly metadata = new BoundedMap<string, Run['metadata']>(METADATA_KEPT);

  constructor(private readonly gateway: Gateway) {
    this.visibility = new Visibility(gateway);
  }

  async list(query: RunQuery): Promise<RunRow[]> {
    const rows: Found[] = [];
    for await (const found of this.find(query)) if (rows.push(found) >= query.limit) break;
    return this.withListings(rows);
  }

  async count(filter: RunFilter): Promise<number> {
    const span = spanOf(filter);
    if (span[0] > span[1]) return 0;
    if (await this.isIndexExact(filter))
      return this.visibility.count([...termsOf(filter), within(span)]);
    return (await this.all(filter)).length;
  }

  /** The index does not know when a request was made, so this reads the memo of each run that asks. */
  async requests(query: RequestQuery): Promise<RequestRow[]> {
    const asking = await this.all({ tags: query.tags, hasPendingRequests: true });
    const rows = await inGroups(asking, async ({ runId, serial, memo }) => {
      const requests =
        memo.superstep.requests ??
        (await this.gateway.query({ runId }, 'requests').catch(unlessGone));
      const base = serial - (serial % SEQS);
      return (requests ?? []).map(([requestId, seq, createdAt]) => {
        return { runId, requestId, createdAt, serial: base + (seq % SEQS) };
      });
    });
    return pageOf(rows.flat(), query);
  }

  async countRequests(filter: RequestFilter): Promise<number> {
    return (await this.requests({ ...filter, ...ALL })).length;
  }

  /** Only queued runs count as due. Temporal's own metrics tell how long its tasks wait. */
  async stats(): Promise<RunStats> {
    const counts: Partial<Record<RunStatus, number>> = {};
    if (await this.isIndexExact({})) {
      for (const status of RUN_STATUSES) {
        const count = await this.visibility.count(termsOf({ status }));
        if (count > 0) counts[status] = count;
      }
    } else {
      for (const { status } of await this.all({})) counts[status] = (counts[status] ?? 0) + 1;
    }
    const now = Date.now();
    let oldestDueAt: number | undefined;
    if (!counts.QUEUED) return { counts, oldestDueAt };
    for await (const { createdAt, memo } of this.find({ status: 'QUEUED', limit: 1 })) {
      if (createdAt > (oldestDueAt ?? now)) break;
      const dueAt = Math.max(createdAt, memo.superstep.dueAt ?? 0);
      if (dueAt <= (oldestDueAt ?? now)) oldestDueAt = dueAt;
    }
    return { counts, oldestDueAt };
  }

  private async all(filter: RunFilter): Promise<Found[]> {
    const rows: Found[] = [];
    for await (const found of this.find({ ...filter, ...ALL })) rows.push(found);
    return rows;
  }

  /** Whether each execution that the index gives for `filter` is one run that matches, and none is missing. */
  private async isIndexExact(filter: RunFilter): Promise<boolean> {
    const { runId, status, hasPendingRequests, tags = [] } = filter;
    if (runId !== undefined || tags.length > MOST_TAGS_ASKED) return false;
    if (!(await searchIndexOf(this.gateway.client).isReady())) return false;
    const isOpen = hasPendingRequests ?? (status && status !== 'IDLE' && status !== 'CANCELLED');
    const doubts = [
      isOpen ? `(${UNINDEXED} AND ExecutionStatus = "Running")` : `${UNINDEXED} OR ${IS_SEQUEL}`,
      ...(tags.length > 0 ? [IS_CROWDED] : []),
    ];
    return (await this.visibility.count([`(${doubts.join(' OR ')})`])) === 0;
  }

  /** The runs that match, in order. `limit` only says how many are likely to be wanted. */
  private async *find(query: RunQuery): AsyncGenerator<Found> {
    const { tags = [], ...plain } = query;
    for await (const { executions, isIndexed } of this.candidates(query)) {
      const latest = latestOf(executions).filter((row) => matches(row, [], plain));
      const ordered = pageOf(latest, { ...query, ...ALL });
      for (let at = 0; at < ordered.length; at += BATCH) {
        let rows = ordered.slice(at, at + BATCH);
        if (isIndexed) rows = await this.withoutSuperseded(rows);
        if (tags.length > 0) rows = await this.withListings(rows);
        yield* rows.filter((row) => tags.length === 0 || matches(row, tagsIn(row), query));
      }
    }
  }

  /** Sets of executions that may match. All the runs of one set come before those of the next. */
  private async *candidates(query: RunQuery): AsyncGenerator<Candidates, void, void> {
    const { gateway, visibility } = this;
    const { runId, newestFirst, limit } = query;
    if (runId !== undefined) {
      const standing = await gateway.standing(runId).catch(unlessGone);
      const executions = standing ? [{ ...standing, runId, startedAt: 0 }] : [];
      return yield { executions, isIndexed: false };
    }
    const index = searchIndexOf(gateway.client);
    if (!(await index.isReady())) {
      const executions = await visibility.list([]);
      if (executions.length > SMALLEST_PART) index.warnOfAbsence();
      return yield { executions, isIndexed: false };
    }
    const [terms, whole] = [termsOf(query), spanOf(query)];
    if (whole[0] > whole[1]) return;
    const unindexed = await visibility.list([UNINDEXED]);
    const order = { size: Math.max(2 * limit, SMALLEST_PART), newestFirst };
    for await (const { span, isEmpty } of visibility.parts(terms, whole, order)) {
      const others = unindexed.filter(({ memo: { superstep } }) => {
        return superstep.createdAt >= span[0] && superstep.createdAt <= span[1];
      });
      const indexed = isEmpty ? [] : await visibility.list([...terms, within(span)]);
      yield { executions: indexed.concat(others), isIndexed: true };
    }
  }

  /** A closed execution keeps its attributes when new input starts another, which may not match. */
  private async withoutSuperseded(rows: Found[]): Promise<Found[]> {
    const times = rows.filter(({ phase }) => phase !== 'open').map(({ createdAt }) => createdAt);
    if (times.length === 0) return rows;
    const sequels = latestOf(await this.visibility.list([IS_SEQUEL, createdAtOneOf(times)]));
    const byRun = new Map(sequels.map((sequel) => [sequel.runId, sequel]));
    return rows.filter((row) => !isLater(byRun.get(row.runId) ?? row, row));
  }

  /** Reads the metadata that format 1 left only in a history. A run that is gone meanwhile is dropped. */
  private async withListings(rows: Found[]): Promise<Found[]> {
    const kept = this.metadata;
    const filled = await inGroups(rows, async (row) => {
      const { runId, execution } = row;
      if (row.listing !== undefined) return [row];
      const metadata =
        kept.get(execution) ??
        (await readBeginning(this.gateway, runId, execution).catch(unlessGone))?.run.metadata;
      if (!metadata) return [];
      kept.set(execution, metadata);
      return [rowOf({ ...row, memo: { ...row.memo, superstepListing: { metadata, labels: [] } } })];
    });
    return filled.flat();
  }
}

function spanOf(query: RunFilter & Partial<Paging>): Span {
  const { createdAfter = -1, createdBefore = Number.MAX_SAFE_INTEGER, after, newestFirst } = query;
  const [from, to] = [Math.max(createdAfter + 1, 0), createdBefore - 1];
  if (!after) return [from, to];
  return newestFirst
    ? [from, Math.min(to, after.createdAt)]
    : [Math.max(from, after.createdAt), to];
}

function rowOf(listed: Listed): Found {
  const { status, hasPendingRequests, createdAt, updatedAt } = listed.memo.superstep;
  const { superstepListing } = listed.memo;
  const isEnded = listed.phase === 'ended';
  return {
    ...listed,
    status: isEnded ? 'CANCELLED' : status,
    hasPendingRequests: hasPendingRequests && !isEnded,
    createdAt,
    updatedAt,
    // Temporal numbers no runs, so 52 bits of the id's digest order those of one millisecond.
    serial: parseInt(createHash('sha256').update(listed.runId).digest('hex').slice(0, 13), 16),
    listing: superstepListing && listingOf(superstepListing).text,
  };
}

function tagsIn({ memo }: Found): readonly string[] {
  return listingOf(memo.superstepListing!).tags;
}

/** One row for each run. */
function latestOf(executions: readonly Listed[]): Found[] {
  const latest = new Map<string, Listed>();
  for (const one of executions) {
    const rival = latest.get(one.runId);
    if (!rival || isLater(one, rival)) latest.set(one.runId, one);
  }
  return Array.from(latest.values(), rowOf);
}

function isLater(one: Listed, other: Listed): boolean {
  return one.startedAt > other.startedAt;
}

async function inGroups<T, R>(items: readonly T[], read: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let at = 0; at < items.length; at += MOST_AT_ONCE)
    results.push(...(await Promise.all(items.slice(at, at + MOST_AT_ONCE).map(read))));
  return results;
}

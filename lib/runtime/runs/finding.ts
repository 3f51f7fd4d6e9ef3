import { readListing, tagsOf } from '../../checkpoints/listing';
import type { Paging, RequestRow, RunFilter, RunRow } from '../../checkpoints/storage-lists';
import { entryOf } from '../../engine/flow';
import {
  checkCount,
  checkFlag,
  checkId,
  checkKeys,
  finite,
  invalidOption,
  takeMoment,
} from '../../errors/options';
import { hasCode } from '../../errors/superstep-error';
import { RUN_STATUSES, type RunStatus } from '../../executors/run-status';
import type { RunMetadata } from '../../executors/workflow-context';
import { takeMetadata } from '../calls/metadata';
import type { Driver } from '../driver';
import type { PendingRequest } from '../views';
import type { PageOptions } from './checkpoints';
import { cursorAt, Cursors, positionOfRun } from './cursors';

export interface RunCountOptions {
  readonly status?: RunStatus;
  /** Only runs with an open request, whatever their status. */
  readonly hasPendingRequests?: true;
  /** Only runs that have all these entries. */
  readonly metadata?: RunMetadata;
  readonly labels?: RunMetadata;
  /** Neither moment is included. */
  readonly createdAfter?: Date | number;
  readonly createdBefore?: Date | number;
}

export interface RunListOptions extends RunCountOptions, PageOptions {}

export type RequestCountOptions = Pick<RunCountOptions, 'metadata' | 'labels'>;

export interface RequestListOptions extends RequestCountOptions, PageOptions {}

export interface RunSummary {
  readonly runId: string;
  readonly status: RunStatus;
  /** A run may ask in one branch while it works, fails or is stopped in another. */
  readonly hasPendingRequests: boolean;
  readonly createdAt: number;
  readonly updatedAt: number;
  readonly metadata: RunMetadata;
  readonly labels: RunMetadata;
  /** For the next page. Unlike the run's id, it serves in any process after the run is deleted. */
  readonly cursor: string;
}

export interface OpenRequest<Data = unknown> extends PendingRequest<Data> {
  readonly runId: string;
  readonly createdAt: number;
  /** Its run's. */
  readonly metadata: RunMetadata;
  /** For the next page. */
  readonly cursor: string;
}

const FILTERS = [
  'status',
  'hasPendingRequests',
  'metadata',
  'labels',
  'createdAfter',
  'createdBefore',
];
const PAGING = ['limit', 'cursor', 'newestFirst'];

/** The lists and counts of `runs`, on any driver. */
export class Finding {
  private readonly runCursors = new Cursors();
  private readonly requestCursors = new Cursors();

  constructor(private readonly driver: Driver) {}

  async list(options: RunListOptions): Promise<RunSummary[]> {
    checkKeys('runs.list', options, [...FILTERS, ...PAGING]);
    const { finder } = this.driver;
    const filter = filterOf(options);
    const paging = await pagingOf(
      options,
      async (cursor) =>
        this.runCursors.positionOf(cursor) ?? positionOfRun(finder, cursor, options.newestFirst),
    );
    const rows = await finder.list({ ...filter, ...paging });
    const last = rows.at(-1);
    if (last) this.runCursors.remember(last.runId, last);
    return rows.map(summaryOf);
  }

  async count(options: RunCountOptions): Promise<number> {
    checkKeys('runs.count', options, FILTERS);
    return this.driver.finder.count(filterOf(options));
  }

  async countRequests(options: RequestCountOptions): Promise<number> {
    checkKeys('runs.countRequests', options, ['metadata', 'labels']);
    return this.driver.finder.countRequests({ tags: filterOf(options).tags });
  }

  async requests(options: RequestListOptions): Promise<OpenRequest[]> {
    checkKeys('runs.requests', options, ['metadata', 'labels', ...PAGING]);
    const { tags } = filterOf(options);
    const paging = await pagingOf(options, async (id) => this.requestCursors.positionOf(id));
    const found: OpenRequest[] = [];
    // The index still has a request whose answer is stored and not yet applied.
    for (let { after } = paging, isFull = true; isFull && found.length < paging.limit;) {
      const limit = paging.limit - found.length;
      const rows = await this.driver.finder.requests({ ...paging, tags, after, limit });
      for (const request of await this.open(rows)) found.push(request);
      [after, isFull] = [rows.at(-1), rows.length === limit];
    }
    const last = found.at(-1);
    if (last)
      this.requestCursors.remember(last.requestId, this.requestCursors.positionOf(last.cursor)!);
    return found;
  }

  /** Loads each run once, and one at a time. */
  private async open(rows: readonly RequestRow[]): Promise<OpenRequest[]> {
    const byRun = new Map<string, RequestRow[]>();
    for (const row of rows) entryOf(byRun, row.runId, () => []).push(row);
    const opened = new Map<RequestRow, OpenRequest>();
    for (const [runId, own] of byRun) {
      const run = await this.driver.get(runId).catch((error: unknown) => {
        if (!hasCode(error, 'UNKNOWN_RUN') && !hasCode(error, 'CHECKPOINT_CORRUPT')) throw error;
      });
      if (!run) continue;
      const pending = new Map(run.getPendingRequests().map((one) => [one.requestId, one]));
      for (const row of own) {
        const request = pending.get(row.requestId);
        const place = {
          createdAt: row.createdAt,
          metadata: { ...run.metadata },
          cursor: cursorAt(row),
        };
        if (request) opened.set(row, { runId, ...request, ...place });
      }
    }
    return rows.flatMap((row) => opened.get(row) ?? []);
  }
}

function filterOf(options: RunCountOptions): RunFilter {
  const { status, hasPendingRequests, metadata = {}, labels = {} } = options;
  if (hasPendingRequests !== undefined && hasPendingRequests !== true) {
    throw invalidOption('hasPendingRequests', 'true, or left out', hasPendingRequests);
  }
  if (status !== undefined && !RUN_STATUSES.includes(status)) {
    throw invalidOption('status', `one of ${RUN_STATUSES.join(', ')}`, status);
  }
  const tags = tagsOf({ metadata: takeMetadata(metadata), labels: takeMetadata(labels, 'labels') });
  return {
    status,
    hasPendingRequests,
    tags: tags.length > 0 ? tags : undefined,
    createdAfter: takeBound('createdAfter', options.createdAfter),
    createdBefore: takeBound('createdBefore', options.createdBefore),
  };
}

async function pagingOf(
  { limit = Infinity, cursor, newestFirst }: PageOptions,
  find: (cursor: string) => Promise<Paging['after']>,
): Promise<Paging> {
  checkCount('limit', limit);
  checkId('cursor', cursor);
  checkFlag('newestFirst', newestFirst);
  const after = cursor === undefined ? undefined : await find(cursor);
  if (after ?? cursor === undefined) return { after, newestFirst, limit: finite(limit) };
  throw invalidOption('cursor', 'the cursor of the last row seen', cursor);
}

function summaryOf(row: RunRow): RunSummary {
  const { runId, status, hasPendingRequests, createdAt, updatedAt } = row;
  const listed = readListing(row.listing);
  const [metadata, labels] = [
    Object.fromEntries(listed.metadata),
    Object.fromEntries(listed.labels),
  ];
  return {
    runId,
    status,
    hasPendingRequests,
    createdAt,
    updatedAt,
    metadata,
    labels,
    cursor: cursorAt(row),
  };
}

/** A listed run's `createdAt` is a number, and can be given back as it is. */
function takeBound(name: string, bound: Date | number | undefined): number | undefined {
  return takeMoment(name, typeof bound === 'number' ? new Date(bound) : bound);
}

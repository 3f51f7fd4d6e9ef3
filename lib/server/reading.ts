import { filter, lastValueFrom, toArray } from 'rxjs';
import { parseCount } from '../errors/options';
import { hasCode } from '../errors/superstep-error';
import type { CommittedEvent, RunResult } from '../index';
import type { RequestDetail, Page, RunDetail } from './api';
import { schemaFor, type Visit } from './approvals';
import { type Query } from './query';
import type { ServedWorkflow } from './served';

/** One more than the limit is read, to know whether a page follows. */
export async function paged<Item>(
  { limit, cursor, newestFirst }: Query,
  list: (page: Pick<Query, 'limit' | 'cursor' | 'newestFirst'>) => Promise<Item[]>,
  idOf: (item: Item) => string,
): Promise<Page<Item>> {
  const found = await list({ limit: limit + 1, cursor, newestFirst });
  const items = found.slice(0, limit);
  return { items, nextCursor: found.length > limit ? idOf(items.at(-1)!) : undefined };
}

export function requestsOf(visit: Visit, run: RunResult): Promise<RequestDetail[]> {
  const described = run.getPendingRequests().map(async (request) => {
    const responseSchema = await schemaFor(visit, request);
    return { runId: run.runId, ...request, responseSchema };
  });
  return Promise.all(described);
}

export async function runDetail(visit: Visit, runId: string): Promise<RunDetail> {
  const run = await visit.workflow.runs.get(runId);
  return { ...run.toJSON(), error: run.error, pendingRequests: await requestsOf(visit, run) };
}

export async function inbox(visit: Visit, query: Query): Promise<Page<RequestDetail>> {
  const { runs } = visit.workflow;
  const candidates = await paged(
    query,
    (page) => runs.list({ ...page, hasPendingRequests: true }),
    ({ runId }) => runId,
  );
  const items: RequestDetail[][] = [];
  for (const { runId } of candidates.items) {
    try {
      items.push(await requestsOf(visit, await runs.get(runId)));
    } catch (error) {
      // One run that is gone or damaged must not hide the others.
      if (!hasCode(error, 'UNKNOWN_RUN') && !hasCode(error, 'CHECKPOINT_CORRUPT')) throw error;
    }
  }
  return { items: items.flat(), nextCursor: candidates.nextCursor };
}

/** A cursor is the `seq` of the last event seen. Only the part of the log that the page needs is read. */
export async function history(
  { runs }: ServedWorkflow,
  runId: string,
  { limit, cursor, newestFirst }: Query,
): Promise<Page<CommittedEvent>> {
  const { seq: end } = await runs.get(runId);
  const seen = cursor === undefined ? undefined : parseCount('cursor', cursor);
  const last = Math.min(end, newestFirst ? (seen ?? Infinity) - 1 : (seen ?? 0) + limit);
  const after = newestFirst ? Math.max(0, last - limit) : (seen ?? 0);
  if (after >= last) return { items: [] };
  const events = await lastValueFrom(
    runs.watch(runId, { after, upTo: last }).pipe(
      filter((event): event is CommittedEvent => 'seq' in event),
      toArray(),
    ),
  );
  if (newestFirst)
    return { items: events.reverse(), nextCursor: after > 0 ? `${after + 1}` : undefined };
  return { items: events, nextCursor: last < end ? `${last}` : undefined };
}

import type { RequestFilter, RequestQuery, RequestRow } from '../storage/index';
import { LIMIT, type Connection } from './connection';
import { hasTags, tagged } from './find-runs';
import { IDS } from './serials';
import { FIRST_STAGE, Span, STAGE_GROWTH, type Source } from './spans';

const REQUESTS: Source = {
  from: 'superstep_requests AS source INDEXED BY superstep_requests_by_age',
  where: 'source.workflow = @workflow',
};

const IN_ORDER = `${REQUESTS.from}
  CROSS JOIN superstep_runs AS asker NOT INDEXED ON asker.id = source.run WHERE ${REQUESTS.where}`;
const BY_TAG = `superstep_tags AS rare
  CROSS JOIN superstep_runs AS asker NOT INDEXED ON asker.id = rare.serial % ${IDS}
  CROSS JOIN superstep_requests AS source ON source.run = asker.id
  WHERE rare.workflow = @workflow AND rare.tag = @tag AND asking`;

/**
 * Tags belong to runs, which are in another order than their requests. So this reads the requests in
 * stages, until the page is full or it would be less work to sort those of all the runs with one tag.
 */
export function listRequests(db: Connection, workflow: string, query: RequestQuery): RequestRow[] {
  const { tags = [], limit } = query;
  const values = { workflow, tags: JSON.stringify(tags) };
  let rows: RequestRow[] = [];
  const read = (from: string, span: Span, tag?: string) => {
    const select = db.sql<RequestRow>(
      `SELECT run_id AS runId, request_id AS requestId, source.created_at AS createdAt, source.serial
       FROM ${from} AND ${Span.WHERE} AND ${tags.length > 0 ? hasTags('asker') : '1'}
       ${span.order} ${LIMIT}`,
    );
    const more = select.all({ ...values, ...span.values, tag, limit: limit - rows.length });
    return (rows = rows.concat(more));
  };
  const allRuns = Span.of({});
  for (let count = FIRST_STAGE, rest = Span.of(query); ; count *= STAGE_GROWTH) {
    const edge = tags.length > 0 && rest.lookAhead(db, REQUESTS, values, count);
    if (!edge) return read(IN_ORDER, rest);
    const rare = tags.find((tag) => !allRuns.lookAhead(db, tagged(tag), values, count));
    if (rare !== undefined) return read(BY_TAG, rest, rare);
    const [part, beyond] = rest.splitAt(edge);
    if (read(IN_ORDER, part).length >= limit) return rows;
    rest = beyond;
  }
}

export function countRequests(
  db: Connection,
  workflow: string,
  { tags = [] }: RequestFilter,
): number {
  const found =
    tags.length > 0
      ? `${IN_ORDER} AND ${hasTags('asker')}`
      : `${REQUESTS.from} WHERE ${REQUESTS.where}`;
  return db
    .sql<number>(`SELECT count(*) FROM ${found}`)
    .pluck()
    .get({ workflow, tags: JSON.stringify(tags) })!;
}

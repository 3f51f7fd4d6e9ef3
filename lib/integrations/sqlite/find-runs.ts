import type { Position, RunFilter, RunQuery, RunRow } from '../storage/index';
import { LIMIT, type Connection } from './connection';
import { UPDATED_AT } from './records';
import { IDS } from './serials';
import { FIRST_STAGE, Span, STAGE_GROWTH, type Source } from './spans';

const IS_LISTED = 'listed_length = length';

/** Whether the run of this name has all of `@tags`. */
export const hasTags = (run: string): string => `${IS_LISTED} AND NOT EXISTS (
  SELECT 1 FROM json_each(@tags) AS wanted WHERE NOT EXISTS (
    SELECT 1 FROM superstep_tags AS own WHERE own.workflow = @workflow AND own.tag = wanted.value
      AND own.created_at = ${run}.created_at AND own.serial = ${run}.serial))`;

export const tagged = (tag: string): Source => ({
  from: 'superstep_tags AS source',
  where: 'source.workflow = @workflow AND source.tag = @tag',
  tag,
});

/** The index is named, since without statistics the planner may walk every run instead. */
const indexed = (name: string, condition = '1'): Source => ({
  from: `superstep_runs AS source INDEXED BY superstep_runs_${name}`,
  where: `source.workflow = @workflow AND ${condition}`,
});

/** The filters that a run's own row answers, each with its index. */
const ROW_FILTERS: readonly [(filter: RunFilter) => unknown, index: string, condition: string][] = [
  [({ runId }) => runId !== undefined, 'by_id', 'run_id = @runId'],
  [({ status }) => status, 'by_status', 'status = @status'],
  [({ hasPendingRequests }) => hasPendingRequests, 'asking', 'asking'],
  [({ isUnlisted }) => isUnlisted, 'unlisted', 'listed_length <> length'],
];

/** A part of a search: `FROM` and `WHERE`, with their values. */
interface Stage {
  readonly sql: string;
  readonly values: object;
}

/** Each stage reads the index that is sparsest there, so a search costs what its rarest filter costs. */
function* stagesOf(
  db: Connection,
  workflow: string,
  filter: RunFilter,
  span: Span,
): Generator<Stage, void, void> {
  const { runId, status, tags = [] } = filter;
  const values = { workflow, runId, status, tags: JSON.stringify(tags) };
  const filters = ROW_FILTERS.filter(([applies]) => applies(filter));
  const sources = [...filters.map(([, name, where]) => indexed(name, where)), ...tags.map(tagged)];
  const stage = ({ from, where, tag }: Source, part: Span): Stage => {
    const isOfRuns = tag === undefined;
    const conditions = [where, Span.WHERE, ...filters.map(([, , condition]) => condition)];
    if (tags.length > 0)
      conditions.push(isOfRuns || tags.length > 1 ? hasTags('source') : IS_LISTED);
    const runs = isOfRuns
      ? ''
      : `CROSS JOIN superstep_runs NOT INDEXED ON id = source.serial % ${IDS}`;
    const sql = `FROM ${from} ${runs} WHERE ${conditions.join(' AND ')}`;
    return { sql, values: { ...values, ...part.values, tag } };
  };
  if (sources.length <= 1) return yield stage(sources[0] ?? indexed('by_age'), span);
  for (let count = FIRST_STAGE, rest = span; ; count *= STAGE_GROWTH) {
    let sparsest: { source: Source; edge: Position } | undefined;
    for (const source of sources) {
      const edge = rest.lookAhead(db, source, values, count);
      if (!edge) return yield stage(source, rest);
      if (!sparsest || rest.isFarther(edge, sparsest.edge)) sparsest = { source, edge };
    }
    const [part, beyond] = rest.splitAt(sparsest!.edge);
    yield stage(sparsest!.source, part);
    rest = beyond;
  }
}

const COLUMNS = `run_id AS runId, status, asking AS hasPendingRequests,
  source.created_at AS createdAt, source.serial, ${UPDATED_AT} AS updatedAt,
  iif(${IS_LISTED}, ifnull((SELECT text FROM superstep_listings WHERE run = id), ''), NULL) AS listing`;

export function listRuns(db: Connection, workflow: string, query: RunQuery): RunRow[] {
  const span = Span.of(query);
  const rows: RunRow[] = [];
  for (const { sql, values } of stagesOf(db, workflow, query, span)) {
    const select = db.sql<RunRow>(`SELECT ${COLUMNS} ${sql} ${span.order} ${LIMIT}`);
    for (const row of select.all({ ...values, limit: query.limit - rows.length })) {
      const hasPendingRequests = Boolean(row.hasPendingRequests);
      rows.push({ ...row, hasPendingRequests, listing: row.listing ?? undefined });
    }
    if (rows.length >= query.limit) break;
  }
  return rows;
}

const KEPT_COUNT = `SELECT total(count) FROM superstep_counts
  WHERE workflow = ? AND status = ifnull(?, status) AND asking >= ?`;

export function countRuns(db: Connection, workflow: string, filter: RunFilter): number {
  const { runId, status = null, hasPendingRequests, tags, createdAfter, createdBefore } = filter;
  if ((runId ?? createdAfter ?? createdBefore ?? tags?.[0]) === undefined && !filter.isUnlisted)
    return db
      .sql<number>(KEPT_COUNT)
      .pluck()
      .get(workflow, status, hasPendingRequests ? 1 : 0)!;
  let count = 0;
  for (const { sql, values } of stagesOf(db, workflow, filter, Span.of(filter)))
    count += db.sql<number>(`SELECT count(*) ${sql}`).pluck().get(values)!;
  return count;
}

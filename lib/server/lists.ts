import type { RunSummary } from '../index';
import type { OpenRequestDetail, Page } from './api';
import { confine, isWithin } from './confinement';
import { paged, pagedInConfinement, type List, type Row } from './paging';
import type { Query } from './query';
import { detailOf, type Reader } from './reading';

/* What a reader finds across runs, from the store's index. */

export async function listRuns(reader: Reader, query: Query): Promise<Page<RunSummary>> {
  const filter = confine(query.filter, reader.metadata);
  return pageOf(reader, query, async (page) =>
    filter ? reader.workflow.runs.list({ ...filter, ...page }) : [],
  );
}

export async function countRuns({ workflow, metadata }: Reader, query: Query): Promise<number> {
  const filter = confine(query.filter, metadata);
  return filter ? workflow.runs.count(filter) : 0;
}

export async function listInbox(reader: Reader, query: Query): Promise<Page<OpenRequestDetail>> {
  const filter = confine(query.filter, reader.metadata);
  const { items, nextCursor } = await pageOf(reader, query, async (page) => {
    if (!filter) return [];
    return reader.workflow.runs.requests({
      metadata: filter.metadata,
      labels: filter.labels,
      ...page,
    });
  });
  // Each run was loaded after the index was read, and its id may have changed hands meanwhile.
  const own = items.filter(({ metadata }) => isWithin(metadata, reader.metadata));
  return { items: await Promise.all(own.map((item) => detailOf(reader, item))), nextCursor };
}

function pageOf<Item extends Row>({ metadata }: Reader, query: Query, list: List<Item>) {
  return metadata ? pagedInConfinement(query, list) : paged(query, list, ({ cursor }) => cursor);
}

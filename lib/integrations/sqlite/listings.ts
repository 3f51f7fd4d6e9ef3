import type { Listing, RunIndex, RunMark } from '../storage/index';
import type { Connection } from './connection';
import { takeRequestSerials } from './serials';

/* Writes what runs and requests are found by. An empty listing has no row, and so costs nothing. */

const ADD_TAG = `INSERT OR IGNORE INTO superstep_tags
  SELECT workflow, ?, created_at, serial FROM superstep_runs WHERE id = ?`;
const DROP_TAG = `DELETE FROM superstep_tags WHERE (workflow, tag, created_at, serial) =
  (SELECT workflow, ?, created_at, serial FROM superstep_runs WHERE id = ?)`;
const TAGS = 'SELECT tags FROM superstep_listings WHERE run = ?';

/** `kept` are those of its tags that the run has already. */
export function addListing(
  db: Connection,
  run: number,
  { text, tags }: Listing,
  kept: readonly string[] = [],
): void {
  if (text === '' && tags.length === 0) return;
  db.sql('INSERT INTO superstep_listings VALUES (?, ?, ?)').run(run, JSON.stringify(tags), text);
  for (const tag of tags) if (!kept.includes(tag)) db.sql(ADD_TAG).run(tag, run);
}

export function replaceListing(db: Connection, run: number, listing: Listing): void {
  const old = JSON.parse(db.sql<string>(TAGS).pluck().get(run) ?? '[]') as string[];
  for (const tag of old) if (!listing.tags.includes(tag)) db.sql(DROP_TAG).run(tag, run);
  db.sql('DELETE FROM superstep_listings WHERE run = ?').run(run);
  addListing(db, run, listing, old);
}

const OPEN = `INSERT OR REPLACE INTO superstep_requests
  SELECT id, ?, workflow, ?, ? FROM superstep_runs WHERE id = ?`;
const CLOSE = 'DELETE FROM superstep_requests WHERE run = ? AND request_id = ?';

export function markRequests(db: Connection, run: number, { asked, settled, at }: RunMark): void {
  if (settled) for (const id of settled) db.sql(CLOSE).run(run, id);
  if (asked)
    openRequests(
      db,
      run,
      asked.map((id) => [id, at]),
    );
}

function openRequests(db: Connection, run: number, requests: RunIndex['requests']): void {
  if (requests.length === 0) return;
  let serial = takeRequestSerials(db, requests.length);
  for (const [id, createdAt] of requests) db.sql(OPEN).run(id, createdAt, serial++, run);
}

const LIST = `UPDATE superstep_runs SET listed_length = length, indexed_length = ?
  WHERE id = ? AND listed_length <> length`;

/** Does nothing if another process was quicker, so that the requests keep their positions. */
export function indexRun(db: Connection, run: number, length: number, index: RunIndex): void {
  if (db.sql(LIST).run(length, run).changes === 0) return;
  replaceListing(db, run, index.listing);
  db.sql('DELETE FROM superstep_requests WHERE run = ?').run(run);
  openRequests(db, run, index.requests);
}

import type { RecordRange, StoredRecord } from '../storage/index';
import { LIMIT, type Connection } from './connection';
import { keyOf, LAST_POSITION } from './schema';

/** A run's records lie in two ranges of keys: its checkpoints, and the rest. */
type Lane = 0 | 1;

interface Place {
  readonly position: number;
  readonly checkpoint: Lane;
}

const inLane = (run: string, lane: Lane, from: string | number, to: string | number) =>
  `key BETWEEN ${keyOf(run, lane, from)} AND ${keyOf(run, lane, to)}`;

const lastKeyIn = (lane: Lane) =>
  `(SELECT max(key) FROM superstep_records WHERE ${inLane('id', lane, 0, LAST_POSITION)})`;
const lengthOf = (lane: Lane) => `ifnull((${lastKeyIn(lane)} & ${LAST_POSITION}) + 1, 0)`;

/** For a row of `superstep_runs`. Its own `length` counts too, so that a lost last record shows. */
export const LENGTH = `max(length, ${lengthOf(0)}, ${lengthOf(1)})`;

export const UPDATED_AT = `ifnull((
  SELECT at FROM superstep_records
  WHERE key IN (${keyOf('id', 0, `(${LENGTH} - 1)`)}, ${keyOf('id', 1, `(${LENGTH} - 1)`)})
), updated_at)`;

const INSERT = `INSERT INTO superstep_records (key, snapshot, at, text)
  VALUES (${keyOf('?', '?', '?')}, ?, ?, ?)`;
const SELECT = `SELECT snapshot, text FROM superstep_records WHERE key = ${keyOf('?', '?', '?')}`;
const bytesIn = (lane: Lane) => `(SELECT total(octet_length(text)) FROM superstep_records
  WHERE ${inLane('@run', lane, '@from', LAST_POSITION)})`;
const BYTES = `SELECT ${bytesIn(0)} + ${bytesIn(1)}`;

const LAST_SNAPSHOT = { only: 'snapshot', newestFirst: true, limit: 1 } as const;
const MOST_TAIL_RECORDS = 32;
const MOST_TAIL_BYTES = 64 * 1024;

export function insertRecord(db: Connection, run: number, record: StoredRecord, at: number): void {
  const { checkpoint, index, snapshot, text } = record;
  db.sql(INSERT).run(run, Number(checkpoint), index, Number(snapshot), at, text);
  db.reserve.noteWrite(text.length);
}

/** Finds the page by keys alone, and only then reads its texts. */
export function readRecords(db: Connection, run: number, range: RecordRange): StoredRecord[] {
  const select = db.sql<{ snapshot: number; text: string }>(SELECT);
  return placesOf(db, run, range).map(({ position, checkpoint }) => {
    const { snapshot, text } = select.get(run, checkpoint, position)!;
    return { index: position, text, checkpoint: checkpoint === 1, snapshot: snapshot === 1 };
  });
}

export function lastSnapshot(db: Connection, run: number): StoredRecord | undefined {
  return readRecords(db, run, LAST_SNAPSHOT)[0];
}

/** The log from its last snapshot on, or nothing if that is too much to send along with a claim. */
export function shortTail(db: Connection, run: number, length: number): StoredRecord[] {
  const from = placesOf(db, run, LAST_SNAPSHOT)[0]?.position;
  if (from === undefined || length - from > MOST_TAIL_RECORDS) return [];
  const bytes = db.sql<number>(BYTES).pluck().get({ run, from })!;
  return bytes > MOST_TAIL_BYTES ? [] : readRecords(db, run, { from, limit: MOST_TAIL_RECORDS });
}

export function dropRecords(db: Connection, run: number, before = Infinity): void {
  if (before <= 0) return;
  const to = Math.min(before - 1, LAST_POSITION);
  for (const lane of [0, 1] as const) {
    const sql = `DELETE FROM superstep_records WHERE ${inLane('@run', lane, 0, '@to')}`;
    db.sql(sql).run({ run, to });
  }
}

function placesOf(db: Connection, run: number, range: RecordRange): Place[] {
  const { only, newestFirst, limit } = range;
  // A position that spilled over its bits would name another run's record.
  const from = Math.max(range.from ?? 0, 0);
  const to = Math.min(range.to ?? Infinity, LAST_POSITION);
  if (from > to) return [];
  const find = (where: string, order: string) =>
    db
      .sql<Place>(
        `SELECT position, checkpoint FROM superstep_records WHERE ${where}
         ORDER BY ${order} ${newestFirst ? 'DESC' : 'ASC'} ${LIMIT}`,
      )
      .all({ run, from, to, limit });
  const findIn = (lane: Lane) => find(inLane('@run', lane, '@from', '@to'), 'key');
  if (only === 'checkpoint') return findIn(1);
  if (only === 'snapshot') {
    return find('snapshot AND run = @run AND position BETWEEN @from AND @to', 'position');
  }
  return [...findIn(0), ...findIn(1)]
    .sort((a, b) => (newestFirst ? b.position - a.position : a.position - b.position))
    .slice(0, limit);
}

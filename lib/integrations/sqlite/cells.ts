import type { CellChange, CellTexts } from '../storage/index';
import { LIMIT, type Connection } from './connection';

const SELECT = 'SELECT text FROM superstep_cells WHERE name = ?';
const PUT = 'INSERT OR REPLACE INTO superstep_cells VALUES (?, ?, ?)';
const DROP = 'DELETE FROM superstep_cells WHERE name = ?';
const EXPIRED = `SELECT name FROM superstep_cells WHERE keep_until < @now ${LIMIT}`;

export function textOfCell(db: Connection, name: string): string {
  return db.sql<string>(SELECT).pluck().get(name) ?? '';
}

export function swapCells(db: Connection, changes: readonly CellChange[]): CellTexts {
  const now = Date.now();
  let changed = 0;
  const texts = changes.map(({ name, expected, text, keepMs }) => {
    const found = textOfCell(db, name);
    if (found !== expected || text === expected) return found;
    if (text === '') db.sql(DROP).run(name);
    else db.sql(PUT).run(name, text, keepMs === undefined ? null : now + keepMs);
    changed++;
    return text;
  });
  // Each change clears away more cells than it can add.
  const expired =
    changed > 0
      ? db
          .sql<string>(EXPIRED)
          .pluck()
          .all({ now, limit: 2 * changed })
      : [];
  for (const name of expired) db.sql(DROP).run(name);
  return { now, texts };
}

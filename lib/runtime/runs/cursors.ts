import { BoundedMap } from '../../engine/bounded-map';
import type { RunFinder } from '../../checkpoints/run-store';
import type { Position } from '../../checkpoints/storage-lists';

const CURSOR = /^~(-?\d{1,16})~(\d{1,16})~$/;
const GENERATED_ID = /^([\da-f]{8})-([\da-f]{4})-7[\da-f]{3}-[\da-f]{4}-[\da-f]{12}$/;
/** A run is made, and given its id, well within this time. */
const ID_LAG_MS = 1000;
const PAGES_REMEMBERED = 1000;

export function cursorAt({ createdAt, serial }: Position): string {
  return `~${createdAt}~${serial}~`;
}

/** Reads the option `cursor`: a row's own, or the id of a row that ended one of the last pages. */
export class Cursors {
  private readonly ends = new BoundedMap<string, Position>(PAGES_REMEMBERED);

  /** The row may be gone by the next page, as when a program deletes or answers what it lists. */
  remember(id: string, { createdAt, serial }: Position): void {
    this.ends.set(id, { createdAt, serial });
  }

  positionOf(cursor: string): Position | undefined {
    const [, createdAt, serial] = CURSOR.exec(cursor)?.map(Number) ?? [];
    if (Number.isSafeInteger(createdAt) && Number.isSafeInteger(serial))
      return { createdAt: createdAt!, serial: serial! };
    return this.ends.get(cursor);
  }
}

/** A generated id tells its time and sorts by it, so its neighbours show where a deleted run stood. */
export async function positionOfRun(
  finder: RunFinder,
  runId: string,
  newestFirst: boolean | undefined,
): Promise<Position | undefined> {
  const [row] = await finder.list({ runId, limit: 1 });
  const time = GENERATED_ID.exec(runId)?.slice(1).join('');
  if (row ?? !time) return row;
  const [createdAfter, createdBefore] = [parseInt(time, 16) - ID_LAG_MS, parseInt(time, 16) + 1];
  const near = await finder.list({ createdAfter, createdBefore, limit: Number.MAX_SAFE_INTEGER });
  const generated = near.filter((one) => GENERATED_ID.test(one.runId));
  return newestFirst
    ? (generated.find((one) => one.runId > runId) ?? { createdAt: createdBefore, serial: 0 })
    : (generated.filter((one) => one.runId < runId).at(-1) ?? {
        createdAt: createdAfter,
        serial: 0,
      });
}

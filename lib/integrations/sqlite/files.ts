import type { FileTally } from '../../checkpoints/stores/stored-files';
import type { RunKey } from '../storage/index';
import type { Connection } from './connection';
import { THE_RUN } from './runs';

/** An upload that began longer ago than this was left by a killed process. */
const UPLOADS_KEPT_MS = 3_600_000;

const FIND = 'SELECT id FROM superstep_files WHERE run = ? AND digest = ? AND begun_at IS NULL';
const BYTES = 'SELECT total(size) FROM superstep_files WHERE run = ? AND begun_at IS NULL';
const PARTS = 'SELECT bytes FROM superstep_file_parts WHERE file = ? ORDER BY position';

export function idOfRun(db: Connection, { workflow, runId }: RunKey): number | undefined {
  return db
    .sql<number>(`SELECT id FROM superstep_runs WHERE ${THE_RUN}`)
    .pluck()
    .get(workflow, runId);
}

export function tallyOf(db: Connection, run: number): FileTally {
  return {
    bytes: db.sql<number>(BYTES).pluck().get(run)!,
    has: (digest) => db.sql(FIND).pluck().get(run, digest) !== undefined,
  };
}

export function readFile(db: Connection, run: RunKey, digest: string): Uint8Array[] | undefined {
  const id = db
    .sql<string>(FIND)
    .pluck()
    .get(idOfRun(db, run) ?? null, digest);
  return id === undefined ? undefined : db.sql<Buffer>(PARTS).pluck().all(id);
}

/** Gives how many bytes they had. */
export function dropFilesOfRun(db: Connection, run: number): number {
  return dropFiles(db, 'run = ?', run);
}

export function dropUnfinished(db: Connection, ids: readonly string[]): void {
  for (const id of ids) dropFiles(db, 'id = ? AND begun_at NOT NULL', id);
}

export function dropAbandoned(db: Connection): void {
  dropFiles(db, 'begun_at < ?', Date.now() - UPLOADS_KEPT_MS);
}

/** Not left to the run's trigger, whose statement journal would need room that a full disk lacks. */
function dropFiles(db: Connection, where: string, value: string | number): number {
  const select = `SELECT id, size FROM superstep_files WHERE ${where}`;
  let bytes = 0;
  for (const { id, size } of db.sql<{ id: string; size: number }>(select).all(value)) {
    db.sql('DELETE FROM superstep_file_parts WHERE file = ?').run(id);
    db.sql('DELETE FROM superstep_files WHERE id = ?').run(id);
    bytes += size;
  }
  return bytes;
}

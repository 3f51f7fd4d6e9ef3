import { randomUUID } from 'node:crypto';
import { bytesOf, distinctFiles, filesToAdd } from '../../checkpoints/stores/stored-files';
import type { FilesOutcome } from '../../checkpoints/stores/stored-files';
import type { RunKey, StoredFile } from '../storage/index';
import type { Connection } from './connection';
import { dropAbandoned, dropUnfinished, idOfRun, tallyOf } from './files';
import type { WriteQueue } from './write-queue';

/** Small enough that SQLite's log never outgrows the reserve of a full disk. */
const PART_BYTES = 256 * 1024;

const BEGIN = 'INSERT INTO superstep_files VALUES (?, ?, ?, ?, ?)';
const ADD_PART =
  'INSERT INTO superstep_file_parts SELECT id, ?, ? FROM superstep_files WHERE id = ?';
const FINISH = 'UPDATE superstep_files SET run = ?, begun_at = NULL WHERE id = ?';

type NewFile = StoredFile & { readonly id: string };

/**
 * The files of one call. The driver blocks and a writer locks out all others, so large files go in
 * ahead, a part to each commit, while renewals pass between. Nobody sees them until the last commit.
 */
export class Upload {
  private readonly files: readonly NewFile[];
  private readonly isLarge: boolean;

  constructor(
    private readonly writes: WriteQueue,
    files: readonly StoredFile[],
  ) {
    this.files = distinctFiles(files).map(({ digest, bytes }) => ({
      digest,
      bytes,
      id: randomUUID(),
    }));
    this.isLarge = bytesOf(this.files) > PART_BYTES;
  }

  /** `create` is the last commit. It calls `attach` if it has made the run. */
  withNewRun<T>(run: RunKey, create: (db: Connection, attach: () => void) => T): Promise<T> {
    const commit = (db: Connection) =>
      create(db, () => this.attach(db, idOfRun(db, run)!, this.files));
    return this.perform(commit, null, this.files);
  }

  async addTo(db: Connection, run: RunKey, maxBytes: number): Promise<FilesOutcome> {
    const id = idOfRun(db, run);
    if (id === undefined) return 'missing';
    const lacking = filesToAdd(tallyOf(db, id), this.files, maxBytes);
    if (lacking === 'full') return lacking;
    if (lacking.length === 0) return 'stored';
    const commit = (): FilesOutcome => {
      if (idOfRun(db, run) !== id) return 'missing';
      const stillLacking = filesToAdd(tallyOf(db, id), lacking, maxBytes);
      if (stillLacking === 'full') return stillLacking;
      this.attach(db, id, stillLacking);
      return 'stored';
    };
    return this.perform(commit, id, lacking);
  }

  /** The parts for a run that exists are marked as its own, so that deleting it takes them along. */
  private async perform<T>(
    commit: (db: Connection) => T,
    run: number | null,
    files: readonly NewFile[],
  ): Promise<T> {
    const { writes } = this;
    if (!this.isLarge) return writes.write(commit, 'synced');
    const dropRest = (db: Connection) =>
      dropUnfinished(
        db,
        files.map(({ id }) => id),
      );
    try {
      await writes.write((db) => begin(db, run, files), 'unsynced');
      for (const file of files)
        for (let at = 0; at < file.bytes.length; at += PART_BYTES)
          await writes.write((db) => addPart(db, file, at), 'unsynced');
      return await writes.write((db) => {
        const result = commit(db);
        dropRest(db);
        return result;
      }, 'synced');
    } catch (error) {
      try {
        await writes.write(dropRest, 'deletion');
      } catch {
        // The first fault is the one to report. What is left will count as abandoned.
      }
      throw error;
    }
  }

  private attach(db: Connection, run: number, files: readonly NewFile[]): void {
    if (!this.isLarge) {
      begin(db, run, files);
      for (const file of files) addPart(db, file, 0);
    }
    for (const { id } of files) {
      if (db.sql(FINISH).run(run, id).changes === 0)
        throw new Error('a file took so long to store that it was dropped as abandoned');
    }
  }
}

function begin(db: Connection, run: number | null, files: readonly NewFile[]): void {
  dropAbandoned(db);
  for (const { id, digest, bytes } of files)
    db.sql(BEGIN).run(id, run, digest, bytes.length, Date.now());
}

/** Does nothing if the file was dropped meanwhile. */
function addPart(db: Connection, { id, bytes }: NewFile, at: number): void {
  const part = bytes.subarray(at, at + PART_BYTES);
  db.sql(ADD_PART).run(at, part, id);
  db.reserve.noteWrite(part.length);
}

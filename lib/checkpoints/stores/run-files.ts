import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isFileDigest } from '../../messages/chat/chat-file';
import type { StoredFile } from '../storage';
import { flushFolders, isSystemError, unless, unlessMissing } from './disk';
import type { RunHeader } from './run-header';
import { filesToAdd, type FilesOutcome, type FileTally } from './stored-files';

/*
 * A run's files lie in its folder, at `files-<creation>/<batch>/<digest>`, and so are deleted with it.
 * `<creation>` tells the run from any other of its id, such as one that lost the race to be made.
 *
 * Batches are numbered from 0 and never change. A writer fills a draft, and renames it to the next
 * number. That fails if a rival was first, so the limit on a run's bytes holds without a lock.
 */
const PREFIX = 'files-';
/** Files that have had no run for this long were left by a killed process. */
const STRAYS_KEPT_MS = 3_600_000;

export function filesPathOf(runFolder: string, run: Pick<RunHeader, 'createdAt' | 'serial'>) {
  return join(runFolder, `${PREFIX}${Number(run.createdAt)}-${run.serial ?? 0}`);
}

/** The files of one run on disk, and what is known of them so far. */
export class RunFiles implements FileTally {
  bytes = 0;
  private batches = 0;
  private readonly batchOf = new Map<string, number>();

  constructor(readonly path: string) {}

  has(digest: string): boolean {
    return this.batchOf.has(digest);
  }

  async read(digest: string): Promise<Uint8Array | undefined> {
    if (!this.has(digest)) this.refresh();
    const batch = this.batchOf.get(digest);
    if (batch === undefined) return undefined;
    return readFile(join(this.batchPath(batch), digest)).catch(ifMissing(undefined));
  }

  /** It never makes the run's folder, so it cannot bring a deleted one back. */
  async add(files: readonly StoredFile[], maxBytes: number): Promise<FilesOutcome> {
    this.refresh();
    const lacking = filesToAdd(this, files, maxBytes);
    if (lacking === 'full') return lacking;
    const outcome =
      lacking.length > 0
        ? await this.addBatch(lacking, maxBytes).catch(ifMissing('missing' as const))
        : 'stored';
    // Also for a rival's batch, since its writer may not have got to its own flush.
    if (outcome === 'stored') await flushFolders(this.path, dirname(this.path));
    return outcome;
  }

  private async addBatch(files: readonly StoredFile[], maxBytes: number): Promise<FilesOutcome> {
    const draft = join(this.path, `draft-${randomUUID()}`);
    // Files are as private as the workflow's folder, which its owner may have opened to a group.
    const mode = statSync(dirname(dirname(this.path))).mode & 0o666;
    try {
      unless(['EEXIST'], () => mkdirSync(this.path));
      mkdirSync(draft);
      for (const { digest, bytes } of files)
        await writeFile(join(draft, digest), bytes, { mode, flush: true });
      await flushFolders(draft, draft);
      return this.publish(draft, files, maxBytes);
    } finally {
      await rm(draft, { recursive: true, force: true });
    }
  }

  private publish(draft: string, files: readonly StoredFile[], maxBytes: number): FilesOutcome {
    for (;;) {
      this.refresh();
      const lacking = filesToAdd(this, files, maxBytes);
      if (lacking === 'full') return lacking;
      if (lacking.length === 0) return 'stored';
      for (const { digest } of files)
        if (this.has(digest)) rmSync(join(draft, digest), { force: true });
      const next = this.batchPath(this.batches);
      try {
        renameSync(draft, next);
        return 'stored';
      } catch (error) {
        // Systems differ in the code for a name that is taken.
        if (!isSystemError(error, 'ENOTEMPTY') && !existsSync(next)) throw error;
      }
    }
  }

  private refresh(): void {
    for (; ; this.batches++) {
      const sizes = unlessMissing(() => sizesIn(this.batchPath(this.batches)));
      if (!sizes) return;
      for (const [digest, size] of sizes) {
        if (!this.has(digest)) this.bytes += size;
        this.batchOf.set(digest, this.batches);
      }
    }
  }

  private batchPath(batch: number): string {
    return join(this.path, String(batch));
  }
}

/** For a run's folder that has no run in it. */
export async function sweepStrayFiles(runFolder: string): Promise<void> {
  for (const name of unlessMissing(() => readdirSync(runFolder)) ?? []) {
    const path = join(runFolder, name);
    const stats = name.startsWith(PREFIX) && statSync(path, { throwIfNoEntry: false });
    // A reader may have no right to write.
    if (stats && stats.mtimeMs < Date.now() - STRAYS_KEPT_MS)
      await rm(path, { recursive: true, force: true }).catch(() => {});
  }
}

function sizesIn(batch: string): (readonly [digest: string, size: number])[] {
  const digests = readdirSync(batch).filter(isFileDigest);
  return digests.map((digest) => [digest, statSync(join(batch, digest)).size]);
}

function ifMissing<T>(instead: T): (error: unknown) => T {
  return (error) => {
    if (isSystemError(error, 'ENOENT')) return instead;
    throw error;
  };
}

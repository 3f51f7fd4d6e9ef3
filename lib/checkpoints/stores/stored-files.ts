import { invalidOption } from '../../errors/options';
import { isFileDigest } from '../../messages/chat/chat-file';
import type { CheckpointStorage, StoredFile } from '../storage';

export type FilesOutcome = Awaited<ReturnType<CheckpointStorage['addFiles']>>;

/** The files that a run has. */
export interface FileTally {
  readonly bytes: number;
  has(digest: string): boolean;
}

/** Each file once. A digest becomes a name on the disk, so any other text is refused. */
export function distinctFiles(files: readonly StoredFile[]): StoredFile[] {
  for (const { digest } of files)
    if (!isFileDigest(digest))
      throw invalidOption("A file's digest", '64 lower-case hex digits', digest);
  return [...new Map(files.map((file) => [file.digest, file])).values()];
}

export function bytesOf(files: readonly StoredFile[]): number {
  return files.reduce((sum, { bytes }) => sum + bytes.length, 0);
}

/** Those of `files` that a run lacks, unless they would take it past `maxBytes`. */
export function filesToAdd<File extends StoredFile>(
  kept: FileTally,
  files: readonly File[],
  maxBytes: number,
): File[] | 'full' {
  const lacking = files.filter(({ digest }) => !kept.has(digest));
  return lacking.length > 0 && kept.bytes + bytesOf(lacking) > maxBytes ? 'full' : lacking;
}

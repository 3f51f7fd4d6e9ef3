import { distinctFiles } from '../../checkpoints/stores/stored-files';
import { isFileDigest } from '../../messages/chat/chat-file';
import type { RunKey, StoredFile } from '../storage/index';
import type { Database } from './database';

/** A query that brings files gets more time: enough to send them at 2 MB a second. */
const BYTES_PER_EXTRA_MS = 2000;
/** A file is read in parts, so that no reply keeps a connection or the event loop for long. */
const PART_BYTES = 2 * 1024 * 1024;

/** The last values of a function that takes files, and the time to allow for them. */
export function sendingOf(files: readonly StoredFile[]): { values: unknown[]; extraMs: number } {
  const distinct = distinctFiles(files);
  const sizes = distinct.map(({ bytes }) => bytes.length);
  let total = 0;
  const starts = sizes.map((size) => (total += size) - size);
  const bytes = Buffer.concat(distinct.map((file) => file.bytes));
  return {
    values: [distinct.map(({ digest }) => digest), starts, sizes, bytes],
    extraMs: Math.floor(total / BYTES_PER_EXTRA_MS),
  };
}

/** A digest always names the same bytes, so the parts need not come from one transaction. */
export async function readFile(
  database: Database,
  run: RunKey,
  digest: string,
): Promise<Uint8Array[] | undefined> {
  if (!isFileDigest(digest)) return undefined;
  const parts: Uint8Array[] = [];
  for (let start = 0, size = 1; start < size; start += PART_BYTES) {
    const values = [run.workflow, run.runId, digest, start, PART_BYTES];
    const part = await database.call<[size: number, base64: string] | null>('read_file', values);
    if (!part) return undefined;
    size = part[0];
    parts.push(Buffer.from(part[1], 'base64'));
  }
  return parts;
}

import type { StoredFile } from '../storage';
import { filesToAdd, type FileTally } from './stored-files';

/** One run's files. Bytes are copied in and out, so that no caller can change what is stored. */
export class MemoryFiles implements FileTally {
  bytes = 0;
  private readonly files = new Map<string, Uint8Array>();

  has(digest: string): boolean {
    return this.files.has(digest);
  }

  add(files: readonly StoredFile[], maxBytes: number): 'stored' | 'full' {
    const lacking = filesToAdd(this, files, maxBytes);
    if (lacking === 'full') return lacking;
    for (const { digest, bytes } of lacking) {
      this.files.set(digest, Buffer.from(bytes));
      this.bytes += bytes.length;
    }
    return 'stored';
  }

  read(digest: string): Uint8Array | undefined {
    const bytes = this.files.get(digest);
    return bytes && Buffer.from(bytes);
  }
}

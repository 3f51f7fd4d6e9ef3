import { statSync } from 'node:fs';

/**
 * Files as a worker found them. They are polled by path, which also sees a save by rename, a file
 * that was missing, and mounts that send no events.
 */
export class WatchedFiles {
  private readonly since = Date.now();
  private readonly stamps = new Map<string, number | undefined>();

  add(file: string): void {
    if (this.stamps.has(file)) return;
    const stamp = stampOf(file);
    // The worker may have read it before a save that came while it was starting.
    const isInDoubt = stamp !== undefined && stamp > this.since && stamp <= Date.now();
    this.stamps.set(file, isInDoubt ? NaN : stamp);
  }

  findChanged(): string | undefined {
    return [...this.stamps].find(([file, stamp]) => stampOf(file) !== stamp)?.[0];
  }
}

function stampOf(file: string): number | undefined {
  try {
    return Math.floor(statSync(file).ctimeMs);
  } catch {
    return undefined;
  }
}

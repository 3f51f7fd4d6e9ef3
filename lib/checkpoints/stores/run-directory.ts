import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { corrupt } from '../envelope';
import type { RecordRange, StoredRecord } from '../storage';
import { after, type RunHeader, type Operation } from './run-header';
import { rangeOf } from './paging';
import { Segment, unlessMissing } from './segment';

/**
 * One run on disk. Each snapshot starts a new segment, named after its first record, so loading
 * reads one file and truncating deletes whole files.
 */
export class RunDirectory {
  private newest: Segment | undefined;

  constructor(readonly path: string) {}

  /** As of the last look at the files. It is there even if a damaged line ended that look. */
  get lastKnown(): RunHeader | undefined {
    return this.newest?.header;
  }

  header(): RunHeader | undefined {
    return this.current().header;
  }

  async propose(operation: Operation, text?: string): Promise<boolean> {
    const createdFolder = operation.op === 'create' && this.makeFolder();
    const segment = this.write(operation, text);
    if (!segment) return false;
    // Leases end with their process anyway, so they need not survive a power cut.
    if (!('record' in operation) && operation.op !== 'post') return true;
    await flush(segment.path, 'r+');
    const isFirst = 'record' in operation && segment.records[0]?.index === operation.record.index;
    if (isFirst) await flushFolders(this.path, createdFolder ? dirname(createdFolder) : this.path);
    return true;
  }

  /** Gives the first folder that it has made. Runs hold users' data, so a new store is its owner's alone. */
  private makeFolder(): string | undefined {
    const first = mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    const own = mkdirSync(this.path, { recursive: true });
    return first ?? own;
  }

  read(range: RecordRange): StoredRecord[] {
    const newest = this.current();
    const { from = 0, to = Infinity, newestFirst } = range;
    const starts = from >= (newest.records[0]?.index ?? Infinity) ? undefined : this.starts();
    const paths = starts
      ?.filter((start, at) => start <= to && (starts[at + 1] ?? Infinity) > from)
      .map((start) => this.segmentPath(start)) ?? [newest.path];
    const found: StoredRecord[] = [];
    for (const path of newestFirst ? paths.reverse() : paths) {
      if (found.length >= range.limit) break;
      const segment = path === newest.path ? newest : scanned(path);
      const places = rangeOf(segment.records, { ...range, limit: range.limit - found.length });
      for (const record of segment.read(places)) found.push(record);
    }
    return found;
  }

  truncate(before: number): void {
    const starts = this.starts();
    const dropped = starts.filter((_, at) => (starts[at + 1] ?? Infinity) <= before);
    for (const start of dropped) rmSync(this.segmentPath(start), { force: true });
  }

  /** Gives the segment that took the operation, or nothing if the operation lost. */
  private write(operation: Operation, text?: string): Segment | undefined {
    for (;;) {
      const segment = this.current();
      const { header } = segment;
      if (!after(header, operation)) return undefined;
      if (segment.sealed) {
        // Whoever comes first opens the next segment, since its sealer may have died.
        new Segment(this.segmentPath(header!.length)).propose({ op: 'begin', ledger: header! });
      } else if (operation.op === 'append' && operation.record.snapshot && segment.records[0]) {
        segment.propose({ op: 'seal', holder: operation.holder });
      } else if (segment.propose(operation, text)) {
        return segment;
      } else if (operation.op === 'create') {
        return undefined;
      }
    }
  }

  private current(): Segment {
    if (this.newest?.header && this.newest.refresh() && !this.newest.sealed) return this.newest;
    const [last = 0, previous] = this.starts().reverse();
    this.newest = new Segment(this.segmentPath(last));
    if (!this.newest.refresh() && last > 0) return this.current();
    if (this.newest.header || last === 0) return this.newest;
    // The newest file is still empty, so the one before it must have been sealed.
    const sealed = scanned(this.segmentPath(previous ?? 0));
    if (sealed.sealed) return (this.newest = sealed);
    if (this.newest.refresh() && !this.newest.header) throw corrupt(this.newest.path, 'is empty');
    return this.current();
  }

  private starts(): number[] {
    const names = unlessMissing(() => readdirSync(this.path)) ?? [];
    const segments = names.filter((name) => /^\d{10}\.log$/.test(name));
    return segments.map((name) => parseInt(name, 10)).sort((a, b) => a - b);
  }

  private segmentPath(start: number): string {
    return join(this.path, `${String(start).padStart(10, '0')}.log`);
  }
}

function scanned(path: string): Segment {
  const segment = new Segment(path);
  segment.refresh();
  return segment;
}

async function flush(path: string, mode: string): Promise<void> {
  // The run may have been deleted since the write, and then there is nothing left to keep.
  const file = await open(path, mode).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error;
  });
  if (!file) return;
  try {
    await file.datasync();
  } finally {
    await file.close();
  }
}

/** A new file survives a power cut only if the folders that name it do. Windows cannot sync them. */
async function flushFolders(innermost: string, outermost: string): Promise<void> {
  if (process.platform === 'win32') return;
  for (let folder = innermost; ; folder = dirname(folder)) {
    await flush(folder, 'r');
    if (folder === outermost) return;
  }
}

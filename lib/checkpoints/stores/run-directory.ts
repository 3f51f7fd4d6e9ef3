import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hasCode } from '../../errors/superstep-error';
import { corrupt } from '../envelope';
import type { RecordRange, StoredFile, StoredRecord } from '../storage';
import { flush, flushFolders, unlessMissing } from './disk';
import { after, isHeld, isSameRun, type RunHeader, type Operation } from './run-header';
import { rangeOf } from './paging';
import { filesPathOf, RunFiles } from './run-files';
import { refuseRemovals } from './run-removal';
import { Segment } from './segment';
import type { FilesOutcome } from './stored-files';

/** By then the system has flushed a file itself, even if its writer was killed. */
const WRITTEN_BACK_MS = 120_000;

/**
 * One run on disk. Each snapshot starts a new segment, named after its first record, so loading
 * reads one file and truncating deletes whole files.
 */
export class RunDirectory {
  private newest: Segment | undefined;
  private flushed: RunHeader | undefined;
  private files: RunFiles | undefined;

  constructor(readonly path: string) {}

  /** As of the last look at the files. It is there even if a damaged line ended that look. */
  get lastKnown(): RunHeader | undefined {
    return this.newest?.header;
  }

  header(): RunHeader | undefined {
    return this.current().header;
  }

  headerBeforeDamage(): RunHeader | undefined {
    try {
      return this.header();
    } catch (error) {
      if (!hasCode(error, 'CHECKPOINT_CORRUPT')) throw error;
      return this.lastKnown;
    }
  }

  /** With `onlyOn`, the operation loses if that run has been deleted and another has its id. */
  async propose(operation: Operation, text?: string, onlyOn?: RunHeader): Promise<boolean> {
    const createdFolder = operation.op === 'create' && this.makeFolder();
    const { segment, before } = this.write(operation, text, onlyOn) ?? {};
    if (!segment) return false;
    const written = segment.header;
    if (before && concernsDeleters(operation, before) && !this.outlivesDeleters(before))
      return false;
    // Leases end with their process anyway, so they need not survive a power cut.
    if (!('record' in operation) && operation.op !== 'post') return true;
    await flush(segment.path);
    const isFirst = 'record' in operation && segment.records[0]?.index === operation.record.index;
    if (isFirst) await flushFolders(this.path, createdFolder ? dirname(createdFolder) : this.path);
    this.flushed = written;
    return true;
  }

  /** The files are on the disk before the record is, under a name that only this run will look for. */
  async createWithFiles(
    create: Extract<Operation, { op: 'create' }>,
    text: string | undefined,
    files: readonly StoredFile[],
  ): Promise<boolean> {
    const path = filesPathOf(this.path, { createdAt: create.mark.at, serial: create.serial });
    const store = () => new RunFiles(path).add(files, Infinity);
    let hasWon = false;
    try {
      // A rival may make a run meanwhile, whose deletion takes these files along.
      while (!this.header() && !existsSync(path)) {
        await flushFolders(dirname(this.path), dirname(this.makeFolder() ?? this.path));
        if ((await store()) === 'missing') await rm(path, { recursive: true, force: true });
      }
      hasWon = existsSync(path) && (await this.propose({ ...create, now: Date.now() }, text));
      if (hasWon && !existsSync(path)) await store();
      return hasWon;
    } finally {
      // A write that failed at its flush has made the run all the same.
      if (!hasWon && this.filesPath() !== path) await rm(path, { recursive: true, force: true });
    }
  }

  async addFiles(files: readonly StoredFile[], maxBytes: number): Promise<FilesOutcome> {
    const kept = this.currentFiles();
    if (!kept) return 'missing';
    const outcome = await kept.add(files, maxBytes);
    const path = this.filesPath();
    if (path === kept.path) return outcome;
    // They may have landed in the folder of a new run of the same id.
    if (path) await rm(kept.path, { recursive: true, force: true });
    return 'missing';
  }

  async readFile(digest: string): Promise<Uint8Array[] | undefined> {
    const bytes = await this.currentFiles()?.read(digest);
    return bytes && [bytes];
  }

  /** Whether the records and the inbox, as of the last look, would survive a power cut. */
  isFlushed(): boolean {
    const [{ flushed }, { header, path }] = [this, this.newest ?? this.current()];
    const isKnown = header && flushed && isSameRun(header, flushed);
    if (isKnown && header.length === flushed.length && header.posted === flushed.posted)
      return true;
    const changedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    return changedAt < Date.now() - WRITTEN_BACK_MS;
  }

  /** For what another process wrote, which may not have got to its own flush. */
  async flush(): Promise<void> {
    const { header, path } = this.newest ?? this.current();
    await Promise.all([flush(path), flushFolders(this.path, this.path)]);
    this.flushed = header;
  }

  private currentFiles(): RunFiles | undefined {
    const header = this.header();
    if (!header) return undefined;
    const path = filesPathOf(this.path, header);
    return this.files?.path === path ? this.files : (this.files = new RunFiles(path));
  }

  /** That of the run that is here now, if any. */
  private filesPath(): string | undefined {
    const header = this.headerBeforeDamage();
    return header && filesPathOf(this.path, header);
  }

  private outlivesDeleters(run: RunHeader): boolean {
    refuseRemovals(this.path);
    const header = this.header();
    return header !== undefined && isSameRun(header, run);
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

  /** Gives the segment that took the operation and the header before it, or nothing if the operation lost. */
  private write(operation: Operation, text?: string, onlyOn?: RunHeader) {
    for (;;) {
      const segment = this.current();
      const { header } = segment;
      if (!after(header, operation) || (onlyOn && !isSameRun(header!, onlyOn))) return undefined;
      if (segment.sealed) {
        // Whoever comes first opens the next segment, since its sealer may have died.
        new Segment(this.segmentPath(header!.length)).propose({ op: 'begin', ledger: header! });
      } else if (operation.op === 'append' && operation.record.snapshot && segment.records[0]) {
        segment.propose({ op: 'seal', holder: operation.holder });
      } else if (segment.propose(operation, text)) {
        return { segment, before: header };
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

/** A deleter that has judged the run must know of input, and of a lease that is taken or used anew. */
function concernsDeleters({ op }: Operation, before: RunHeader): boolean {
  if (op === 'append' || op === 'renew') return !isHeld(before, Date.now());
  return op === 'post' || op === 'acquire';
}

import type { InboxEntry } from '../engine/inbox';
import { quote, reasonOf } from '../errors/phrases';
import { unknownRun } from '../errors/run-errors';
import { SuperstepError } from '../errors/superstep-error';
import { ChatTable } from '../messages/chat/chat-table';
import { DEEPEST_NESTING } from '../messages/encoded';
import { corrupt, orCorrupt, unseal } from './envelope';
import { isNestedWithin } from './forms';
import { migrate } from './migrations';
import type { Inbox, LogRecord } from './record';
import { isInboxEntry, isLogRecord } from './record-form';
import { RunFiles } from './run-files';
import type { CheckpointStorage, RecordRange, RunHead, RunKey, StoredRecord } from './storage';

/** A level of a value takes up to three of JSON. The rest is room for sub-workflows. */
const DEEPEST_JSON = 6 * DEEPEST_NESTING;

/** One run's part of a store, with its text decoded and the store's faults given our code. */
export class RunLog {
  private lazyFiles: RunFiles | undefined;

  constructor(
    private readonly storage: CheckpointStorage,
    readonly key: RunKey,
  ) {}

  get files(): RunFiles {
    return (this.lazyFiles ??= new RunFiles(this));
  }

  /** A table for text that is read. Await `loadFiles` before anybody sees what it has linked. */
  newTable(): ChatTable {
    return new ChatTable((digest) => this.files.source(digest));
  }

  loadFiles(): Promise<void> | undefined {
    return this.lazyFiles?.mustLoad ? this.lazyFiles.load() : undefined;
  }

  use<T>(operation: (storage: CheckpointStorage, key: RunKey) => Promise<T>): Promise<T> {
    return guarded(() => operation(this.storage, this.key), this.key.runId);
  }

  /** Without `after`, its inbox is left out. */
  async head(after = Number.MAX_SAFE_INTEGER): Promise<RunHead> {
    const head = await this.use((storage, key) => storage.head(key, after));
    if (head) return head;
    throw unknownRun(this.key.runId);
  }

  read(range: RecordRange): Promise<StoredRecord[]> {
    return this.use((storage, key) => storage.read(key, range));
  }

  async lastSnapshot(to?: number): Promise<StoredRecord | undefined> {
    return (await this.read({ only: 'snapshot', newestFirst: true, to, limit: 1 }))[0];
  }

  /** The checkpoints in `range` among the newest `keepLast`. One read, since the run may be at work. */
  async checkpoints(range: RecordRange, keepLast: number | undefined): Promise<StoredRecord[]> {
    if (keepLast === undefined) return this.read({ ...range, only: 'checkpoint' });
    const { from = 0, to = Infinity, newestFirst, limit } = range;
    const needed = newestFirst && to === Infinity ? Math.min(limit, keepLast) : keepLast;
    const kept = await this.read({ only: 'checkpoint', newestFirst: true, from, limit: needed });
    const inRange = kept.filter(({ index }) => index <= to);
    return (newestFirst ? inRange : inRange.reverse()).slice(0, limit);
  }

  /** The index of the oldest of the newest `count` checkpoints. */
  async oldestOfLast(count: number | undefined): Promise<number> {
    if (count === undefined) return 0;
    const kept = await this.read({ only: 'checkpoint', newestFirst: true, limit: count });
    return kept.at(-1)?.index ?? 0;
  }

  decode({ index, text, checkpoint, snapshot }: StoredRecord): LogRecord {
    const what = this.nameOf(index);
    const record = opened(text, isLogRecord, what);
    const isOfItsKind = checkpoint === !!record.checkpoint && snapshot === !!record.snapshot;
    if (record.index === index && isOfItsKind) return record;
    throw corrupt(what, 'holds the content of another record');
  }

  /** The entries of `head` past the first `read` that were ever posted. */
  inbox({ posted, inbox }: Pick<RunHead, 'posted' | 'inbox'>, read: number): Inbox {
    const unread = posted > read ? inbox.slice(read - posted) : [];
    const what = this.nameOfEntry();
    if (unread.length < posted - read) throw corrupt(what, 'is missing');
    return { posted, unread: unread.map((text) => readEntry(text, what, this.newTable())) };
  }

  nameOfEntry(): string {
    return `An inbox entry of run ${quote(this.key.runId)}`;
  }

  nameOfFile(digest: string): string {
    return `The file ${digest} of run ${quote(this.key.runId)}`;
  }

  nameOf(index: number): string {
    return `Record ${index} of run ${quote(this.key.runId)}`;
  }
}

function readEntry(text: string, what: string, table: ChatTable): InboxEntry {
  const { chat, ...entry } = opened(text, isInboxEntry, what);
  orCorrupt(
    () => what,
    'cannot be read',
    () => table.link(entry, chat),
  );
  return entry;
}

function opened<T>(text: string, hasForm: (value: unknown) => value is T, what: string): T {
  const { format, body } = unseal(text, what);
  // `JSON.parse` takes any depth, and what it gives may have to be written again.
  if (text.length > 2 * DEEPEST_JSON && !isNestedWithin(body, DEEPEST_JSON)) {
    throw corrupt(what, 'is nested too deeply');
  }
  const value = orCorrupt(
    () => what,
    `is not of format ${format}`,
    () => migrate(body, format),
  );
  if (hasForm(value)) return value;
  throw corrupt(what, 'has a field that is missing or of the wrong type');
}

export async function guarded<T>(operation: () => Promise<T>, runId?: string): Promise<T> {
  try {
    return await operation();
  } catch (cause) {
    if (cause instanceof SuperstepError) throw cause;
    throw storageFailed(cause, runId);
  }
}

export function storageFailed(cause: unknown, runId?: string): SuperstepError {
  return new SuperstepError(
    'STORAGE_FAILED',
    `The checkpoint store failed: ${reasonOf(cause)}. What was saved is intact. ` +
      'Once the store works, try again; a worker carries on any work that this has stopped.',
    { cause, runId },
  );
}

import { apply } from '../engine/apply';
import type { Change, Fact } from '../engine/change';
import type { Run } from '../engine/run';
import { fromSnapshot } from '../engine/snapshot';
import type { ChatTable } from '../messages/chat/chat-table';
import { checkChange, checkRun } from './coherence';
import { resolveEcho } from './echoes';
import { corrupt, orCorrupt } from './envelope';
import { KnownInboxes, type Look } from './known-inboxes';
import { Packs } from './packs';
import { FIRST_RECORDS, limitAfter, MOST_RECORDS } from './page-size';
import type { LogRecord, PackRef, Saved } from './record';
import type { RunLog } from './run-log';
import type { RunHead, StoredRecord } from './storage';

const SHORT_LOG = 12;

/** Rebuilds a run from a snapshot and the records after it, one record at a time. */
export class LogReader {
  run!: Run;
  /** The index of the next record. */
  position = 0;
  lastCheckpoint: number | string | undefined;
  bytesSinceSnapshot = 0;
  snapshotBytes = 0;
  chat!: ChatTable;
  packs: readonly PackRef[] = [];
  /** When the last record read was made. */
  at = 0;
  /** Sees each change before it is applied. */
  witness: ((run: Run, change: Change, at: number) => void) | undefined;
  /** For a reader that follows a run: what the store said of it first, until that much is read. */
  private promised: Look | undefined;
  /** The snapshot that it stands at, whose changes are still to be applied. */
  private restored: { text: string; record: LogRecord } | undefined;

  /** Snapshots bound what follows the last of them, so only a reader that begins earlier needs smaller pages. */
  private limit = MOST_RECORDS;
  private openPacks: Packs | undefined;

  private constructor(private readonly log: RunLog) {}

  private static async at(log: RunLog, snapshot: StoredRecord): Promise<LogReader> {
    const reader = new LogReader(log);
    await reader.restore(snapshot);
    return reader;
  }

  /** Stands at the last snapshot, or at the last one up to index `to`. */
  static async open(log: RunLog, to?: number): Promise<LogReader> {
    const snapshot = await log.lastSnapshot(to);
    if (snapshot) return LogReader.at(log, snapshot);
    await log.head();
    throw corrupt(log.nameOf(0), 'is missing');
  }

  /** Has read the log as far as `head` at least. The head comes first: whatever leaves the inbox after that is in the log by then. */
  static async load(log: RunLog, { length }: RunHead): Promise<LogReader> {
    // A short log is read whole, which spares the search for its last snapshot.
    const records = length <= SHORT_LOG ? await log.read({ limit: SHORT_LOG + 1 }) : [];
    const base = records.map(({ snapshot }) => snapshot).lastIndexOf(true);
    if (base >= 0 && records.at(-1)!.index === length - 1)
      return LogReader.of(log, records.slice(base));
    const reader = await LogReader.open(log);
    await reader.readAll(length - 1);
    return reader;
  }

  /** Has read `records`, which begin with a snapshot. */
  static async of(log: RunLog, records: readonly StoredRecord[]): Promise<LogReader> {
    const reader = await LogReader.at(log, records[0]!);
    for (const stored of records)
      reader.take(stored, reader.next(stored) ?? (await reader.start(stored)));
    reader.checked(reader.position - 1, () => checkRun(reader.run));
    return reader;
  }

  /** Stands at the last snapshot from before the event after `seq`, or else at the oldest one. */
  static async before(log: RunLog, seq: number, inboxes = new KnownInboxes()): Promise<LogReader> {
    const look = await inboxes.look(log);
    const reader = await LogReader.seek(log, seq);
    reader.promised = look;
    reader.limit = FIRST_RECORDS;
    await log.loadFiles();
    return reader;
  }

  private static async seek(log: RunLog, seq: number): Promise<LogReader> {
    if (seq === 0) {
      const [oldest] = await log.read({ only: 'snapshot', limit: 1 });
      if (oldest) return LogReader.at(log, oldest);
    }
    const reader = await LogReader.open(log);
    while (reader.run.seq > seq && reader.position > 0) {
      const earlier = await log.lastSnapshot(reader.position - 1);
      if (!earlier) break;
      await reader.restore(earlier);
    }
    return reader;
  }

  /** Applies the records up to index `to`, or all there are, and gives the facts of each. */
  async *advance(to?: number): AsyncGenerator<Saved> {
    for (;;) {
      const { limit } = this;
      const page = await this.log.read({ from: this.position, to, limit });
      // `keepLast` may have dropped the records that this reader stood before.
      if (page[0] && page[0].index > this.position && page[0].snapshot) {
        const [oldest] = await this.log.read({ limit: 1 });
        if (oldest && oldest.index > this.position) await this.restore(page[0]);
      }
      for (const stored of page) {
        const saved = this.take(stored, this.next(stored) ?? (await this.start(stored)));
        const loading = this.log.loadFiles();
        if (loading) await loading;
        yield saved;
      }
      if (page.length < limit) break;
      this.limit = limitAfter(page);
    }
    const look = this.promised;
    if (!look || to !== undefined) return;
    this.promised = undefined;
    // Otherwise a follower would wait for ever for a record, or an answer, that was lost.
    await this.checkEnd(look.head.length - 1);
    await look.inboxOf(this.run);
  }

  /** Reads on to record `last` at least, which the caller knows to exist. */
  async readAll(last: number, to?: number): Promise<Saved | undefined> {
    let saved;
    for await (saved of this.advance(to));
    await this.checkEnd(last);
    return saved;
  }

  private async checkEnd(last: number): Promise<void> {
    if (this.position > last) return this.checked(this.position - 1, () => checkRun(this.run));
    await this.log.head();
    throw corrupt(this.log.nameOf(this.position), 'is missing');
  }

  private async restore(stored: StoredRecord): Promise<void> {
    const record = await this.start(stored);
    this.restored = { text: stored.text, record };
    this.position = stored.index;
    this.lastCheckpoint = record.follows;
    this.at = record.at;
  }

  /** The record that follows, unless it is a snapshot that is still to be read. */
  private next(stored: StoredRecord): LogRecord | undefined {
    if (stored.index !== this.position) throw corrupt(this.log.nameOf(this.position), 'is missing');
    const { restored } = this;
    this.restored = undefined;
    if (restored?.text === stored.text) return restored.record;
    if (stored.snapshot) return undefined;
    const record = this.log.decode(stored);
    this.checked(record.index, () => this.chat.link(record.changes, record.chat));
    return record;
  }

  private take(stored: StoredRecord, record: LogRecord): Saved {
    const facts: Fact[] = [];
    this.checked(record.index, () => {
      for (const change of record.changes) {
        resolveEcho(change);
        checkChange(change);
        this.witness?.(this.run, change, record.at);
        apply(this.run, change, facts);
      }
    });
    if (record.checkpoint) this.lastCheckpoint = record.index;
    this.bytesSinceSnapshot = record.snapshot ? 0 : this.bytesSinceSnapshot + stored.text.length;
    if (record.snapshot) this.snapshotBytes = stored.text.length;
    this.position++;
    this.at = record.at;
    return { facts, index: record.index, at: record.at };
  }

  /** Goes on from each snapshot, so that a follower sees the run that a load would give. */
  private async start(stored: StoredRecord): Promise<LogRecord> {
    const record = this.log.decode(stored);
    const { index, snapshot, changes, chat, packs = [] } = record;
    const earlier =
      packs.length > 0 && (await (this.openPacks ??= new Packs(this.log)).open(packs));
    [this.chat, this.packs] = [earlier ? earlier.chat : this.log.newTable(), packs];
    this.checked(index, () => {
      this.chat.link([snapshot, changes], chat);
      this.run = fromSnapshot(snapshot!);
      this.run.packed = earlier ? earlier.packed : undefined;
      checkRun(this.run);
    });
    return record;
  }

  private checked(index: number, action: () => void): void {
    orCorrupt(() => this.log.nameOf(index), 'does not fit the run', action);
  }
}

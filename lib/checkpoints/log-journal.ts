import { apply } from '../engine/apply';
import type { Change, Fact } from '../engine/change';
import { isResting, type Run } from '../engine/run';
import { toSnapshot } from '../engine/snapshot';
import { runExists, runTaken } from '../errors/run-errors';
import { hasCode } from '../errors/superstep-error';
import { ChatTable } from '../messages/chat/chat-table';
import type { Time } from '../time/time';
import { corrupt, seal, withField } from './envelope';
import type { Heartbeat } from './heartbeat';
import type { RecentRuns } from './recent-runs';
import type { Inbox, LogRecord, Saved } from './record';
import { storageFailed, type RunLog } from './run-log';
import type { Journal } from './run-store';
import type { Lease, RunMail, RunMark, StoredRecord } from './storage';

/** Fewer bytes of changes than this are quick to load, whatever the size of the run. */
const LEAST_BYTES_PER_SNAPSHOT = 64 * 1024;

/** Where in its log a run stands. */
export interface LogPosition {
  readonly run: Run;
  readonly position: number;
  readonly lastCheckpoint: number | string | undefined;
  readonly bytesSinceSnapshot: number;
  readonly chat: ChatTable;
  /** The bytes of changes past which a snapshot is worth measuring. */
  readonly measureAt?: number;
}

/** What all the journals of one workflow share in this process. */
export interface JournalSettings {
  readonly time: Time;
  /** One holder for all runs, so that a lease which could not be released blocks only others. */
  readonly lease: Lease;
  readonly heartbeat: Heartbeat;
  readonly recent: RecentRuns;
  readonly keepLast: number | undefined;
}

interface Pending extends Saved {
  readonly stored: StoredRecord;
  readonly mark: RunMark;
}

/** Appends a run's changes to its log. Changes made during one write share the next record. */
export class LogJournal implements Journal {
  readonly run: Run;
  onSaved: (saved: Saved) => void = () => {};
  savedSeq: number;
  private position: number;
  private lastCheckpoint: number | string | undefined;
  private bytesSinceSnapshot: number;
  private chat: ChatTable;
  private measureAt: number;
  private lastText: string | undefined;
  /** For record 0: the run before any change. */
  private origin: string | undefined;
  private changes: Change[] = [];
  private facts: Fact[] = [];
  private written: Promise<void> = Promise.resolve();
  private writing = 0;
  private grouped: Promise<void> | undefined;

  constructor(
    private readonly log: RunLog,
    private readonly settings: JournalSettings,
    from: LogPosition,
  ) {
    this.measureAt = from.measureAt ?? LEAST_BYTES_PER_SNAPSHOT;
    ({ run: this.run, position: this.position, chat: this.chat } = from);
    ({ lastCheckpoint: this.lastCheckpoint, bytesSinceSnapshot: this.bytesSinceSnapshot } = from);
    this.savedSeq = this.run.seq;
    if (this.position === 0) this.origin = this.chat.stringify(toSnapshot(this.run));
  }

  record(change: Change): void {
    apply(this.run, change, this.facts);
    this.changes.push(change);
  }

  save(): Promise<void> {
    // A checkpoint is the state at the end of its record, so nothing later may join that record.
    if (this.writing === 0 || this.pendingCheckpoint()) return this.enqueue();
    return (this.grouped ??= this.written.then(() => {
      this.grouped = undefined;
      return this.enqueue();
    }));
  }

  async inbox(): Promise<Inbox> {
    const read = this.run.inboxRead;
    try {
      const head = await this.log.head();
      if (head.length > this.position) throw runTaken(this.log.key.runId);
      // A new answer would take a position that counts as read, and be lost.
      if (head.posted < read) throw corrupt(this.log.nameOfEntry(), 'is missing');
      return this.log.inbox(head, this.run.inboxRead);
    } catch (error) {
      // A run that another holder has moved on, or deleted, only looks damaged from here.
      if (
        hasCode(error, 'STORAGE_FAILED') ||
        hasCode(error, 'RUN_BUSY') ||
        (await this.isStillHeld())
      )
        throw error;
      throw runTaken(this.log.key.runId);
    }
  }

  keepAlive(onCancel: () => void, onLost: () => void): void {
    const onMail = (mail: RunMail) => {
      try {
        const { unread } = this.log.inbox(mail, this.run.inboxRead);
        if (unread.some(({ kind }) => kind === 'cancel')) onCancel();
      } catch {
        // The run reports a damaged entry when it reads its inbox itself.
      }
    };
    this.settings.heartbeat.hold({ runId: this.log.key.runId, onLost, onMail });
  }

  async close(): Promise<void> {
    this.settings.heartbeat.drop(this.log.key.runId);
    // The run of that id is somebody else's, or was never made.
    if (this.savedSeq === 0) return;
    this.keepIfResting();
    await this.prune();
    await this.log
      .use((storage, key) => storage.release(key, this.settings.lease.holder))
      .catch(() => {});
  }

  private async isStillHeld(): Promise<boolean> {
    const { lost } = await this.log.use((storage, { workflow, runId }) =>
      storage.renew(workflow, [runId], this.settings.lease),
    );
    return lost.length === 0;
  }

  private keepIfResting(): void {
    const { run, position, lastCheckpoint, bytesSinceSnapshot, chat, measureAt, lastText } = this;
    const isStored = this.writing === 0 && this.changes.length === 0 && this.savedSeq === run.seq;
    if (!isStored || !isResting(run.status) || lastText === undefined) return;
    const resting = {
      run,
      position,
      lastCheckpoint,
      bytesSinceSnapshot,
      chat,
      measureAt,
      lastText,
    };
    this.settings.recent.keep(this.log.key.runId, resting);
  }

  private enqueue(): Promise<void> {
    if (this.changes.length === 0) return this.written;
    let records: Pending[];
    try {
      records = this.takeRecords();
    } catch (cause) {
      // Only a record longer than the longest possible string gets here.
      const failure = storageFailed(cause, this.log.key.runId);
      return (this.written = this.written.then(() => Promise.reject(failure)));
    }
    this.writing++;
    return (this.written = this.written.then(() => this.write(records)));
  }

  private takeRecords(): Pending[] {
    const fact = this.pendingCheckpoint();
    const checkpoint = fact && {
      kind: fact.kind,
      iteration: fact.iteration,
      previous: this.lastCheckpoint,
    };
    if (fact) this.lastCheckpoint = this.position;
    const record = this.toRecord({ checkpoint, changes: this.changes }, this.origin, this.facts);
    [this.changes, this.facts, this.origin] = [[], [], undefined];
    this.bytesSinceSnapshot += record.stored.snapshot ? 0 : record.stored.text.length;
    const snapshot = this.snapshotIfDue();
    if (snapshot === undefined) return [record];
    return [record, this.toRecord({ follows: this.lastCheckpoint, changes: [] }, snapshot, [])];
  }

  private snapshotIfDue(): string | undefined {
    const changed = this.bytesSinceSnapshot;
    if (changed <= this.measureAt) return undefined;
    // A snapshot stands alone, so it defines all its chat messages anew.
    const chat = new ChatTable();
    const snapshot = chat.stringify(toSnapshot(this.run));
    const size = snapshot.length + chat.unwrittenSize;
    const due = changed > 2 * size;
    if (due) [this.bytesSinceSnapshot, this.chat] = [0, chat];
    // Measuring costs as much as the run is large, so it happens at growing intervals.
    this.measureAt = Math.max(LEAST_BYTES_PER_SNAPSHOT, 2 * size, due ? 0 : 1.25 * changed);
    return due ? snapshot : undefined;
  }

  private toRecord(
    { checkpoint, follows, changes }: Pick<LogRecord, 'checkpoint' | 'follows' | 'changes'>,
    snapshot: string | undefined,
    facts: readonly Fact[],
  ): Pending {
    const index = this.position++;
    const at = this.settings.time.now();
    const body = withField(
      this.chat.stringify({ index, at, checkpoint, follows, changes }),
      'snapshot',
      snapshot,
    );
    const text = seal(withField(body, 'chat', this.chat.takeEntries()));
    const stored = {
      index,
      text,
      checkpoint: Boolean(checkpoint),
      snapshot: Boolean(snapshot),
    };
    const { status, due, inboxRead, flow } = this.run;
    const mark = { status, hasPendingRequests: flow.requests.size > 0, due, inboxRead, at };
    return { index, at, facts, stored, mark };
  }

  private async write(records: readonly Pending[]): Promise<void> {
    for (const record of records) {
      const { stored, mark, index } = record;
      const accepted = await this.log.use((storage, key) =>
        index === 0
          ? storage.create(key, stored, mark, this.settings.lease)
          : storage.append(key, stored, mark, this.settings.lease.holder),
      );
      if (!accepted) throw (index === 0 ? runExists : runTaken)(this.log.key.runId);
      if (index === 0) this.settings.heartbeat.hold({ runId: this.log.key.runId });
      this.savedSeq = record.facts.at(-1)?.seq ?? this.savedSeq;
      this.lastText = stored.text;
      this.onSaved(record);
      if (stored.snapshot && index > 0) await this.prune();
    }
    this.writing--;
  }

  /** Frees what the kept checkpoints do not need. If that fails, the next snapshot tries again. */
  private async prune(): Promise<void> {
    if (this.settings.keepLast === undefined) return;
    try {
      const base = await this.log.lastSnapshot(await this.log.oldestOfLast(this.settings.keepLast));
      if (base?.index) await this.log.use((storage, key) => storage.truncate(key, base.index));
    } catch {
      return;
    }
  }

  private pendingCheckpoint() {
    return this.facts.find((fact) => fact.type === 'checkpoint_saved');
  }
}

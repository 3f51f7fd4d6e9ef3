import type { Change } from '../engine/change';
import type { Halt } from '../engine/halt';
import { isResting, type Run } from '../engine/run';
import { runExists, runTaken } from '../errors/run-errors';
import { hasCode } from '../errors/superstep-error';
import type { ChatFile } from '../messages/chat/chat-file';
import type { Time } from '../time/time';
import { corrupt } from './envelope';
import type { Heartbeat } from './heartbeat';
import type { KnownInboxes } from './known-inboxes';
import { outlasting } from './outages';
import type { RecentRuns } from './recent-runs';
import type { Inbox, Saved } from './record';
import type { MadeRecord, RecordMaker } from './record-maker';
import type { RunLog } from './run-log';
import type { Journal } from './run-store';
import type { Lease, RunHead, RunInbox } from './storage';

/** What all the journals of one workflow share in this process. */
export interface JournalSettings {
  readonly time: Time;
  /** One holder for all runs, so that a lease which could not be released blocks only others. */
  readonly lease: Lease;
  readonly heartbeat: Heartbeat;
  readonly recent: RecentRuns;
  readonly inboxes: KnownInboxes;
  readonly keepLast: number | undefined;
}

/** Appends a run's changes to its log. Changes made during one write share the next record. */
export class LogJournal implements Journal {
  readonly run: Run;
  onSaved: (saved: Saved) => void = () => {};
  savedSeq: number;
  outlastsOutagesUntil: Halt | undefined;
  isShunned = false;
  private last: MadeRecord | undefined;
  private written: Promise<void> = Promise.resolve();
  private writing = 0;
  private grouped: Promise<void> | undefined;

  constructor(
    private readonly log: RunLog,
    private readonly settings: JournalSettings,
    private readonly maker: RecordMaker,
    /** What the store said when the run was loaded, which serves for the first look at the inbox. */
    private firstHead?: RunHead,
  ) {
    this.run = maker.run;
    this.savedSeq = this.run.seq;
  }

  isBehind(length: number): boolean {
    return length > this.maker.position;
  }

  record(change: Change): void {
    this.maker.record(change);
  }

  addFiles(files: readonly ChatFile[]): Promise<void> {
    return this.log.files.add(files);
  }

  save(): Promise<void> {
    // A checkpoint is the state at the end of its record, so nothing later may join that record.
    if (this.writing === 0 || this.maker.pendingCheckpoint()) return this.enqueue();
    return (this.grouped ??= this.written.then(() => {
      this.grouped = undefined;
      return this.enqueue();
    }));
  }

  async inbox(): Promise<Inbox> {
    const read = this.run.inboxRead;
    const { firstHead } = this;
    this.firstHead = undefined;
    const runAt = (head: RunHead) => {
      if (this.isBehind(head.length)) throw runTaken(this.log.key.runId);
      // A new answer would take a position that counts as read, and be lost.
      if (head.posted < read) throw corrupt(this.log.nameOfEntry(), 'is missing');
      return this.run;
    };
    try {
      return (await this.settings.inboxes.read(this.log, runAt, firstHead)).inbox;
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

  keepAlive(onUnread: (unread: Inbox['unread']) => void, onLost: () => void): void {
    const onMail = (mail: RunInbox) => {
      try {
        onUnread(this.log.inbox(mail, this.run.inboxRead).unread);
      } catch {
        // The run reports a damaged entry when it reads its inbox itself.
      }
    };
    // The record of a rest releases the lease, and says itself if it came too late.
    const unlessResting = () => void (isResting(this.run.status) || onLost());
    this.settings.heartbeat.hold({ runId: this.log.key.runId, onLost: unlessResting, onMail });
  }

  async close(): Promise<void> {
    const { heartbeat, lease, recent } = this.settings;
    const { log, maker, run, last } = this;
    heartbeat.drop(log.key.runId);
    // The run of that id is somebody else's, or was never made.
    if (this.savedSeq === 0) return;
    const isStored = this.writing === 0 && !maker.hasChanges && this.savedSeq === run.seq;
    if (isStored && last && isResting(run.status))
      recent.keep(log.key.runId, { maker, lastText: last.stored.text });
    await this.prune();
    if (last?.mark.releases) return;
    await log
      .use((storage, key) => storage.release(key, lease.holder, this.isShunned))
      .catch(() => {});
  }

  private async isStillHeld(): Promise<boolean> {
    const { lost } = await this.log.use((storage, { workflow, runId }) =>
      storage.renew(workflow, [runId], this.settings.lease),
    );
    return lost.length === 0;
  }

  private enqueue(): Promise<void> {
    if (!this.maker.hasChanges) return this.written;
    this.writing++;
    try {
      const records = this.maker.take();
      return (this.written = this.written.then(() => this.write(records)));
    } catch (error) {
      return (this.written = this.written.then(() => Promise.reject(error as Error)));
    }
  }

  private async write(records: readonly MadeRecord[]): Promise<void> {
    const { runId } = this.log.key;
    const { outlastsOutagesUntil: halt, settings } = this;
    for (const record of records) {
      const { stored, index, files, pack } = record;
      if (files ?? pack) {
        const add = () => (pack ? this.log.files.addPack(pack) : this.log.files.add(files!));
        await (halt ? outlasting(add, settings.time, halt) : add());
      }
      const isAccepted = await (halt
        ? outlasting((isRepeat) => this.sendOrFind(record, isRepeat), settings.time, halt)
        : this.send(record));
      if (!isAccepted) throw (index === 0 ? runExists : runTaken)(runId);
      if (index === 0) settings.heartbeat.hold({ runId });
      this.savedSeq = record.facts.at(-1)?.seq ?? this.savedSeq;
      this.last = record;
      this.onSaved(record);
      if (stored.snapshot && index > 0) await this.prune();
    }
    this.writing--;
  }

  private send({ stored, mark, index }: MadeRecord): Promise<boolean> {
    const { lease } = this.settings;
    return this.log.use((storage, key) =>
      index === 0
        ? storage.create(key, stored, mark, lease)
        : storage.append(key, stored, mark, lease.holder),
    );
  }

  /** An earlier try may have been stored, and only its reply lost. */
  private async sendOrFind(record: MadeRecord, isRepeat: boolean): Promise<boolean> {
    const isAccepted = await this.send(record);
    if (isAccepted || !isRepeat) return isAccepted;
    const [found] = await this.log.read({ from: record.index, to: record.index, limit: 1 });
    return found?.text === record.stored.text;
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
}

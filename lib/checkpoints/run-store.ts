import type { Change } from '../engine/change';
import type { InboxEntry } from '../engine/inbox';
import type { Run } from '../engine/run';
import type { LogReader } from './log-reader';
import type { Inbox, Saved } from './record';
import type { RunQuery, RunSummary } from './storage';

/** The right to advance one run, and the way to do it. */
export interface Journal {
  readonly run: Run;
  /** The `seq` of the last event that is stored. */
  readonly savedSeq: number;
  /** Hears the facts of each record once it is saved, in order. */
  onSaved: (saved: Saved) => void;
  /** Applies the change at once. It is stored by the next `save`. */
  record(change: Change): void;
  /** Gives nothing when there is nothing to wait for. After one failure, every save fails. */
  save(): Promise<void> | undefined;
  /** Rejects with `RUN_BUSY` if another holder has taken the run. */
  inbox(): Promise<Inbox>;
  /** Calls back if a cancel arrives or the lease is lost, until `close`. */
  keepAlive(onCancel: () => void, onLost: () => void): void;
  /** Gives the run up. Never fails: a lease that could not be released lapses. */
  close(): Promise<void> | undefined;
}

/** Where the runs of one workflow live between calls: in a checkpoint store, or in memory. */
export interface RunStore {
  readonly durable: boolean;
  /** `RUN_EXISTS` comes from here or from the first save. */
  create(runId: string, run: Run, replayOf?: string): Journal;
  /** Gives nothing while another process holds the run. */
  acquire(runId: string, force: boolean): Promise<Journal | undefined>;
  peek(runId: string): Promise<{ run: Run; inbox: Inbox }>;
  /** How many entries the run's inbox has ever had, and how many of them are applied. */
  inboxCount(runId: string): Promise<{ posted: number; read: number }>;
  /** False if another entry took the position first. */
  post(runId: string, position: number, entry: InboxEntry): Promise<boolean>;
  /** A reader that stands before the event after `seq`. Nothing if no log is kept. */
  readerBefore(runId: string, seq: number): Promise<LogReader | undefined>;
  list(query: RunQuery): Promise<RunSummary[]>;
  /** False while another process holds the run. */
  delete(runId: string): Promise<boolean>;
}

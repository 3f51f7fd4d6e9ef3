import type { Change } from '../engine/change';
import type { Value } from '../engine/flow';
import type { Halt } from '../engine/halt';
import type { InboxEntry } from '../engine/inbox';
import type { Run } from '../engine/run';
import type { ChatFile } from '../messages/chat/chat-file';
import type { LogReader } from './log-reader';
import type { Inbox, Saved } from './record';
import type { CheckpointStorage } from './storage';
import type {
  RequestFilter,
  RequestQuery,
  RequestRow,
  RunFilter,
  RunQuery,
  RunRow,
  RunStats,
} from './storage-lists';
import type { Backlog, ClaimedRun, ClaimQuery, Polled, Queueing, RunPulse } from './storage-work';
import type { StoreClock } from './store-clock';
import type { BacklogListener } from './store-watch';

/** The right to advance one run, and the way to do it. */
export interface Journal {
  readonly run: Run;
  /** The `seq` of the last event that is stored. */
  readonly savedSeq: number;
  /** Hears the facts of each record once it is saved, in order. */
  onSaved: (saved: Saved) => void;
  /** If set, a save waits for a store that is down, until this stops. */
  outlastsOutagesUntil: Halt | undefined;
  /** If set at `close`, this process claims the run no more until it changes. */
  isShunned: boolean;
  /** Whether a log of this length holds records of another holder. */
  isBehind(length: number): boolean;
  /** Applies the change at once. It is stored by the next `save`. */
  record(change: Change): void;
  /** Stores files ahead of the change that holds them. Rejects with `RUN_TOO_LARGE` if they do not fit. */
  addFiles(files: readonly ChatFile[]): Promise<void> | undefined;
  /** Gives nothing when there is nothing to wait for. After one failure, every save fails. */
  save(): Promise<void> | undefined;
  /** Rejects with `RUN_BUSY` if another holder has taken the run. */
  inbox(): Promise<Inbox>;
  /** Calls back if entries arrive or the lease is lost, until `close`. */
  keepAlive(onMail: (unread: Inbox['unread']) => void, onLost: () => void): void;
  /** Gives the run up. Never fails: a lease that could not be released lapses. */
  close(): Promise<void> | undefined;
}

/** Finds one workflow's runs and open requests. */
export interface RunFinder {
  list(query: RunQuery): Promise<RunRow[]>;
  count(filter: RunFilter): Promise<number>;
  requests(query: RequestQuery): Promise<RequestRow[]>;
  countRequests(filter: RequestFilter): Promise<number>;
  stats(): Promise<RunStats>;
}

/** The same object for all the workflows of a process that share a store, or that have none. */
export type Cells = Pick<CheckpointStorage, 'swap'>;

/** Where the runs of one workflow live between calls: in a checkpoint store, or in memory. */
export interface RunStore {
  readonly durable: boolean;
  readonly finder: RunFinder;
  readonly cells: Cells;
  readonly clock: StoreClock;
  /** `RUN_EXISTS` comes from here or from the first save. */
  create(runId: string, run: Run, replayOf?: string): Journal;
  /** Stores `run` after `changes`, for a worker. If the id is taken, gives that run as of its last snapshot. */
  enqueue(runId: string, run: Run, changes: Change[], queueing: Queueing): Promise<Run | undefined>;
  /** Gives nothing while another process holds the run. */
  acquire(runId: string, force: boolean): Promise<Journal | undefined>;
  claim(query: ClaimQuery): Promise<ClaimedRun[]>;
  /** Claims one run that this process has shunned. Gives nothing if it is gone, or held. */
  reclaim(runId: string): Promise<ClaimedRun | undefined>;
  /** Loads a run that `claim` gave. One that cannot be read is shunned. */
  open(claimed: ClaimedRun): Promise<Journal>;
  /** Gives a claimed run up without loading it. Never fails. */
  release(runId: string, shun: boolean): Promise<void>;
  peek(runId: string): Promise<{ run: Run; inbox: Inbox }>;
  /** `peek`, where that may be spared a load. `view` must take at once what it needs. */
  show<View>(runId: string, view: (run: Run, inbox: Inbox) => View): Promise<View>;
  file(runId: string, digest: string): Promise<Uint8Array | undefined>;
  /** Without storage: a queued run that has just ended, since its caller may not have begun to wait yet. */
  justEnded(runId: string): Run | undefined;
  /** Without storage: one of the last runs with a trail to have ended. */
  lastSeen(runId: string): Run | undefined;
  /** Nothing for a replay, or where the run's first record is not kept. */
  firstInput(runId: string): Promise<Value>;
  /** How many entries the run's inbox has ever had. */
  posted(runId: string): Promise<number>;
  /** Whether the inbox entry at `position` is applied. */
  hasRead(runId: string, position: number): Promise<boolean>;
  /** False if another entry took the position first. */
  post(runId: string, position: number, entry: InboxEntry): Promise<boolean>;
  /** A reader that stands before the event after `seq`. Nothing if no log is kept. */
  readerBefore(runId: string, seq: number): Promise<LogReader | undefined>;
  /** False while another process holds the run. */
  delete(runId: string): Promise<boolean>;
  /** Deletes some of the runs that have been finished since `until`. False once there are no more. */
  purge(until: number): Promise<boolean>;
  /** One look at the workflow's backlog, outside the shared poll. */
  backlog(now?: number): Promise<Backlog>;
  /** One look at some runs, outside the shared poll. */
  pulses(runIds: readonly string[]): Promise<Polled['runs']>;
  until(
    runId: string,
    isMet: (pulse: RunPulse | undefined) => boolean,
    halt: Halt,
  ): Promise<RunPulse | undefined>;
  /** Gives the way to stop. */
  subscribe(listener: BacklogListener): () => void;
}

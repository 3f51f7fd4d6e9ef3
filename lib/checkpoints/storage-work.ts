import type { RunStatus } from '../executors/run-status';
import type { RunHead, RunKey, StoredRecord } from './storage';

/* The parts of `CheckpointStorage` that workers, watchers, limits and schedules use. */

export interface Queueing {
  /** A whole number that fits 32 bits. It lasts for the run's life, and is 0 for a run that `create` made. */
  readonly priority: number;
  /** The caller's open transaction. A store that cannot write in it throws `UNSUPPORTED`. */
  readonly transaction?: unknown;
  /** Nothing is stored, or given, unless this cell still holds this text. */
  readonly onlyIf?: Cell;
}

export interface ClaimQuery {
  /** The time by which `dueAt` is judged. Leases go by the store's own clock. */
  readonly now: number;
  readonly limit: number;
  /** Only the runs of this line, which is named as a cell is. Without it, only runs that stand in none. */
  readonly line?: string;
  /** If true, only runs that are `SLEEPING` or `IDLE_WITH_PENDING_REQUESTS`. */
  readonly isResting?: boolean;
  /** Only runs whose count of takeovers, with this claim's, lies in this range. Both ends are included. */
  readonly takeovers: readonly [least: number, most: number];
}

export interface ClaimedRun {
  readonly runId: string;
  readonly takeovers: number;
  readonly head: RunHead;
  /** The log from its last snapshot on, to spare a read. Empty if that is too much to send along. */
  readonly records: readonly StoredRecord[];
}

export interface Poll {
  readonly now: number;
  /** The same workflow may come twice. `holder` is that of its claims. */
  readonly workflows: readonly { readonly workflow: string; readonly holder: string }[];
  readonly runs: readonly RunKey[];
}

/** The answers, each in the place of its question. */
export interface Polled {
  readonly workflows: readonly Backlog[];
  /** Nothing for a run that is missing. */
  readonly runs: readonly (RunPulse | undefined)[];
}

export interface Backlog {
  /** Whether a claim without `line` would find a run, whatever its takeovers. */
  readonly hasWork: boolean;
  /** Each line in which some run stands, held or not, in any order. */
  readonly lines: readonly string[];
  /** The first `dueAt` that lies after `now`. */
  readonly nextDueAt?: number;
  /** Since when the oldest `IDLE` or `CANCELLED` run has been so. */
  readonly oldestFinishedAt?: number;
}

export interface RunPulse extends Pick<RunHead, 'length' | 'posted'> {
  readonly status: RunStatus;
  readonly due: boolean;
  /** Whether the inbox has something. */
  readonly hasInbox: boolean;
  /** Whether a lease is live. */
  readonly isHeld: boolean;
}

/** A text that all the workflows of a store share: the state of a limit or a schedule, or a piece of a reply. */
export interface Cell {
  /** At most 64 ASCII letters, digits, `-` and `_`. */
  readonly name: string;
  /** Printable ASCII. A cell that does not exist holds empty text. */
  readonly text: string;
}

/** With `text` the same as `expected`, it only reads. */
export interface CellChange extends Cell {
  readonly expected: string;
  /** The store may drop the cell once it has not changed for this long, and should in time. */
  readonly keepMs?: number;
}

export interface CellTexts {
  /** The store's own time, in milliseconds since 1970. */
  readonly now: number;
  /** In the order of the changes: the new text where one was made, and otherwise what the cell holds. */
  readonly texts: readonly string[];
}

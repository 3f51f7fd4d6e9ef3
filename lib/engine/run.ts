import type { ErrorCode } from '../errors/error-code';
import type { RunStatus } from '../executors/run-status';
import type { Shape } from '../graph/shape';
import { emptyFlow, type Flow } from './flow';

/** An error or a warning, as plain data. */
export interface Fault {
  readonly code: ErrorCode;
  readonly message: string;
  readonly executorId?: string;
  readonly path?: readonly string[];
}

/** The whole of a run: one serialisable value, changed only by `apply`. */
export interface Run {
  shape: Shape;
  readonly flow: Flow;
  /** Whether checkpoints are taken. */
  readonly durable: boolean;
  readonly createdAt: number;
  /** What its first caller said about it. */
  readonly metadata: readonly (readonly [key: string, text: string])[];
  status: RunStatus;
  /** Why it stopped, unless it came to rest. */
  fault: Fault | undefined;
  /** Whether `runs.recover` should take it up when nobody holds it. */
  due: boolean;
  /** That of the call that last worked on it, if that had one of its own. */
  maxIterations: number | undefined;
  /** What interceptors keep with it. */
  readonly notes: [key: string, text: string][];
  readonly warnings: (Fault & { readonly seq: number })[];
  /** The requests that were answered last, to tell a repeated answer from a wrong id. */
  answered: readonly string[];
  /** That of the last committed event. */
  seq: number;
  /** The `seq` at which it last left rest. A call reports what came after. */
  restSeq: number;
  /** How many entries of its inbox have been applied. */
  inboxRead: number;
}

export function newRun(
  shape: Shape,
  durable: boolean,
  createdAt: number,
  metadata: Run['metadata'] = [],
  flow = emptyFlow(),
): Run {
  return {
    shape,
    flow,
    durable,
    createdAt,
    metadata,
    status: 'IDLE',
    fault: undefined,
    due: false,
    maxIterations: undefined,
    notes: [],
    warnings: [],
    answered: [],
    seq: 0,
    restSeq: 0,
    inboxRead: 0,
  };
}

export function isResting(status: RunStatus): boolean {
  return status === 'IDLE' || status === 'IDLE_WITH_PENDING_REQUESTS';
}

/** Whether only new input can move the run again. */
export function isOver({ status }: Run): boolean {
  return status === 'IDLE' || status === 'CANCELLED';
}

import type { RunStatus } from '../executors/run-status';
import type { Shape } from '../graph/shape';
import type { Answers } from './change';
import type { Fault } from './faults';
import { emptyFlow, type Flow, type Output, type Undo, type Value } from './flow';
import type { ModelUsage } from './spending';
import type { Trail } from './trail';

/** Old outputs, which few calls need, and which are therefore parsed only for those. */
export interface PackedOutputs {
  readonly lastSeq: number;
  /** The stored names of the classes that they hold. */
  readonly classes: readonly string[];
  read(): readonly Output[];
}

/** The whole of a run: one serialisable value, changed only by `apply`. */
export interface Run {
  shape: Shape;
  /** A digest of the handlers' tokens that the values in flight are known to fit. */
  tokens: string | undefined;
  readonly flow: Flow;
  /** In a loaded run: the outputs before those of `flow`, oldest first. */
  packed?: readonly PackedOutputs[];
  /** Whether checkpoints are taken. */
  readonly durable: boolean;
  readonly createdAt: number;
  /** What the run's first caller said about it. */
  readonly metadata: readonly (readonly [key: string, text: string])[];
  /** What handlers have said about it since. A change replaces the list. */
  labels: Run['metadata'];
  /** A digest of the first input, if the caller chose the run's id. `ifExists: 'join'` compares it. */
  inputDigest: string | undefined;
  status: RunStatus;
  /** Why the run stopped, unless it came to rest. */
  fault: Fault | undefined;
  /** Whether a worker should take the run up when nobody holds it. */
  due: boolean;
  /** Orders the run among those that wait for a worker, or for a permit. Absent for 0. */
  priority: number | undefined;
  /** How often in a row the store has refused the run's work, and yet stored that. */
  setbacks: number | undefined;
  /** A worker leaves a due run alone until this time. */
  dueAt: number | undefined;
  /** Set while the run is back in the queue because many others wait for the same permit. */
  line: string | undefined;
  /** The superstep limit that the last call passed, kept so that recovery uses the same one. */
  maxIterations: number | undefined;
  /** What interceptors keep with the run. */
  readonly notes: [key: string, text: string][];
  readonly warnings: (Fault & { readonly seq: number })[];
  /** The requests that were answered last, to tell a repeated answer from a wrong id. */
  answered: readonly string[];
  /** The answers that a replay began with. They wait here for a checkpoint of their own. */
  openingAnswers: Answers | undefined;
  /** For the first and the latest calls with an `idempotencyKey`: `<key's digest>.<content's digest>`. */
  readonly receipts: string[];
  /** For each receipt whose call has ended, at the same position: the events that the call reported. */
  readonly spans: Span[];
  /** Whether the last input's incomplete joins have been reported, as a failure or a warning. */
  isRestReported: boolean;
  /** How many of the first queued inputs have outlasted their calls, which ended at a rest or a failure. */
  unattended: number;
  /** Until this time, only the call that queued the due input may take the run. */
  reservedUntil: number | undefined;
  /** While an input from the queue is in flight: its `caller`, or empty text if it has none. */
  inputCaller: string | undefined;
  /** Whether the run has ever had a timer or a deadline. Other runs never look for one. */
  hasTimers: true | undefined;
  /** Whether a front end has sent the run an input. */
  hasTranscript?: true;
  /** The signals that no request has taken yet, oldest first. */
  signals: Signal[] | undefined;
  /** What a cancel would undo, by the step's key: oldest first, and newest first once it is undoing. */
  undos: Map<string, Undo> | undefined;
  /** The cancel that a handler has asked for, until the work under way has ended. */
  cancelling: Fault | undefined;
  /** The cancel that the run will end with, once its steps are undone. */
  undoing: Fault | undefined;
  /** The failure for an input that a provider has refused, until that work succeeds or is given up. */
  refusal: Fault | undefined;
  /** Set from a failure that followed an answer to a tool call, until that work has succeeded. */
  hasFailedCall: true | undefined;
  usage: readonly ModelUsage[] | undefined;
  /** A run without a store has one only while an inspector could show it. */
  trail: Trail | undefined;
  /** The number of the last committed event. */
  seq: number;
  /** The `seq` at which the run last left rest. A call reports what came after. */
  restSeq: number;
  /** How many entries of the run's inbox have been applied. */
  inboxRead: number;
}

export interface Signal {
  readonly key: string;
  /** As it was given. Only its request knows how to parse it. */
  readonly value: Value;
  readonly at: number;
  readonly by?: string;
}

/** The events after the first `seq`, up to the second. */
export type Span = readonly [after: number, upTo: number];

export function newRun(
  shape: Shape,
  durable: boolean,
  createdAt: number,
  metadata: Run['metadata'] = [],
  flow = emptyFlow(),
): Run {
  return {
    shape,
    tokens: undefined,
    flow,
    durable,
    createdAt,
    metadata,
    labels: [],
    inputDigest: undefined,
    status: 'IDLE',
    fault: undefined,
    due: false,
    priority: undefined,
    setbacks: undefined,
    dueAt: undefined,
    line: undefined,
    maxIterations: undefined,
    notes: [],
    warnings: [],
    answered: [],
    openingAnswers: undefined,
    receipts: [],
    spans: [],
    isRestReported: false,
    unattended: 0,
    reservedUntil: undefined,
    inputCaller: undefined,
    hasTimers: undefined,
    signals: undefined,
    undos: undefined,
    cancelling: undefined,
    undoing: undefined,
    refusal: undefined,
    hasFailedCall: undefined,
    usage: undefined,
    trail: undefined,
    seq: 0,
    restSeq: 0,
    inboxRead: 0,
  };
}

export function isResting(status: RunStatus): boolean {
  return status === 'IDLE' || status === 'IDLE_WITH_PENDING_REQUESTS' || status === 'SLEEPING';
}

export function isWorking(status: RunStatus): boolean {
  return status === 'IN_PROGRESS' || status === 'UNDOING';
}

/** Whether work has begun that has neither come to rest nor failed. */
export function isMidway(status: RunStatus): boolean {
  return isWorking(status) || status === 'INTERRUPTED';
}

export function isUnfinished(status: RunStatus): boolean {
  return isMidway(status) || status === 'QUEUED';
}

/** Whether only new input can move the run again. */
export function isOver({ status }: Pick<Run, 'status'>): boolean {
  return status === 'IDLE' || status === 'CANCELLED';
}

/** Whether the run's own work has failed. Format 1 also gave that status for a store's fault. */
export function hasFailed({ status, fault }: Run): boolean {
  return status === 'FAILED' && fault?.code !== 'STORAGE_FAILED';
}

/** Whether a run that has stopped in this way has said all that there is to say about its joins. */
export function reportsRest(run: Pick<Run, 'status' | 'fault'>): boolean {
  return isOver(run) || run.fault?.code === 'JOIN_INCOMPLETE';
}

/** The events that a call reports. A repeat gets those of its first time, whatever has happened since. */
export function spanOf(run: Run, receipt: string | undefined): Span {
  const ended = receipt === undefined ? undefined : run.spans[run.receipts.indexOf(receipt)];
  return ended ?? [run.restSeq, Infinity];
}

/** Whether the run has no work left: it rests, or was cancelled. */
export function isSettled(run: Pick<Run, 'status'>): boolean {
  return isResting(run.status) || isOver(run);
}

/** Whether the run goes on without any further call: it works, or a worker will take it up. */
export function isUnderWay({ status, due }: Pick<Run, 'status' | 'due'>): boolean {
  return isWorking(status) || (due && !isResting(status));
}

/** Whether `runs.wait` waits on: the run is under way, or only its timers are left. */
export function needsNobody(run: Pick<Run, 'status' | 'due'>): boolean {
  return isUnderWay(run) || run.status === 'SLEEPING';
}

/** Whether the run was enqueued, and nobody has worked on it yet. */
export function isUnstarted({ status, flow }: Run): boolean {
  return status === 'QUEUED' && flow.tick === 1 && !flow.superstep;
}

/** Whether the run was enqueued for a time that has not come. */
export function isEarly({ status, dueAt }: Run, now: number): boolean {
  return status === 'QUEUED' && dueAt !== undefined && dueAt > now;
}

export function isSameKey(receipt: string, other: string): boolean {
  return other.startsWith(receipt.slice(0, receipt.indexOf('.') + 1));
}

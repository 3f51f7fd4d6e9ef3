import type { Run } from '../../engine/run';
import { checkCount, checkFlag, checkId, checkKeys, invalidOption } from '../../errors/options';
import { interrupted } from '../../errors/run-errors';
import type { RunMetadata, Runtime } from '../../executors/workflow-context';
import type { Listener } from '../events/events';
import { Halt } from '../halt';
import { takeMetadata } from './metadata';

export interface CallOptions {
  /** The id of a new run or replay. By default, a UUID that sorts by time. */
  readonly runId?: string;
  /** Text to store with a new run, such as whose it is. By default a replay has its source's. */
  readonly metadata?: RunMetadata;
  /** Interrupts the run. Nothing is lost, and it can be resumed. */
  readonly signal?: AbortSignal;
  /** Live objects and secrets, as `ctx.runtime`. Never stored, so pass it to every call. */
  readonly runtime?: Runtime;
  /** Replaces the workflow's limit for this call. */
  readonly maxIterations?: number;
  /** Takes the run from whoever holds it, without waiting for their lease to lapse. */
  readonly takeOver?: boolean;
  /** With new input, moves a run that has no work left onto this graph, if its own was another. */
  readonly adoptGraph?: boolean;
  /** Whether agents stream their replies. By default, only under `runStream` and `resumeStream`. */
  readonly streaming?: boolean;
}

const KEYS = [
  'runId',
  'metadata',
  'signal',
  'runtime',
  'maxIterations',
  'takeOver',
  'adoptGraph',
  'streaming',
];

/** Whoever made a call: what they asked for, how they listen, and their way to stop it. */
export class Caller {
  readonly halt = new Halt();
  /** Told the run's id once the input or the answers are stored. */
  onAccepted: ((runId: string) => void) | undefined;
  metadata: Run['metadata'] | undefined;

  constructor(
    readonly options: CallOptions,
    readonly listener?: Listener,
  ) {}

  /** Runs `action` for this caller, under their signal. */
  async perform<T>(action: (caller: Caller) => Promise<T>): Promise<T> {
    const { options } = this;
    checkKeys('A call', options, KEYS);
    checkId('runId', options.runId);
    if (options.metadata !== undefined) this.metadata = takeMetadata(options.metadata);
    checkCount('maxIterations', options.maxIterations);
    checkFlag('takeOver', options.takeOver);
    checkFlag('adoptGraph', options.adoptGraph);
    checkFlag('streaming', options.streaming);
    const { signal } = options;
    if (signal === undefined) return action(this);
    if (typeof signal?.addEventListener !== 'function') {
      throw invalidOption('signal', 'an AbortSignal', signal);
    }
    const stopListening = onAbort(signal, () =>
      this.halt.stop(interrupted('its signal', signal.reason)),
    );
    return action(this).finally(stopListening);
  }
}

const listenersOf = new WeakMap<AbortSignal, Set<() => void>>();

/** One listener for each signal, since a thousand runs may share one and Node warns past ten. */
function onAbort(signal: AbortSignal, listener: () => void): () => void {
  if (signal.aborted) listener();
  const listeners = listenersOf.get(signal) ?? new Set();
  listenersOf.set(signal, listeners.add(listener));
  signal.addEventListener('abort', notify);
  return () => {
    listeners.delete(listener);
    if (listeners.size === 0) signal.removeEventListener('abort', notify);
  };
}

function notify({ target }: Event): void {
  for (const listener of listenersOf.get(target as AbortSignal) ?? []) listener();
}

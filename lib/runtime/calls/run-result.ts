import { between, yieldedBetween } from '../../engine/call-values';
import type { Fault } from '../../engine/faults';
import type { Input, Output, Request, Undo } from '../../engine/flow';
import { inputsIn, keptSignals, openRequests, type InboxEntry } from '../../engine/inbox';
import { pendingInputs } from '../../engine/queue';
import type { Run, Signal } from '../../engine/run';
import { usageOf } from '../../engine/spending';
import { undosInOrder } from '../../engine/undo';
import type { RunStatus } from '../../executors/run-status';
import type { RunMetadata } from '../../executors/workflow-context';
import type { RunUsage } from '../../messages/chat/usage';
import type { Codec } from '../../messages/codec';
import type { Problem } from '../events/events';
import { showFailure, showRun } from '../events/failure-view';
import { viewFault } from '../failures';
import { TranscriptView } from '../runs/transcript-view';
import {
  stateAsItIs,
  viewRequests,
  viewSignal,
  viewTimers,
  viewUndo,
  type KeptSignal,
  type PendingRequest,
  type PendingTimer,
  type PendingUndo,
} from '../views';

/** How a `QUEUED` run stands in the queue. */
export interface QueuePlace {
  readonly priority: number;
  /** No worker takes it before this time. */
  readonly at?: Date;
  /** Whether it has begun, and is back in the queue until a `limit` has a permit for it. */
  readonly waitsForPermit: boolean;
}

/** A `RunResult` as plain fields. */
export interface RunDescription<Output = unknown> {
  readonly runId: string;
  readonly status: RunStatus;
  readonly seq: number;
  readonly metadata: RunMetadata;
  readonly labels: RunMetadata;
  readonly queue?: QueuePlace;
  readonly error?: Problem;
  readonly outputs: readonly Output[];
  readonly intermediateOutputs: readonly unknown[];
  readonly pendingRequests: readonly PendingRequest[];
  readonly pendingTimers: readonly PendingTimer[];
  readonly keptSignals: readonly KeptSignal[];
  readonly pendingUndos: readonly PendingUndo[];
  readonly pendingInputs: readonly unknown[];
  readonly warnings: readonly Problem[];
  /** Absent until a model has reported some. */
  readonly usage?: RunUsage;
}

/** Where a run stood at one moment. Each getter gives fresh copies. */
export class RunResult<Yielded = unknown> {
  readonly status: RunStatus;
  /** The number of the run's last committed event. Pass it to `runs.watch` as `after`. */
  readonly seq: number;
  readonly metadata: RunMetadata;
  /** What `ctx.label` has set. */
  readonly labels: RunMetadata;
  /** Set while the run is `QUEUED`. */
  readonly queue: QueuePlace | undefined;
  /** Why the run stopped, or is being undone. */
  readonly error: Problem | undefined;
  readonly #codec: Codec;
  readonly #outputs: () => readonly Output[];
  readonly #warnings: readonly Fault[];
  readonly #requests: readonly Request[];
  readonly #signals: readonly Signal[] | undefined;
  readonly #undos: readonly Undo[] | undefined;
  readonly #inputs: readonly Input[];
  readonly #usage: Run['usage'];
  readonly #transcript: TranscriptView | undefined;
  readonly #readState: () => Record<string, unknown>;

  /** @internal Reports the outputs and warnings after event `since`, up to event `upTo`. */
  constructor(
    readonly runId: string,
    run: Run,
    codec: Codec,
    since: number,
    unread: readonly InboxEntry[] = [],
    upTo = Infinity,
  ) {
    this.status = run.status;
    this.seq = run.seq;
    this.metadata = objectOf(run.metadata);
    this.labels = objectOf(run.labels);
    this.queue = run.status === 'QUEUED' ? queuePlaceOf(run) : undefined;
    const fault = run.fault ?? run.undoing;
    this.error = fault && viewFault(codec, fault);
    this.#codec = codec;
    this.#outputs = yieldedBetween(run, since, upTo);
    this.#warnings = between(run.warnings, since, upTo);
    this.#requests = [...openRequests(run, unread).values()];
    this.#signals = run.signals || unread.length > 0 ? keptSignals(run, unread) : undefined;
    this.#undos = run.undos && undosInOrder(run);
    this.#inputs = pendingInputs(run.flow).concat(inputsIn(unread));
    this.#usage = run.usage;
    this.#transcript = run.hasTranscript && new TranscriptView(run, codec, unread);
    this.#readState = stateAsItIs(codec, run.flow.state);
  }

  getOutputs(): Yielded[] {
    return this.#yielded('output') as Yielded[];
  }

  getIntermediateOutputs(): unknown[] {
    return this.#yielded('intermediate');
  }

  getPendingRequests<Data = unknown>(): PendingRequest<Data>[] {
    return viewRequests(this.#codec, this.#requests) as PendingRequest<Data>[];
  }

  /** The delayed messages and the sleeps, the earliest first. */
  getPendingTimers(): PendingTimer[] {
    return viewTimers(this.#codec, this.#requests);
  }

  getKeptSignals(): KeptSignal[] {
    return this.#signals?.map((signal) => viewSignal(this.#codec, signal)) ?? [];
  }

  /** The steps that a cancel would undo, in the order in which it would. */
  getPendingUndos(): PendingUndo[] {
    return this.#undos?.map((undo) => viewUndo(this.#codec, undo)) ?? [];
  }

  /** The inputs that are stored, and that the start executor has not handled yet. */
  getPendingInputs(): unknown[] {
    return this.#inputs.map(({ value }) => this.#codec.view(value));
  }

  /** What `ctx.state` holds. */
  getState(): Record<string, unknown> {
    return this.#readState();
  }

  /** What the model calls of the run's whole life have used, in its children too. */
  getUsage(): RunUsage {
    return usageOf(this.#usage);
  }

  getWarnings(): Problem[] {
    return this.#warnings.map((fault) => viewFault(this.#codec, fault));
  }

  /**
   * A controller can return a result as it is. So this leaves out a failure's stack, data and input,
   * and the values of timers, signals and undos.
   */
  toJSON(): RunDescription<Yielded> {
    const whole = this.describe();
    const show = <Value>(value: Value) => showFailure(value, 'causes');
    return {
      ...showRun(whole, 'causes'),
      outputs: whole.outputs.map(show),
      intermediateOutputs: whole.intermediateOutputs.map(show),
      pendingRequests: whole.pendingRequests.map((one) => ({ ...one, data: show(one.data) })),
    };
  }

  /** @internal With nothing left out, for the front ends. */
  describe(): RunDescription<Yielded> {
    const { runId, status, seq, metadata, labels, queue, error } = this;
    return {
      runId,
      status,
      seq,
      metadata,
      labels,
      queue,
      error,
      outputs: this.getOutputs(),
      intermediateOutputs: this.getIntermediateOutputs(),
      pendingRequests: this.getPendingRequests(),
      pendingTimers: this.getPendingTimers(),
      keptSignals: this.getKeptSignals(),
      pendingUndos: this.getPendingUndos(),
      pendingInputs: this.getPendingInputs(),
      warnings: this.getWarnings(),
      ...(this.#usage && { usage: this.getUsage() }),
    };
  }

  /** @internal For front ends. */
  get transcript(): TranscriptView | undefined {
    return this.#transcript;
  }

  #yielded(wanted: Output['kind']): unknown[] {
    const outputs = this.#outputs().filter(({ kind }) => kind === wanted);
    return outputs.map(({ value }) => this.#codec.view(value));
  }
}

/** Most runs have neither metadata nor labels, and the built-in is slow even then. */
function objectOf(entries: Run['metadata']): RunMetadata {
  return entries.length === 0 ? {} : Object.fromEntries(entries);
}

function queuePlaceOf({ priority = 0, dueAt, line }: Run): QueuePlace {
  const waitsForPermit = line !== undefined;
  return { priority, ...(dueAt !== undefined && { at: new Date(dueAt) }), waitsForPermit };
}

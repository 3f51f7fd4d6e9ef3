import type { Saved } from '../../checkpoints/record';
import type { Journal } from '../../checkpoints/run-store';
import type { Change } from '../../engine/change';
import { hasReportedRest } from '../../engine/inputs';
import type { Run } from '../../engine/run';
import { startOf } from '../../engine/settle';
import { topologyOf } from '../../engine/topology';
import { cancelled, interrupted, runTaken } from '../../errors/run-errors';
import type { SuperstepError } from '../../errors/superstep-error';
import type { Runtime } from '../../executors/workflow-context';
import type { Codec } from '../../messages/codec';
import { toEvent } from '../events/committed-events';
import type { Listener, WorkflowEvent } from '../events/events';
import type { Halt } from '../halt';
import type { Host } from '../host';
import { runToRest } from '../supersteps/scheduler';
import { Scope, type Session } from '../supersteps/scope';
import { boundary } from './boundary';
import { type Caller } from './caller';
import { interceptedRun } from './intercepted-run';
import { RunResult } from './run-result';
import { storeStop, warnOfFailure } from './stopping';

type Phase = 'claimed' | 'working' | 'closing' | 'closed';

const NO_RUNTIME: Runtime = Object.freeze({});

/** This process's hold on one run, from claiming it to giving it up. */
export class Call implements Session {
  readonly codec: Codec;
  readonly halt: Halt;
  readonly runtime: Runtime;
  readonly isStreaming: boolean;
  journal!: Journal;
  isResumed = false;
  /** As the run was before this call began. */
  hadReportedRest = false;
  draining: SuperstepError | undefined;
  /** Others who follow the run. */
  watchers: Set<Listener> | undefined;
  private listener: Listener | undefined;
  private lastStatus: WorkflowEvent | undefined;
  private phase: Phase = 'claimed';
  private waiting: (() => void)[] | undefined;

  constructor(
    readonly host: Host,
    readonly runId: string,
    private readonly caller: Caller,
  ) {
    this.codec = host.codec;
    this.halt = caller.halt;
    this.runtime = caller.options.runtime ?? NO_RUNTIME;
    this.isStreaming = caller.options.streaming ?? caller.listener !== undefined;
    host.calls.set(runId, this);
    if (host.shutdowns > 0) this.drain();
  }

  get run(): Run {
    return this.journal.run;
  }

  get workflowName(): string | undefined {
    return this.host.plan.name;
  }

  get identity(): unknown[] {
    return [this.host.plan.name, this.runId, this.run.createdAt];
  }

  get metadata(): Run['metadata'] {
    return this.run.metadata;
  }

  get observed(): boolean {
    return this.listener !== undefined || this.watchers !== undefined || this.host.events.observed;
  }

  get isEnding(): boolean {
    if (this.phase === 'claimed') return false;
    return (
      this.phase !== 'working' || Boolean(this.halt.reason) || this.run.status !== 'IN_PROGRESS'
    );
  }

  /** Whether it got the run, and the store has all that it did. */
  get isSaved(): boolean {
    return this.journal !== undefined && this.journal.savedSeq === this.run.seq;
  }

  /** Resolves once the call has stored its start, or has been refused. */
  async begun(): Promise<void> {
    while (this.phase === 'claimed') await this.nextPhase();
  }

  async ended(): Promise<void> {
    while (this.phase !== 'closed') await this.nextPhase();
  }

  attach(journal: Journal): void {
    this.journal = journal;
    journal.onSaved = (saved) => this.publish(saved);
  }

  /** Lets the deliveries under way finish, starts no others, and leaves the run for `recover`. */
  drain(): SuperstepError {
    return (this.draining ??= interrupted('a shutdown'));
  }

  drainEarly(): SuperstepError | undefined {
    return this.host.shutdowns > 0 ? this.drain() : undefined;
  }

  /** Stores the opening changes. If that fails, the call is refused and the run is untouched. */
  async begin(opening?: Change): Promise<void> {
    this.listener = this.caller.listener;
    this.isResumed = this.run.flow.tick > 0;
    this.hadReportedRest = hasReportedRest(this.run);
    this.record(startOf(this.run, this.caller.options.maxIterations));
    if (opening) this.record(opening);
    await this.journal.save();
    this.enter('working');
  }

  /** For a call that finds nothing to do: its one event is the status that is stored already. */
  repeatStatus(): void {
    const { seq, status } = this.run;
    this.caller.listener?.({
      type: 'status',
      runId: this.runId,
      timestamp: Date.now(),
      seq,
      status,
    });
    this.caller.onAccepted?.(this.runId);
  }

  /** Works until the run rests or stops. `first` needs a checkpoint apart from the opening's. */
  work(first?: Change): Promise<RunResult> {
    const { interceptors } = this.host.plan;
    if (!interceptors.some((one) => one.interceptRun !== undefined)) return this.advance(first);
    return interceptedRun(this, () => this.advance(first));
  }

  private async advance(first: Change | undefined): Promise<RunResult> {
    const { host, run, halt, runId } = this;
    const limit = run.maxIterations ?? host.plan.maxIterations;
    const scope = new Scope(this, host.plan, topologyOf(run.shape), run.flow, halt, limit);
    this.journal.keepAlive(
      () => halt.stop(cancelled(runId)),
      () => halt.stop(runTaken(runId)),
    );
    try {
      if (first) {
        this.record(first);
        await this.save();
      }
      this.caller.onAccepted?.(runId);
      if (await boundary(this, scope, true)) await runToRest(scope, () => boundary(this, scope));
    } catch (thrown) {
      const error = await storeStop(this, thrown);
      if (error && this.caller.onAccepted && !this.observed) warnOfFailure(this, error);
      if (error) throw error;
    }
    return new RunResult(runId, run, this.codec, run.restSeq);
  }

  /** The last status goes out only now, so that whoever hears it can take the run at once. */
  async close(): Promise<void> {
    this.enter('closing');
    const closing = (this.journal as Journal | undefined)?.close();
    if (closing) await closing;
    this.host.calls.delete(this.runId);
    if (this.lastStatus) this.send(this.lastStatus);
    this.enter('closed');
  }

  record(change: Change): void {
    this.journal.record(change);
  }

  /** A handler may catch a failed save, so the failure also halts the run. */
  save(): Promise<void> | undefined {
    return this.journal.save()?.catch((error: SuperstepError) => {
      this.halt.stop(error);
      throw error;
    });
  }

  emit(event: WorkflowEvent): void {
    if (!this.halt.reason) this.send(event);
  }

  publish(saved: Saved): void {
    if (!this.observed) return;
    for (const fact of saved.facts) {
      const event = toEvent(fact, saved, this.runId, this.codec);
      const isLast = event.type === 'status' && event.status !== 'IN_PROGRESS';
      if (!isLast && this.lastStatus) this.send(this.lastStatus, false);
      this.lastStatus = isLast ? event : undefined;
      if (!isLast) this.send(event);
    }
  }

  private nextPhase(): Promise<void> {
    return new Promise((resolve) => (this.waiting ??= []).push(resolve));
  }

  private enter(phase: Phase): void {
    this.phase = phase;
    for (const resolve of this.waiting?.splice(0) ?? []) resolve();
  }

  private send(event: WorkflowEvent, toCaller = true): void {
    if (toCaller) this.listener?.(event);
    if (this.watchers) for (const watcher of this.watchers) watcher(event);
    if (this.host.events.observed) this.host.events.next(event);
  }
}

import { outlasting } from '../../checkpoints/outages';
import type { Saved } from '../../checkpoints/record';
import type { Journal } from '../../checkpoints/run-store';
import type { Change } from '../../engine/change';
import { mayFreeArrivals } from '../../engine/arrivals';
import { Halt } from '../../engine/halt';
import { startOf } from '../../engine/lifecycle';
import { pendingInputs } from '../../engine/queue';
import { isUnstarted, isWorking, type Run } from '../../engine/run';
import { tokensUsed } from '../../engine/spending';
import { isProgress } from '../../engine/takeovers';
import { interrupted, outcomeUnknown } from '../../errors/run-errors';
import { hasCode, type SuperstepError } from '../../errors/superstep-error';
import type { Runtime } from '../../executors/workflow-context';
import type { Plan } from '../../graph/plan';
import type { ChatFile } from '../../messages/chat/chat-file';
import type { Codec } from '../../messages/codec';
import { restoreError } from '../../messages/error-classes';
import type { ErrorRecord } from '../../messages/error-record';
import type { Time } from '../../time/time';
import type { WorkflowEvent } from '../events/events';
import type { Host } from '../host';
import type { Permits } from '../limits/permits';
import type { RunPort } from '../run-port';
import type { Ticket } from '../worker/ticket';
import { Audience } from './audience';
import type { Caller } from './caller';
import { runtimeFor } from './queued-runtimes';
import { Reception } from './reception';
import { moveOf } from './resumable';

type Phase = 'claimed' | 'loaded' | 'working' | 'closing' | 'closed';

/** This process's hold on one run, from claiming it to giving it up. */
export class HeldRun implements RunPort {
  readonly plan: Plan;
  readonly codec: Codec;
  readonly time: Time;
  isStreaming: boolean;
  readonly permits: Permits | undefined;
  readonly audience: Audience;
  readonly halt = new Halt();
  readonly drain = new Halt();
  runtime: Runtime;
  journal!: Journal;
  /** Whether the start of this call's work is stored. */
  hasBegun = false;
  /** Whether an earlier call has worked on the run. */
  isResumed = false;
  mayBeStale = false;
  /** Who made the call, or enqueued the run that it starts. */
  by: string | undefined;
  /** The requests that this call has answered. */
  ownAnswers: ReadonlySet<string> | undefined;
  /** Set by a `runs.cancel` in this process. It drops the whole inbox, and then `isStored`. */
  cancelledHere: { readonly by: string | undefined; isStored: boolean } | undefined;
  /** Set if this hold has been halted with steps left to undo. */
  leavesUndoing = false;
  /** Hears each change once it is applied. */
  onRecord: ((change: Change) => void) | undefined;
  private lazyReception: Reception | undefined;
  private phase: Phase = 'claimed';
  private waiting: (() => void)[] | undefined;
  private hasProgressed = false;
  private inputCaller: string | undefined;
  private readonly stopListening: (() => void) | undefined;

  constructor(
    readonly host: Host,
    readonly runId: string,
    readonly caller: Caller,
  ) {
    ({ plan: this.plan, codec: this.codec, time: this.time, permits: this.permits } = host);
    this.audience = new Audience(host, runId);
    this.runtime = caller.runtime;
    this.isStreaming = caller.options.streaming ?? caller.listener !== undefined;
    if (caller.canStop) this.stopListening = caller.halt.onStop((reason) => this.halt.stop(reason));
    host.held.set(runId, this);
    this.drainEarly();
  }

  get run(): Run {
    return this.journal.run;
  }

  get identity(): unknown[] {
    return [this.plan.name, this.runId, this.run.createdAt];
  }

  get metadata(): Run['metadata'] {
    return this.run.metadata;
  }

  get labels(): Run['labels'] {
    return this.run.labels;
  }

  get anyPermits(): Permits {
    return this.host.anyPermits;
  }

  get hasTimers(): boolean {
    return this.run.hasTimers === true;
  }

  get isUndoing(): boolean {
    return this.run.undoing !== undefined;
  }

  get reception(): Reception {
    return (this.lazyReception ??= new Reception(this));
  }

  get hasNews(): boolean {
    return this.lazyReception?.hasNews ?? false;
  }

  get isSuspect(): boolean {
    return this.caller.claim?.onCleared !== undefined;
  }

  get ticket(): Ticket | undefined {
    return this.caller.claim?.ticket;
  }

  get priority(): number | undefined {
    return this.run.priority;
  }

  get seq(): number {
    return this.run.seq;
  }

  get notes(): Run['notes'] {
    return this.run.notes;
  }

  get keepsPrompts(): boolean {
    return this.host.store.durable;
  }

  get observed(): boolean {
    return this.audience.hasAnyone;
  }

  get isEnding(): boolean {
    if (this.phase === 'claimed' || this.phase === 'loaded') return false;
    return this.phase !== 'working' || Boolean(this.halt.reason) || !isWorking(this.run.status);
  }

  /** Whether the call got the run, and the store has all that it did. */
  get isSaved(): boolean {
    return this.journal !== undefined && this.journal.savedSeq === this.run.seq;
  }

  /** Whether other calls may judge their entries by `run`: not while its opening is still being stored. */
  get isShowable(): boolean {
    return this.phase === 'loaded'
      ? this.isSaved && this.run.seq > 0
      : this.phase === 'working' && !this.isEnding;
  }

  /** Resolves once the call has the run, or has been refused it. */
  async loaded(): Promise<void> {
    while (this.phase === 'claimed') await this.nextPhase();
  }

  /** Resolves once the call has stored its start, or has been refused. */
  async begun(): Promise<void> {
    while (this.phase === 'claimed' || this.phase === 'loaded') await this.nextPhase();
  }

  async ended(): Promise<void> {
    while (this.phase !== 'closed') await this.nextPhase();
  }

  attach(journal: Journal): void {
    this.journal = journal;
    journal.onSaved = (saved) => this.publish(saved);
    if (this.ticket) this.ticket.priority = journal.run.priority ?? 0;
    this.enter('loaded');
    this.host.pauses.wake(this.runId);
  }

  /** Lets the deliveries under way finish, starts no others, and leaves the run for a worker. */
  startDraining(): SuperstepError {
    if (!this.drain.reason) this.drain.stop(interrupted('a shutdown'));
    return this.drain.reason!;
  }

  drainEarly(): SuperstepError | undefined {
    return this.host.shutdowns > 0 ? this.startDraining() : undefined;
  }

  /** Stores the start of the call's work. With `bringsInput`, that write is what accepts the call. */
  async begin(opening: readonly Change[], bringsInput: boolean): Promise<void> {
    const { run, caller, host } = this;
    this.audience.listener = caller.listener;
    this.isResumed = run.flow.tick > 0 && !isUnstarted(run);
    this.mayBeStale = run.flow.tick > 0 && run.durable;
    this.by = caller.options.by ?? (isUnstarted(run) ? pendingInputs(run.flow)[0]?.by : undefined);
    const tokens = run.durable ? host.tokens : undefined;
    const move = moveOf(host, run);
    if (move) this.record(move);
    this.record(startOf(run, caller.options, tokens, caller.claim?.takeovers));
    for (const change of opening) this.record(change);
    if (run.hasTranscript) {
      this.audience.openFeed();
      this.isStreaming = caller.options.streaming ?? true;
    }
    try {
      await this.journal.save();
    } catch (error) {
      throw bringsInput && hasCode(error, 'STORAGE_FAILED') ? outcomeUnknown(error) : error;
    }
    // Nobody could be told of a store's fault, so the work waits for the store rather than run again.
    if (caller.onAccepted) this.journal.outlastsOutagesUntil = this.halt;
    this.hasBegun = true;
    caller.accept(this.runId, caller.place ?? { position: 0, seq: 0 });
    this.enter('working');
  }

  /** An input from the queue runs with the `runtime` of its own call. */
  async pickRuntime(): Promise<void> {
    const { run, runId, host, caller } = this;
    this.noteInputCaller();
    if (run.inputCaller === undefined) return;
    const source = host.runtimes.of(run.inputCaller, caller);
    this.runtime = await this.halt.race(runtimeFor(source, runId, run));
  }

  /** For a call that finds nothing to do: its one event is the status that is stored already. */
  repeatStatus(): void {
    const { runId, caller } = this;
    const { seq, status } = this.run;
    caller.listener?.({ type: 'status', runId, timestamp: this.time.now(), seq, status });
    caller.onAccepted?.(runId);
  }

  async close(): Promise<void> {
    if (this.phase === 'closing' || this.phase === 'closed') return this.ended();
    if (this.inputCaller) this.noteInputCaller();
    this.stopListening?.();
    this.lazyReception?.close();
    this.enter('closing');
    const { claim } = this.caller;
    // A run that fails before it has read its inbox would be due again at once, for ever.
    if (claim && this.hasBegun && this.run.status === 'FAILED')
      this.journal.isShunned = this.run.inboxRead < claim.posted;
    const closing = (this.journal as Journal | undefined)?.close();
    if (closing) await closing;
    this.host.held.delete(this.runId);
    this.audience.dismiss();
    this.enter('closed');
    if (this.leavesUndoing || (this.journal as Journal | undefined)?.run.hasTimers)
      this.host.alarms.noteEnd(this);
  }

  record(change: Change): void {
    this.journal.record(change);
    this.onRecord?.(change);
    if (this.isSuspect) this.hasProgressed ||= isProgress(change);
    if (mayFreeArrivals(this.run, change)) this.reception.hearRequests();
  }

  /** Tells the call at work that an entry has been posted. */
  hearMail(): void {
    if (this.phase === 'working' || this.phase === 'loaded') this.reception.hearMail();
  }

  async closeCheckpoint(): Promise<void> {
    await this.save();
    this.halt.check();
  }

  /** A call to the store, which waits out an outage if saves do. */
  patiently<T>(call: () => Promise<T>): Promise<T> {
    const { outlastsOutagesUntil: halt } = this.journal;
    return halt ? outlasting(call, this.time, halt) : call();
  }

  async timersNow(): Promise<number> {
    return (await this.readClock()) + this.host.store.clock.doubtMs;
  }

  readClock(): Promise<number> {
    return this.patiently(() => this.host.store.clock.read()).catch((error: SuperstepError) =>
      this.haltWith(error),
    );
  }

  /** A handler may catch a failed save, so the failure also halts the run. */
  save(): Promise<void> | undefined {
    return this.journal.save()?.catch((error: SuperstepError) => this.haltWith(error));
  }

  restoreError(record: ErrorRecord): unknown {
    return restoreError(record, this.codec);
  }

  isRelayed(requestId: string): boolean {
    return !this.ownAnswers?.has(requestId) || this.runtime !== this.caller.runtime;
  }

  addFiles(files: readonly ChatFile[]): Promise<void> | undefined {
    return this.journal.addFiles(files);
  }

  tokensUsed(childIds: readonly string[] | undefined): number[] {
    return tokensUsed(this.run, childIds);
  }

  emit(event: WorkflowEvent): void {
    if (!this.halt.reason) this.audience.send(event);
  }

  publish(saved: Saved): void {
    if (this.hasProgressed) this.caller.claim?.onCleared?.();
    this.audience.publish(saved);
  }

  private haltWith(error: SuperstepError): never {
    this.halt.stop(error);
    throw error;
  }

  private noteInputCaller(): void {
    const { inputCaller } = this.run;
    if (inputCaller !== this.inputCaller) this.host.runtimes.forget(this.inputCaller);
    this.inputCaller = inputCaller;
  }

  private nextPhase(): Promise<void> {
    return new Promise((resolve) => (this.waiting ??= []).push(resolve));
  }

  private enter(phase: Phase): void {
    this.phase = phase;
    if (this.waiting) for (const resolve of this.waiting.splice(0)) resolve();
  }
}

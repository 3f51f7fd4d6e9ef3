import { allHandlersFinished, CancellationScope, condition } from '@temporalio/workflow';
import type { Change } from '../../../engine/change';
import { faultOf, type Fault } from '../../../engine/faults';
import { Halt } from '../../../engine/halt';
import { inputsIn, leavesAsItIs, onlyKeepsSignals, readInbox } from '../../../engine/inbox';
import { cancelFor, restOf, startOf, stopOf } from '../../../engine/lifecycle';
import { abandonmentOf } from '../../../engine/abandoning';
import { beginDueInput, dueInput } from '../../../engine/queue';
import { isEarly, isOver, isSettled, isWorking } from '../../../engine/run';
import { nextOfRun } from '../../../engine/sequence';
import { wakesAt } from '../../../engine/timers';
import { cancelled } from '../../../errors/run-errors';
import type { SuperstepError } from '../../../errors/superstep-error';
import { Alarm } from './alarm';
import { changesOfCancel, mergeFinished, mustMerge } from './cancelling';
import { asFailure } from './failures';
import { InterceptedCall } from './intercepted-call';
import { OtherVersion } from './other-version';
import type { Messages } from './protocol';
import { Reception } from './reception';
import type { SandboxPort, SandboxScope } from './scope';
import { Shelver } from './shelver';
import { superstep } from './supersteps';
import { isHistoryFull, ROLL_OVER, YEAR_MS } from './traffic';

/** One Temporal execution of a run. It works, waits, and ends when the run is over or its history full. */
export class Execution {
  /** Set by a cancel from outside, until the run has begun its undoing. */
  isCancelled = false;
  canceller: string | undefined;
  private readonly call: InterceptedCall;
  private readonly shelver: Shelver;
  private readonly alarm = new Alarm();
  /** Stops the work under way. Nothing is recorded for it after that. */
  private abandonWork: ((reason: SuperstepError) => void) | undefined;
  private isRollingOver = false;
  /** An interrupt that is not recorded yet. */
  private interruption: SuperstepError | undefined;
  /** A cancel from inside the run that is not recorded yet. */
  private ownCancel: Fault | undefined;

  constructor(readonly port: SandboxPort) {
    this.call = new InterceptedCall(port);
    this.shelver = new Shelver(port);
  }

  interrupt(reason: SuperstepError): void {
    if (!isWorking(this.port.journal.run.status)) return;
    this.interruption = reason;
    this.abandonWork?.(reason);
  }

  begin(call: Parameters<Messages['signal']['begin']>[0]): void {
    const { journal } = this.port;
    if (journal.run.status !== 'QUEUED' || this.isCancelled) return;
    journal.record(startOf(journal.run, call));
    journal.publisher.publish();
  }

  cancel(): void {
    const { port } = this;
    if (port.isUndoing) return this.recordCancel(changesOfCancel(port, {}));
    this.isCancelled = true;
    this.abandonWork?.(cancelled(port.runId));
  }

  /** Resolves when the run is over, or is to be continued as new. */
  async live(): Promise<void> {
    const { port, alarm } = this;
    const { journal, traffic, versions } = port;
    const { run } = journal;
    const mustCancel = () => this.isCancelled && !isOver(run);
    const isFull = () => isHistoryFull() && journal.fits;
    const hasNews = () => this.hasInbox || alarm.hasRung || versions.newer !== undefined;
    for (;;) {
      if (this.call.hasEnded) {
        await this.call.close();
      } else if (mustCancel() || this.ownCancel) {
        const merging = mustMerge(port) ? await mergeFinished(port) : {};
        const cancel = this.isCancelled ? { by: this.canceller } : { fault: this.ownCancel };
        this.interruption = this.ownCancel = undefined;
        this.recordCancel(changesOfCancel(port, cancel, merging));
        this.isCancelled &&= isOver(run);
      } else if (this.interruption) {
        this.recordStop(this.interruption);
      } else if (this.hasNextInput) {
        journal.record(startOf(run, {}));
        journal.publisher.publish();
      } else if (this.hasInbox || (wakesAt(run) ?? Infinity) <= Date.now()) {
        this.wake();
      } else if (versions.newer) {
        await versions.move(traffic, port.site);
      } else if (isWorking(run.status) && !this.isRollingOver) {
        await this.work();
      } else if (!allHandlersFinished()) {
        // An update under way may set the run going again.
        alarm.set(wakesAt(run));
        await condition(() => allHandlersFinished() || hasNews());
      } else if (isOver(run) || isFull() || (this.isRollingOver && journal.fits)) {
        return;
      } else if (this.isRollingOver) {
        // The open superstep is too large to hand on, so it is finished here.
        this.isRollingOver = false;
        traffic.isRollOverPostponed = true;
      } else {
        alarm.set(wakesAt(run));
        const isMoved = () => isWorking(run.status) || mustCancel() || isFull() || hasNews();
        await (run.status === 'QUEUED' ? this.beginInTime(isMoved) : condition(isMoved));
      }
    }
  }

  /** Whether a run that does not work has entries to take. Answers to one that has stopped wait for a resume. */
  private get hasInbox(): boolean {
    const { run, inbox } = this.port.journal;
    if (inbox.length === 0) return false;
    return isSettled(run) || run.status === 'QUEUED' || onlyKeepsSignals(run, inbox);
  }

  /** Whether an input was queued already when a provider refused the one before it. */
  private get hasNextInput(): boolean {
    const { run, inbox } = this.port.journal;
    if (run.status !== 'FAILED' || !run.refusal) return false;
    return run.flow.queued.length + inputsIn(inbox).length > 0;
  }

  /** Starts work that has no caller. A run that has none only keeps what has come. */
  private wake(): void {
    const { journal } = this.port;
    const { run, inbox } = journal;
    if (isSettled(run) && !leavesAsItIs(run, inbox, 'continue', Date.now())) {
      journal.record(startOf(run, {}));
      return journal.publisher.publish();
    }
    for (const changes of readInbox(run, inbox.splice(0))) journal.recordAll(changes);
  }

  /** A run that is due waits too, so that a cancel which came before any worker is seen first. */
  private async beginInTime(isMoved: () => boolean): Promise<void> {
    const { run } = this.port.journal;
    const leftMs = (run.dueAt ?? 0) - Date.now();
    await (leftMs > 0 ? condition(isMoved, Math.min(leftMs, YEAR_MS)) : condition(() => true));
    if (!isEarly(run, Date.now())) this.begin({});
  }

  private async work(): Promise<void> {
    const { journal, versions } = this.port;
    const [halt, activities] = [new Halt(), new CancellationScope()];
    const scope = this.port.topScope(halt);
    const reception = new Reception(scope, this.alarm);
    this.abandonWork = (reason) => (halt.stop(reason), activities.cancel());
    if (scope.topology.children.size > 0) void this.attend(reception, halt);
    try {
      await activities.run(() => this.runToRest(scope, reception));
    } catch (error) {
      if (error instanceof OtherVersion) {
        versions.meet(error.worker);
        // A long wait for a worker fills the history too.
        journal.hasProgressed = true;
      } else if (error === ROLL_OVER) this.isRollingOver = !versions.newer;
      else if (!halt.reason) this.recordStop(asFailure(error));
    }
    reception.close();
    this.abandonWork = undefined;
  }

  private async attend(reception: Reception, halt: Halt): Promise<void> {
    try {
      await reception.attend();
    } catch (error) {
      if (reception.isClosed || halt.reason) return;
      if (!(error instanceof OtherVersion)) return this.interrupt(asFailure(error));
      this.port.versions.meet(error.worker);
      if (!this.port.versions.newer) void this.attend(reception, halt);
    }
  }

  private async runToRest(scope: SandboxScope, reception: Reception): Promise<void> {
    const { journal, traffic } = this.port;
    const { run } = journal;
    if (this.call.mustOpen) await this.call.open(scope);
    for (;;) {
      if (this.shelver.isDue) await this.shelver.shelve().then(() => scope.halt.check());
      for (let matches; (matches = reception.takeDue());) await reception.takeSignals(matches);
      const isMerging = dueInput(run) && abandonmentOf(run) && mustMerge(this.port);
      const merging = isMerging ? await mergeFinished(this.port) : {};
      if (dueInput(run)) beginDueInput(scope, run, merging);
      if (!run.flow.superstep) journal.checkFits();
      const action = nextOfRun(scope, run);
      if (action.kind === 'rest') return this.recordEnd(restOf(run));
      journal.publisher.publishChanges();
      await superstep(scope, action);
      traffic.isRollOverPostponed = false;
    }
  }

  private recordCancel(changes: readonly Change[]): void {
    this.canceller = undefined;
    this.port.journal.publisher.cancels++;
    this.recordEnd(changes);
  }

  private recordStop(error: SuperstepError): void {
    const { run } = this.port.journal;
    this.interruption = undefined;
    if (!isWorking(run.status)) return;
    const fault = faultOf(error);
    this.ownCancel = cancelFor(run, this.port.rules, fault);
    if (!this.ownCancel) this.recordEnd([stopOf(fault)]);
  }

  /** An undoing is part of the call that led to it, and an input that follows it is not. */
  private recordEnd(changes: readonly Change[]): void {
    const { journal } = this.port;
    for (const change of changes) {
      journal.record(change);
      if (change.op === 'stop') this.call.end();
    }
    journal.publisher.publish();
  }
}

import type { ClaimedRun } from '../../checkpoints/storage-work';
import { isOver, isResting, type Run } from '../../engine/run';
import { Semaphore } from '../../engine/semaphore';
import { SUSPECT_TAKEOVERS } from '../../engine/takeovers';
import { wakesAt } from '../../engine/timers';
import { quote } from '../../errors/phrases';
import { isClosedStore, isOfNewerRun } from '../../errors/run-errors';
import { hasCode } from '../../errors/superstep-error';
import type { Runtime } from '../../executors/workflow-context';
import { Caller, NO_RUNTIME } from '../calls/caller';
import type { HeldRun } from '../calls/held-run';
import type { RuntimeSource } from '../calls/queued-runtimes';
import { asSuperstepError } from '../calls/stopping';
import type { Host } from '../host';
import { DEFAULT_ACTIVE_RUNS } from './slots';
import { isRefusal, takeUp } from './take-up';
import { warnOf } from './troubles';

/** Past these, the process asks its store which runs are due, so that sleeping runs hold no memory. */
const [MOST_ALARMS, MOST_WITH_RUNTIME] = [1000, 10_000];
/** Those may be other processes' runs, so workers get this long to take them first. */
const WORKERS_FIRST_MS = 2000;
const RUNS_PER_CLAIM = 100;
const RETRY_MS = 1000;
const RUNTIME_KEPT_MS = 600_000;

interface Alarm {
  /** `Infinity` once it has rung, and only keeps the runtime for the worker here. */
  at: number;
  readonly runtime?: Runtime;
  readonly createdAt?: number;
  /** The runtime came with the signal, and is not only that of the last call. */
  readonly isGiven?: boolean;
  /** The run had work that could not be taken. Even a finished run may have an inbox to read. */
  readonly isRetry?: boolean;
}

/** Wakes the runs that this process has put to sleep, signalled or cancelled. A worker here does that in its place. */
export class Alarms {
  private readonly byRun = new Map<string, Alarm>();
  /** The first and the last time of the alarms that there was no room for. */
  private overflow: { from: number; until: number } | undefined;
  private timer: { at: number; stop: () => void } | undefined;
  /** The runs that are to be woken once the call that holds them here has ended. */
  private readonly awaited = new Set<string>();
  private readonly slots = new Semaphore(DEFAULT_ACTIVE_RUNS);

  constructor(private readonly host: Host) {}

  /** For a call that has let go of its run. */
  noteEnd({ runId, run, caller, isSaved, hasBegun, leavesUndoing, runtime: own }: HeldRun): void {
    const { host } = this;
    // A call that has only looked at the run leaves its alarm as it is.
    const isNeeded = !isOver(run) || this.byRun.get(runId)?.isRetry;
    if (!hasBegun && !caller.claim && !leavesUndoing && isNeeded) return;
    const kept = hasBegun ? undefined : this.alarmOf(runId, run)?.runtime;
    const runtime = own === NO_RUNTIME ? kept : own;
    this.forget(runId);
    const isFollowed = caller.place !== undefined && !caller.claim && !caller.halt.reason;
    if (leavesUndoing && run.undoing && run.due && !isFollowed)
      return this.wake(runId, run, runtime, caller.options.runtime !== undefined);
    const at = isSaved ? wakesAt(run) : undefined;
    // A run that is due and was not begun has been refused, and would be again.
    if (at === undefined || (!hasBegun && at <= host.store.clock.now())) return;
    for (const worker of host.workers) worker.noteDueAt(at);
    // A worker's own runs need no alarm, unless they live on a runtime that it was not given.
    const needed = host.runtimes.unattended ? undefined : runtime;
    if (!caller.claim?.ticket || needed)
      this.set(runId, { at, createdAt: run.createdAt, runtime: needed });
  }

  /** For a run that has work now. */
  wake(
    runId: string,
    { createdAt }: Pick<Run, 'createdAt'>,
    runtime: Runtime | undefined,
    isGiven = true,
  ): void {
    if (this.host.shutdowns > 0) return;
    if (runtime) this.byRun.set(runId, { at: Infinity, createdAt, runtime, isGiven });
    this.ringSoon(runId);
  }

  /** The `runtime` for a run that nobody calls, given that of the worker. */
  runtimeFor(
    runId: string,
    run: Run,
    ofWorker: RuntimeSource | undefined,
  ): RuntimeSource | undefined {
    const alarm = this.alarmOf(runId, run);
    if (!alarm?.isGiven) return ofWorker ?? alarm?.runtime;
    // It was given for one call, and must not serve the next.
    this.forget(runId);
    return alarm.runtime;
  }

  forget(runId: string): void {
    this.byRun.delete(runId);
  }

  clear(): void {
    this.byRun.clear();
    this.timer = this.overflow = void this.timer?.stop();
  }

  /** A `TestClock` promises to fire all that is due. */
  private get waitMs(): number {
    return this.host.time.activity ? 0 : WORKERS_FIRST_MS;
  }

  /** The id may be another run's by now. */
  private alarmOf(runId: string, { createdAt }: Run): Alarm | undefined {
    const alarm = this.byRun.get(runId);
    return alarm?.createdAt === createdAt ? alarm : undefined;
  }

  private ringSoon(runId: string): void {
    this.inBackground(this.ring(runId), () => this.retry(runId));
  }

  private set(runId: string, alarm: Alarm): void {
    const { byRun } = this;
    const { at, runtime } = alarm;
    if (this.host.shutdowns > 0) return;
    if (byRun.size < (runtime ? MOST_WITH_RUNTIME : MOST_ALARMS)) {
      byRun.set(runId, alarm);
      return this.arm(at);
    }
    this.overflowAt(at, at);
  }

  private overflowAt(from: number, until: number): void {
    const known = this.overflow ?? { from, until };
    this.overflow = { from: Math.min(from, known.from), until: Math.max(until, known.until) };
    this.arm(from + this.waitMs);
  }

  private retry(runId: string): void {
    const at = this.host.store.clock.now() + RETRY_MS;
    this.set(runId, { ...this.byRun.get(runId), at, isRetry: true });
  }

  private arm(at: number): void {
    const { time, store, shutdowns } = this.host;
    if (at >= (this.timer?.at ?? Infinity) || shutdowns > 0) return;
    this.timer?.stop();
    this.timer = { at, stop: time.alarm(at - store.clock.now(), () => this.onTime()) };
  }

  private onTime(): void {
    const { byRun, overflow } = this;
    const now = this.host.store.clock.now();
    let next = (overflow?.from ?? Infinity) + this.waitMs;
    this.timer = undefined;
    if (overflow && next <= now) {
      [this.overflow, next] = [undefined, Infinity];
      this.inBackground(this.sweep(now - this.waitMs, overflow.until), () =>
        this.overflowAt(now, overflow.until),
      );
    }
    for (const [runId, alarm] of byRun) {
      if (alarm.at > now) next = Math.min(next, alarm.at);
      else {
        alarm.at = Infinity;
        this.ringSoon(runId);
      }
    }
    this.arm(next);
  }

  private async ring(runId: string): Promise<void> {
    const { host } = this;
    if (host.held.has(runId)) {
      if (this.awaited.size === this.awaited.add(runId).size) return;
      for (let held; (held = host.held.get(runId));) await held.ended();
      this.awaited.delete(runId);
    }
    const alarm = this.byRun.get(runId);
    const forget = () =>
      this.byRun.get(runId) === alarm && alarm?.at === Infinity && this.byRun.delete(runId);
    if (host.workers.size > 0) {
      for (const worker of host.workers) worker.wake();
      // Another process's worker may be quicker, and then nothing here would forget the runtime.
      if (alarm?.runtime) host.time.after(RUNTIME_KEPT_MS, forget, true);
      else forget();
      return;
    }
    const ringsAgain = await this.slots.pass(async () => {
      const claimed = host.shutdowns === 0 && (await host.store.reclaim(runId));
      if (claimed) return this.work(claimed);
      // The holder may only be looking at the run, or come to rest without having seen the signal.
      const [pulse] = host.shutdowns === 0 ? await host.store.pulses([runId]) : [];
      if (pulse && (pulse.hasInbox || (pulse.due && isResting(pulse.status)))) this.retry(runId);
      return false;
    });
    if (!ringsAgain) forget();
  }

  private async sweep(dueBy: number, until: number): Promise<void> {
    const { host } = this;
    const query = {
      now: dueBy,
      limit: RUNS_PER_CLAIM,
      isResting: true,
      takeovers: [0, SUSPECT_TAKEOVERS - 1],
    } as const;
    for (let isFull = true; isFull && host.workers.size === 0 && host.shutdowns === 0;) {
      const runs = await host.store.claim(query);
      const begin = (run: ClaimedRun) =>
        new Promise<void>((onBegun) => {
          const working = this.slots.pass(() => (onBegun(), this.work(run)));
          this.inBackground(working, () => this.overflowAt(dueBy, until));
        });
      await Promise.all(runs.map(begin));
      isFull = runs.length === RUNS_PER_CLAIM;
    }
    if (host.shutdowns > 0) return;
    const { nextDueAt = Infinity } = await host.store.backlog(dueBy);
    if (nextDueAt <= until) this.overflowAt(nextDueAt, until);
  }

  /** True if a call here had the run first. That may be refused and do nothing, so the alarm then rings again. */
  private async work(claimed: ClaimedRun): Promise<boolean> {
    const isHeldHere = this.host.held.has(claimed.runId);
    await this.takeUp(claimed);
    if (isHeldHere) this.ringSoon(claimed.runId);
    return isHeldHere;
  }

  private async takeUp(claimed: ClaimedRun): Promise<void> {
    const { host } = this;
    const { runId, takeovers, head } = claimed;
    const caller = new Caller({});
    caller.claim = { takeovers, posted: head.posted };
    caller.isForWorkInFlight = true;
    caller.onAccepted = () => {};
    try {
      await takeUp(host, claimed, caller, host.runtimes.unattended);
    } catch (error) {
      if (hasCode(error, 'STORAGE_FAILED')) throw error;
      if (caller.place || !isRefusal(error) || isOfNewerRun(error)) return;
      const refusal = asSuperstepError(error);
      warnOf(`Run ${quote(runId)} cannot be woken: ${refusal.message}`, refusal);
    }
  }

  /** Only a store's fault gets here, and that passes unless the store was closed. */
  private inBackground(work: Promise<unknown>, tryAgain: () => void): void {
    this.host.track(work).catch((error: unknown) => isClosedStore(error) || tryAgain());
  }
}

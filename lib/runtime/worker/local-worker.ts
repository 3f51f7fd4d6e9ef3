import type { Backlog } from '../../checkpoints/storage-work';
import { Halt } from '../../engine/halt';
import { quote, reasonOf } from '../../errors/phrases';
import { interrupted, isClosedStore, isOfNewerRun } from '../../errors/run-errors';
import { hasCode } from '../../errors/superstep-error';
import type { Host } from '../host';
import { UnderWay } from '../under-way';
import { chore } from './chore';
import { Intake } from './intake';
import type { Opening } from './openings';
import { warnOf, withoutSecrets } from './troubles';
import { purgeableUntil, purgeFinished, startTicks } from './upkeep';
import type { Shift, Working } from './worker';

/** One workflow's part of a worker. The shared poll, the store's notices and its own timer wake its chores. */
export class LocalWorker implements Working {
  readonly started: Promise<void>;
  private readonly intake: Intake;
  private readonly since: number;
  private nextTickAt: number;
  private readonly closed = new Halt();
  private nextDueAt = Infinity;
  /** When the timer last had the due runs claimed. */
  private wokenUpTo = 0;
  private readonly upkeep: UnderWay;
  private readonly tick = this.choreOf('tick', () => this.startTicks());
  private readonly purge = this.choreOf('purge', () => purgeFinished(this.host, () => this.isOpen));
  private readonly lookAhead = this.choreOf('look ahead', () => this.findNextDue());
  private stopTimer: (() => void) | undefined;
  private readonly unsubscribe: () => void;

  constructor(
    private readonly host: Host,
    readonly shift: Shift,
  ) {
    const { slots, runtime, everyMs, keepsAlive } = shift;
    const { troubles } = host.crew;
    this.upkeep = new UnderWay(host.underWay);
    this.since = Math.floor(host.time.now());
    this.nextTickAt = host.plan.schedule ? -Infinity : Infinity;
    this.intake = new Intake(host, {
      slots,
      runtime,
      isWanted: () => this.isOpen,
      onOpened: (one) => this.warnIfRefused(one),
    });
    if (runtime) host.runtimes.unattended = runtime;
    slots.workflows++;
    host.workers.add(this);
    this.unsubscribe = host.store.subscribe({
      everyMs,
      keepsAlive: keepsAlive || host.plan.schedule !== undefined,
      onBacklog: (backlog) => (troubles.succeed('poll'), this.attend(backlog)),
      onWork: () => this.wake(),
      onFault: (error) => this.noteFault(error),
    });
    this.started = this.upkeep.track(this.begin().catch((error) => this.noteFault(error)));
  }

  /** For a run that this process has given work. */
  wake(): void {
    if (this.isOpen) this.intake.wake();
  }

  /** For a run that the last poll did not know to be due then. */
  noteDueAt(at: number): void {
    if (at >= this.nextDueAt) return;
    this.nextDueAt = at;
    this.setTimer();
  }

  /** Takes no more runs. */
  close(): void {
    this.host.workers.delete(this);
    this.closed.stop(interrupted('a shutdown'));
    this.unsubscribe();
    this.stopTimer?.();
    this.intake.close();
  }

  async stop(graceMs: number): Promise<void> {
    this.close();
    await Promise.all([this.intake.drain(graceMs), Promise.allSettled(this.upkeep.operations)]);
  }

  /** A worker that only stands in leaves the runs to an earlier one, or to one that the program has set up. */
  private get isOpen(): boolean {
    const { workers, shutdowns } = this.host;
    if (!workers.has(this) || shutdowns > 0) return false;
    const all = [...workers];
    return !this.shift.isStandIn || (all[0] === this && all.every(({ shift }) => shift.isStandIn));
  }

  private noteFault(error: unknown): void {
    const { troubles } = this.host.crew;
    if (!isClosedStore(error)) return troubles.report('poll', error);
    this.close();
    if (!this.shift.isStandIn)
      troubles.reportSeldom('closed', `A worker has stopped. ${reasonOf(error)}`, error);
  }

  private async begin(): Promise<void> {
    const backlog = await this.host.store.backlog();
    if (this.isOpen) await this.intake.fill(backlog);
    this.attend({ ...backlog, hasWork: false });
  }

  private attend({
    hasWork,
    lines,
    nextDueAt = Infinity,
    oldestFinishedAt = Infinity,
  }: Backlog): void {
    if (!this.isOpen) return;
    if (hasWork) this.intake.wake(true);
    else if (lines.length === 0) this.intake.noteIdle();
    this.intake.noteLines(lines);
    // The poll may have been answered before this process put a run to sleep.
    this.nextDueAt = Math.min(nextDueAt, this.nextDueAt);
    if (this.nextTickAt <= this.host.time.now()) this.tick();
    if (oldestFinishedAt <= purgeableUntil(this.host)) this.purge();
    this.setTimer();
  }

  private async startTicks(): Promise<void> {
    this.nextTickAt = await startTicks(this.host, this.since, this.closed);
    // Only some stores tell of a new run.
    if (this.isOpen) this.intake.wake();
    this.setTimer();
  }

  /** The next run may be due long before the next poll. */
  private async findNextDue(): Promise<void> {
    const { nextDueAt } = await this.host.store.backlog(this.wokenUpTo);
    if (nextDueAt !== undefined) this.noteDueAt(nextDueAt);
  }

  private setTimer(): void {
    const { time, store } = this.host;
    const tickMs = this.nextTickAt > time.now() ? this.nextTickAt - time.now() : Infinity;
    const waitMs = Math.min(this.nextDueAt - store.clock.now(), tickMs);
    this.stopTimer?.();
    if (!this.isOpen || waitMs === Infinity) return;
    this.stopTimer = time.alarm(waitMs, () => {
      if (this.nextDueAt <= store.clock.now()) {
        [this.nextDueAt, this.wokenUpTo] = [Infinity, store.clock.now()];
        this.intake.wake();
        this.lookAhead();
      }
      if (this.nextTickAt <= time.now()) this.tick();
      this.setTimer();
    });
  }

  private choreOf(name: string, work: () => Promise<void>): () => void {
    const key = { name };
    return chore(async () => {
      const { troubles } = this.host.crew;
      try {
        if (this.isOpen) await this.upkeep.track(work());
        troubles.forget(key);
      } catch (error) {
        if (!this.isOpen) return troubles.forget(key);
        if (hasCode(error, 'STORAGE_FAILED')) return troubles.report(key, error);
        const message = `The schedule${this.ofWorkflow} cannot start its run, and keeps trying`;
        troubles.reportSeldom(message, `${message}: ${withoutSecrets(error)}`, error);
      }
    });
  }

  private get ofWorkflow(): string {
    const { name } = this.host.plan;
    return name === undefined ? '' : ` of workflow ${quote(name)}`;
  }

  private warnIfRefused(opening: Opening): void {
    if (opening.kind !== 'refused' || !opening.isNews || isOfNewerRun(opening.error)) return;
    const { runId, error } = opening;
    warnOf(`Run ${quote(runId)}${this.ofWorkflow} cannot be recovered: ${error.message}`, error);
  }
}

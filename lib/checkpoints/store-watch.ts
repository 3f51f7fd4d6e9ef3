import { entryOf } from '../engine/flow';
import type { Halt } from '../engine/halt';
import type { Time } from '../time/time';
import { guarded } from './run-log';
import type { CheckpointStorage, RunKey } from './storage';
import type { Backlog, RunPulse } from './storage-work';
import type { StoreClock } from './store-clock';

/** Runs are polled often while one of them moves, and seldom while none does. */
const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 250;
/** A poll reads every watched run, so many of them would otherwise leave no time for the work that they wait for. */
const PAUSE_MS_PER_RUN = 0.1;

export interface BacklogListener {
  readonly everyMs: number;
  readonly keepsAlive: boolean;
  onBacklog(backlog: Backlog): void;
  /** The store says that there may be new work. */
  onWork(): void;
  onFault(error: unknown): void;
}

type Subscription = { workflow: string; holder: string; listener: BacklogListener };

interface Waiter {
  readonly isMet: (pulse: RunPulse | undefined) => boolean;
  readonly resolve: (pulse: RunPulse | undefined) => void;
  readonly reject: (error: unknown) => void;
}

/** The one poll of a store, which all the workers and watchers of a process share. */
export class StoreWatch {
  private readonly subscriptions = new Set<Subscription>();
  private readonly watched = new Map<string, { key: RunKey; waiters: Set<Waiter> }>();
  private pauseMs = FIRST_PAUSE_MS;
  /** Readings of the stopwatch. */
  private runsDueAt = Infinity;
  private runsPolledAt = -Infinity;
  private backlogsPolledAt = -Infinity;
  private timer: { at: number; isBackground: boolean; stop: () => void } | undefined;
  private isPolling = false;
  private stopListening: (() => void) | undefined;

  constructor(
    private readonly source: Pick<CheckpointStorage, 'poll' | 'listen'>,
    private readonly time: Time,
    private readonly clock: StoreClock,
  ) {}

  /** Resolves at the first poll that meets `isMet`. Rejects if a poll fails, or `halt` stops. */
  async until(key: RunKey, isMet: Waiter['isMet'], halt: Halt): Promise<RunPulse | undefined> {
    const name = `${key.workflow}\0${key.runId}`;
    const { waiters } = entryOf(this.watched, name, () => ({ key, waiters: new Set<Waiter>() }));
    let waiter!: Waiter;
    const met = new Promise<RunPulse | undefined>((resolve, reject) =>
      waiters.add((waiter = { isMet, resolve, reject })),
    );
    this.pauseMs = FIRST_PAUSE_MS;
    this.runsDueAt = Math.min(this.runsDueAt, this.nextRunsPoll());
    this.schedule();
    try {
      return await halt.race(met);
    } finally {
      waiters.delete(waiter);
      if (waiters.size === 0) this.watched.delete(name);
      if (this.watched.size === 0) this.runsDueAt = Infinity;
      this.schedule();
    }
  }

  /** Gives the way to stop. */
  subscribe(workflow: string, holder: string, listener: BacklogListener): () => void {
    const { subscriptions } = this;
    const subscription = { workflow, holder, listener };
    if (subscriptions.size === 0) this.backlogsPolledAt = this.time.stopwatch();
    subscriptions.add(subscription);
    this.stopListening ??= this.source.listen((name) => {
      for (const one of subscriptions) if (one.workflow === name) one.listener.onWork();
    });
    this.schedule();
    return () => {
      if (subscriptions.delete(subscription) && subscriptions.size === 0) {
        this.stopListening!();
        this.stopListening = undefined;
      }
      this.schedule();
    };
  }

  private nextRunsPoll(): number {
    return this.time.stopwatch() + Math.max(this.pauseMs, this.leastPauseMs);
  }

  private get leastPauseMs(): number {
    return this.watched.size * PAUSE_MS_PER_RUN;
  }

  private get backlogsDueAt(): number {
    let everyMs = Infinity;
    for (const { listener } of this.subscriptions) everyMs = Math.min(everyMs, listener.everyMs);
    return everyMs === Infinity ? everyMs : this.backlogsPolledAt + everyMs;
  }

  private schedule(): void {
    if (this.isPolling) return;
    const { time, timer } = this;
    const at = Math.min(this.runsDueAt, this.backlogsDueAt);
    const isBackground =
      this.watched.size === 0 && ![...this.subscriptions].some((one) => one.listener.keepsAlive);
    if (timer?.at === at && timer.isBackground === isBackground) return;
    timer?.stop();
    this.timer = undefined;
    if (at === Infinity) return;
    const waitMs = Math.max(0, Math.ceil(at - time.stopwatch()));
    const stop = time.poll(waitMs, () => void this.poll(at), isBackground);
    this.timer = { at, isBackground, stop };
  }

  private async poll(dueAt: number): Promise<void> {
    const { time } = this;
    [this.timer, this.isPolling] = [undefined, true];
    const workflows = this.backlogsDueAt <= dueAt ? [...this.subscriptions] : [];
    const readsRuns = Math.min(this.runsDueAt, this.runsPolledAt + this.leastPauseMs) <= dueAt;
    // Whoever begins to wait during the poll knows more than its answer does.
    const runs = Array.from(readsRuns ? this.watched.values() : [], ({ key, waiters }) => ({
      key,
      waiters: [...waiters],
    }));
    try {
      const polled = await this.clock.poll((now) =>
        guarded(() =>
          this.source.poll({
            now,
            workflows: workflows.map(({ workflow, holder }) => ({ workflow, holder })),
            runs: runs.map(({ key }) => key),
          }),
        ),
      );
      for (const [at, pulse] of polled.runs.entries())
        for (const waiter of runs[at]!.waiters) if (waiter.isMet(pulse)) waiter.resolve(pulse);
      for (const [at, one] of workflows.entries())
        if (this.subscriptions.has(one)) one.listener.onBacklog(polled.workflows[at]!);
    } catch (error) {
      for (const { waiters } of runs) for (const waiter of waiters) waiter.reject(error);
      for (const one of workflows) if (this.subscriptions.has(one)) one.listener.onFault(error);
    }
    // Counted from the answer, so that a slow store is asked less often.
    if (workflows.length > 0) this.backlogsPolledAt = time.stopwatch();
    if (readsRuns) {
      this.runsPolledAt = time.stopwatch();
      this.pauseMs = Math.min(2 * this.pauseMs, LONGEST_PAUSE_MS);
      this.runsDueAt = this.watched.size > 0 ? this.nextRunsPoll() : Infinity;
    }
    this.isPolling = false;
    this.schedule();
  }
}

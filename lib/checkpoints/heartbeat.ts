import { eventLoopTurn } from '../time/event-loop';
import type { Time } from '../time/time';
import type { CheckpointStorage, Lease, RunInbox } from './storage';

const HEARTBEAT_MS = 2000;
/** Bounds how long one call locks rows, or keeps the event loop. */
const RUNS_PER_CALL = 250;

export interface LeasedRun {
  readonly runId: string;
  onLost?(): void;
  onMail?(mail: RunInbox): void;
}

/** Renews all the leases of one holder, with one timer and few calls however many there are. */
export class Heartbeat {
  private readonly held = new Map<string, LeasedRun>();
  /** In order of waiting, so that a slow store leaves none out. */
  private readonly due = new Set<LeasedRun>();
  private readonly renewing = new Set<LeasedRun>();
  private stopTimer: (() => void) | undefined;

  constructor(
    private readonly storage: CheckpointStorage,
    private readonly workflow: string,
    private readonly lease: Lease,
    private readonly time: Time,
  ) {}

  /** Takes the place of an earlier entry for the same run. */
  hold(run: LeasedRun): void {
    this.held.set(run.runId, run);
    if (!this.stopTimer) this.awaitBeat();
  }

  drop(runId: string): void {
    this.held.delete(runId);
    if (this.held.size > 0) return;
    this.stopTimer?.();
    this.stopTimer = undefined;
  }

  private awaitBeat(): void {
    const beat = () => (this.awaitBeat(), void this.beat());
    this.stopTimer = this.time.poll(HEARTBEAT_MS, beat, true);
  }

  /** Beats may overlap, so a call that hangs holds up only its own runs. */
  private async beat(): Promise<void> {
    for (const run of this.held.values()) if (!this.renewing.has(run)) this.due.add(run);
    for (let runs; (runs = this.takeDue()).size > 0;) {
      // A missed beat is harmless: if the store is down or a run was taken, the next save says so.
      await this.renew(runs).catch(() => {});
      for (const run of runs.values()) this.renewing.delete(run);
      // A synchronous store would otherwise keep the event loop for the whole beat.
      if (this.due.size > 0) await eventLoopTurn();
    }
  }

  private takeDue(): Map<string, LeasedRun> {
    const runs = new Map<string, LeasedRun>();
    for (const run of this.due) {
      this.due.delete(run);
      if (this.held.get(run.runId) !== run) continue;
      this.renewing.add(run);
      if (runs.set(run.runId, run).size === RUNS_PER_CALL) break;
    }
    return runs;
  }

  private async renew(runs: ReadonlyMap<string, LeasedRun>): Promise<void> {
    const { lost, mail } = await this.storage.renew(this.workflow, [...runs.keys()], this.lease);
    // A run that was given up meanwhile, and perhaps taken again, must not hear old news.
    const stillHeld = (id: string) =>
      runs.get(id) === this.held.get(id) ? runs.get(id) : undefined;
    for (const runId of lost) stillHeld(runId)?.onLost?.();
    for (const one of mail) stillHeld(one.runId)?.onMail?.(one);
  }
}

import { eventLoopTurn } from '../../../time/event-loop';

const FIRST_PATIENCE_MS = 1000;
/** How long a locked brake waits for the steps under way, whose results would otherwise be lost. */
const LAST_PATIENCE_MS = 60_000;

/** Brings a handler to a halt at a moment when none of its steps is under way, so that none runs twice. */
export class StepBrake {
  /** Whether the handler should pause. */
  isApplied = false;
  /** Whether the handler must pause, since no further step can be saved. */
  isLocked = false;
  /** Resolves when the handler is held at a step. It goes no further in this activity. */
  readonly paused: Promise<undefined>;
  private pause!: (_: undefined) => void;
  private readonly underWay = new Set<object>();
  /** The steps that outlasted the last try at a pause. They may be waiting for steps of their own. */
  private slow = new Set<object>();
  private holding: Promise<void> | undefined;
  private patienceMs = FIRST_PATIENCE_MS;
  private timer: NodeJS.Timeout | undefined;

  /** `saved` resolves when all that has been recorded is sent, or is known not to be. */
  constructor(private readonly saved: () => Promise<void>) {
    this.paused = new Promise((resolve) => (this.pause = resolve));
  }

  apply(): void {
    this.isApplied = true;
  }

  lock(): void {
    this.isApplied = this.isLocked = true;
    this.holdFor(LAST_PATIENCE_MS, () => this.pause(undefined));
  }

  /** Runs the work of one step, unless the handler is paused first. */
  async guard<T>(work: () => Promise<T>): Promise<T> {
    if (this.isLocked || (this.isApplied && this.slow.size === 0)) await this.hold();
    const step = {};
    this.underWay.add(step);
    try {
      return await work();
    } finally {
      this.underWay.delete(step);
      this.slow.delete(step);
      void this.pauseIfQuiet();
    }
  }

  /** Keeps the handler from acting on a step that is not saved. */
  pass(): Promise<void> | undefined {
    return this.isLocked ? this.hold() : undefined;
  }

  close(): void {
    clearTimeout(this.timer);
  }

  private hold(): Promise<void> {
    if (!this.holding) this.holdFor(this.patienceMs, (release) => this.giveWay(release));
    void this.pauseIfQuiet();
    return this.holding!;
  }

  private holdFor(ms: number, then: (release: () => void) => void): void {
    clearTimeout(this.timer);
    this.holding = new Promise((release) => (this.timer = setTimeout(then, ms, release).unref()));
  }

  /** Lets the held steps begin. The next try comes once the slow steps have ended, and waits longer. */
  private giveWay(release: () => void): void {
    this.slow = new Set(this.underWay);
    this.patienceMs = Math.min(2 * this.patienceMs, LAST_PATIENCE_MS);
    this.holding = undefined;
    release();
  }

  private async pauseIfQuiet(): Promise<void> {
    if (!this.holding || this.underWay.size > 0) return;
    clearTimeout(this.timer);
    // The step that has just ended is recorded a moment later.
    await eventLoopTurn();
    await this.saved();
    this.pause(undefined);
  }
}

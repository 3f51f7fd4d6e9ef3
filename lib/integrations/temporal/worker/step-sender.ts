import type { WorkflowHandle } from '@temporalio/client';
import { quote } from '../../../errors/phrases';
import { eventLoopTurn } from '../../../time/event-loop';
import { bytesOf, LARGEST_PAYLOAD, tooLarge } from '../sandbox/payloads';
import type { DeliveryKey, HandlerChange, Job } from '../sandbox/protocol';

/* Temporal allows an execution 10,000 signals. Each of 250 pending deliveries may send 16 past this length. */
const LONGEST_HISTORY = { events: 4000, bytes: 20_000_000 };
const SIGNALS_PER_LOOK = 16;
/** How long a pause waits for the steps under way. One of them may be waiting for a step that is held back. */
const PATIENCE_MS = 60_000;

/**
 * Signals a handler's steps to its workflow. When the execution has had enough signals, the handler
 * is paused between two steps, so that the run can continue as new and send the delivery again.
 */
export class StepSender {
  isFull = false;
  /** Resolves when the handler is held at a step, and no other step is under way. */
  readonly paused: Promise<undefined>;
  private pause!: (_: undefined) => void;
  private patience: NodeJS.Timeout | undefined;
  private wasRefused = false;
  private underWay = 0;
  private signals = 0;
  private bytes: number | undefined;
  private sending: Promise<void> = Promise.resolve();

  constructor(
    private readonly workflow: WorkflowHandle,
    private readonly key: DeliveryKey,
    private readonly job: Job,
    private readonly unsent: HandlerChange[],
  ) {
    this.paused = new Promise((resolve) => (this.pause = resolve));
  }

  /** A delivery that is sent again carries all its steps, so they must fit in one payload with it. */
  makeRoomFor(change: HandlerChange): void {
    const total = (this.bytes ??= bytesOf(this.job)) + bytesOf(change);
    const what = change.op === 'step' ? `The step ${quote(change.name)}` : 'A tool call';
    if (total > LARGEST_PAYLOAD)
      throw tooLarge(`${what}, with its delivery and earlier steps,`, total);
    this.bytes = total;
  }

  async guard<T>(work: () => Promise<T>): Promise<T> {
    if (this.isFull) return this.holdBack();
    this.underWay++;
    try {
      return await work();
    } finally {
      this.underWay--;
      void this.pauseIfQuiet();
    }
  }

  /** Resolves once Temporal has what was recorded. Changes made during one signal share the next. */
  flush(): Promise<void> {
    this.sending = this.sending.then(() => this.send());
    return this.sending.then(() => (this.wasRefused ? this.holdBack() : undefined));
  }

  close(): void {
    clearTimeout(this.patience);
  }

  private async send(): Promise<void> {
    // A failed attempt ends the activity, whose result takes it along.
    if (this.wasRefused || this.unsent.every(({ op }) => op === 'attempt')) return;
    const changes = this.unsent.splice(0);
    try {
      await this.workflow.signal('progress', this.key, changes);
      if (++this.signals % SIGNALS_PER_LOOK > 0) return;
      const { historyLength, historySize = 0 } = await this.workflow.describe();
      this.isFull ||= historyLength > LONGEST_HISTORY.events || historySize > LONGEST_HISTORY.bytes;
    } catch {
      // The server may have a lower limit. The result takes these along, and the workflow drops doubles.
      this.unsent.unshift(...changes);
      this.isFull = this.wasRefused = true;
    }
  }

  private holdBack(): Promise<never> {
    this.patience ??= setTimeout(this.pause, PATIENCE_MS, undefined).unref();
    void this.pauseIfQuiet();
    return new Promise(() => {});
  }

  private async pauseIfQuiet(): Promise<void> {
    if (!this.patience || this.underWay > 0) return;
    // The step that has just ended is recorded a moment later.
    await eventLoopTurn();
    await this.sending;
    this.pause(undefined);
  }
}

import { proxyActivities, proxyLocalActivities, sleep, workflowInfo } from '@temporalio/workflow';
import { SuperstepError } from '../../../errors/superstep-error';
import type { Ledger } from './ledger';
import { bytesOf, LARGEST_CHEAP_RESULT } from './payloads';
import type { Activities, Job, NodeRules } from './protocol';

/* Temporal allows 2,000 pending activities, 4 MB in one message, and a history of 51,200 events or 50 MB. */
const MOST_PENDING = 500;
const MOST_PENDING_BYTES = 1_500_000;
const LOCAL_BYTES_PER_TASK = 128_000;
/** Far below Temporal's own advice: a worker must replay a history within one workflow task. */
const MOST_EVENTS = 1000;
const LAST_RESORT = { events: 40_000, bytes: 40_000_000 };

/** What a local activity adds to the history beside its result. */
const MARKER_BYTES = 500;
const HEARTBEAT_TIMEOUT_MS = 10_000;
/** Attempts beyond a node's own, for workers that die. */
const LOST_ATTEMPTS = 10;
const YEAR_MS = 365 * 86_400_000;

/** Unwinds the work when the history is due to be continued as new. It is no failure. */
export const ROLL_OVER = new Error('The run continues as new.');

export const local = proxyLocalActivities<Activities>({
  startToCloseTimeout: '1 minute',
  retry: { maximumAttempts: 3 },
});

export function isHistoryFull(): boolean {
  const { continueAsNewSuggested, historyLength } = workflowInfo();
  return continueAsNewSuggested || historyLength > MOST_EVENTS;
}

/** Decides when an activity may start, so that neither a message nor the history outgrows its limit. */
export class Traffic {
  private pending = 0;
  private pendingBytes = 0;
  private readonly queue: { bytes: number; start: () => void }[] = [];
  private localBytes = 0;
  private pause: Promise<void> | undefined;
  /** Set in a superstep whose open work is too large to hand on. */
  isRollOverPostponed = false;

  constructor(private readonly ledger: Ledger) {}

  checkRoom(): void {
    const { historyLength, historySize } = workflowInfo();
    if (historyLength > LAST_RESORT.events || historySize > LAST_RESORT.bytes) {
      if (this.ledger.fits) throw ROLL_OVER;
      const message =
        "One superstep has filled Temporal's history, and holds too much to continue as new. " +
        'Split its work into several lists, and keep large data in a store of your own.';
      throw new SuperstepError('PAYLOAD_TOO_LARGE', message);
    }
    if (isHistoryFull() && this.ledger.hasProgressed && !this.isRollOverPostponed) throw ROLL_OVER;
  }

  /** Waits for its turn, and then asks `mayStart`, which may throw. */
  async deliver(job: Job, bytes: number, rules: NodeRules, mayStart: () => void) {
    const weight = rules.cheap ? LARGEST_CHEAP_RESULT : bytes;
    await new Promise<void>((start) => {
      this.queue.push({ bytes: weight, start });
      this.admit();
    });
    try {
      mayStart();
      return await (rules.cheap
        ? this.locally(() => activitiesOf(rules).deliver(job))
        : activitiesOf(rules).deliver(job));
    } finally {
      this.pending--;
      this.pendingBytes -= weight;
      this.admit();
    }
  }

  /** Local activities add up in one workflow task. A timer ends it, and so sends their results. */
  async locally<T>(call: () => Promise<T>): Promise<T> {
    if (this.pause) await this.pause;
    const result = await call();
    this.localBytes += bytesOf(result) + MARKER_BYTES;
    if (this.localBytes > LOCAL_BYTES_PER_TASK) {
      this.localBytes = 0;
      await (this.pause ??= sleep(1).finally(() => (this.pause = undefined)));
    }
    return result;
  }

  private admit(): void {
    for (let next; (next = this.queue[0]); this.queue.shift()) {
      const isFull =
        this.pending >= MOST_PENDING || this.pendingBytes + next.bytes > MOST_PENDING_BYTES;
      if (isFull && this.pending > 0) return;
      this.pending++;
      this.pendingBytes += next.bytes;
      next.start();
    }
  }
}

/** The activity decides which errors are retried and after how long, by the node's own options. */
function activitiesOf({ attempts = 1, timeoutMs, taskQueue, cheap }: NodeRules): Activities {
  const maximumAttempts = Math.min(attempts + LOST_ATTEMPTS, 2 ** 31 - 1);
  const retry = { maximumAttempts, initialInterval: 100, maximumInterval: 10_000 };
  // The activity times its handler out by itself. This is for one that blocks its process.
  const startToCloseTimeout = timeoutMs ? timeoutMs + HEARTBEAT_TIMEOUT_MS : YEAR_MS;
  if (cheap) return proxyLocalActivities<Activities>({ startToCloseTimeout, retry });
  return proxyActivities<Activities>({
    startToCloseTimeout,
    heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
    retry,
    taskQueue,
  });
}

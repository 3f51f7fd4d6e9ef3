import { reasonOf } from '../../errors/phrases';
import { isAsync } from '../../messages/maybe-async';
import { PostError } from '../post';
import { redactLocally } from '../redaction/local';
import { withinTime } from '../time-limit';
import { Alarm } from './alarm';
import { unwatchExit, warn, watchExit, type Unfinished } from '../../runtime/unsent-records';
import { Queue, type Sized } from './queue';

export interface OutboxOptions {
  /** For warnings, such as `The audit sink` and `events`. */
  readonly name: string;
  readonly unit: string;
  readonly timeoutMs: number;
  /** Done when it returns, or when the promise that it returns resolves. */
  readonly send: (records: string[], signal: AbortSignal) => unknown;
}

interface Entry extends Sized {
  readonly record: string;
}

const BOUND = { count: 10_000, bytes: 16 * 2 ** 20 };
const BATCH = { count: 500, bytes: 2 ** 20 };
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;
/** These blame the batch's size or one of its records, so the same batch would be refused again. */
const REFUSALS = [400, 413, 422];

/** Sends records in order and in batches, behind the caller's back. It never throws. */
export class Outbox implements Unfinished {
  readonly waitsFor = 'sink';
  readonly #options: OutboxOptions;
  readonly #queue = new Queue<Entry>();
  readonly #failing = new Alarm();
  readonly #dropping = new Alarm();
  #sending: { readonly count: number; readonly done: Promise<void> } | undefined;
  #soon: NodeJS.Immediate | undefined;
  #retry: NodeJS.Timeout | undefined;
  #failures = 0;
  /** Halved by a refusal until the record to blame is alone, and doubled by each success. */
  #batchCount = BATCH.count;
  #hadLastTry = false;
  /** Since the last report. */
  #dropped = 0;

  constructor(options: OutboxOptions) {
    this.#options = options;
  }

  add(record: string): void {
    watchExit(this);
    this.#queue.push({ record, bytes: Buffer.byteLength(record) });
    if (!this.#sending && !this.#retry) {
      // A full batch does not wait: a busy loop could fill the queue before the event loop turns.
      if (this.#queue.reaches(BATCH)) this.#send();
      else this.#soon ??= setImmediate(() => this.#send());
    }
    this.#drop(this.#queue.trim(BOUND).length);
  }

  /** Resolves once all is sent, a try has failed, or the time is up. What is left stays queued. */
  async flush(): Promise<void> {
    const drained = async () => {
      this.#send();
      while (this.#sending) await this.#sending.done;
    };
    await withinTime(drained(), this.#options.timeoutMs).catch(() => {});
    this.#reportDropped();
  }

  beforeExit(): void {
    if (this.#hadLastTry) return;
    this.#hadLastTry = true;
    this.#send();
  }

  atExit(): void {
    // Only a sink that writes synchronously can still be of use.
    this.#send();
    this.#dropped += this.#queue.takeAll().length + (this.#sending?.count ?? 0);
    this.#reportDropped(' as the process ended');
  }

  #send(): void {
    clearImmediate(this.#soon);
    clearTimeout(this.#retry);
    this.#soon = this.#retry = undefined;
    while (this.#queue.length > 0 && !this.#sending && !this.#retry) {
      this.#sendBatch(this.#queue.take({ ...BATCH, count: this.#batchCount }));
    }
    if (!this.#sending && !this.#retry && this.#dropped === 0) unwatchExit(this);
  }

  #sendBatch(batch: Entry[]): void {
    const { send, timeoutMs } = this.#options;
    const controller = new AbortController();
    const records = batch.map(({ record }) => record);
    try {
      const pending = send(records, controller.signal);
      if (!isAsync(pending)) return this.#succeeded();
      const done = withinTime(pending, timeoutMs, controller)
        .then(
          () => this.#succeeded(),
          (error) => this.#failed(batch, error),
        )
        .then(() => {
          this.#sending = undefined;
          if (!this.#retry) this.#send();
        });
      this.#sending = { count: batch.length, done };
    } catch (error) {
      this.#failed(batch, error);
    }
  }

  #succeeded(): void {
    if (this.#failures > 0) this.#reportDropped();
    this.#failures = 0;
    this.#batchCount = Math.min(this.#batchCount * 2, BATCH.count);
    this.#hadLastTry = false;
  }

  #failed(batch: Entry[], error: unknown): void {
    const isRefused = error instanceof PostError && REFUSALS.includes(error.status ?? 0);
    if (isRefused && batch.length > 1) {
      this.#batchCount = Math.ceil(batch.length / 2);
      return this.#putBack(batch);
    }
    this.#failing.raise(`${this.#options.name} failed: ${redactLocally(reasonOf(error))}`);
    if (isRefused) return this.#drop(1);
    this.#putBack(batch);
    const pause = Math.min(FIRST_PAUSE_MS * 2 ** this.#failures++, LONGEST_PAUSE_MS);
    // A sink that stays down must not keep the process alive.
    this.#retry = setTimeout(() => this.#send(), pause).unref();
  }

  #putBack(batch: Entry[]): void {
    this.#queue.putBack(batch);
    this.#drop(this.#queue.trim(BOUND).length);
  }

  #drop(count: number): void {
    this.#dropped += count;
    if (count > 0 && this.#dropping.raise(this.#loss())) this.#dropped = 0;
  }

  #reportDropped(when = ''): void {
    if (this.#dropped > 0) warn(this.#loss(when));
    this.#dropped = 0;
  }

  #loss(when = ''): string {
    const { name, unit } = this.#options;
    return `${name} did not take all ${unit}: ${this.#dropped} dropped${when}.`;
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import { Timeout, type Database } from './database';
import { LOCK_NOT_AVAILABLE, stateOf } from './sql';
import { valuesOf, valuesOfAppend, type Write, type Written } from './write-forms';

/** While one batch commits, the next is on its way. More would only make each smaller. */
const MOST_IN_FLIGHT = 2;
const MOST_WRITES = 128;
const MOST_CHARACTERS = 1024 * 1024;
/** How long a batch waits for a rival's uncommitted run, and a lone append for its row. */
const PATIENCE_MS = 25;
const LONGEST_PAUSE_MS = 100;

/** SQLSTATE classes that speak of the connection or the server, and so of no write in particular. */
const GENERAL_FAULT = /^(08|25|28|3D|3F|53|57|58)/;

/** `locked` needs a batch of its own for the next try, since it would make the others wait again. */
type Outcome = boolean | 'busy' | 'locked';

interface Entry {
  readonly write: Write;
  readonly resolve: (outcome: Outcome) => void;
  readonly reject: (error: unknown) => void;
}

/** Sends the writes of one moment, and those that come while the database is busy, as one statement. */
export class Batches {
  private waiting: Entry[] = [];
  private inFlight = 0;
  private isFlushDue = false;
  /** The last write of each run that has one under way. A statement can change a row only once. */
  private readonly lastOfRun = new Map<string, Promise<boolean>>();

  constructor(private readonly database: Database) {}

  /** Whether the write won. It resolves once that is committed. */
  write(write: Write): Promise<boolean> {
    const { lastOfRun } = this;
    const key = `${write.run.workflow}\0${write.run.runId}`;
    const begin = () => this.persist(write);
    const afterFault = (error: unknown) => (isSilence(error) ? Promise.reject(error) : begin());
    const done = (lastOfRun.get(key)?.then(begin, afterFault) ?? begin()).finally(() => {
      if (lastOfRun.get(key) === done) lastOfRun.delete(key);
    });
    lastOfRun.set(key, done);
    return done;
  }

  /** A write whose row is locked waits here, where it takes no connection and holds up no other. */
  private async persist(write: Write): Promise<boolean> {
    const { timeoutMs } = this.database;
    let isAlone = write.size > MOST_CHARACTERS;
    for (let waitedMs = 0, pauseMs = 1; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      const outcome = await new Promise<Outcome>((resolve, reject) => {
        const entry = { write, resolve, reject };
        if (isAlone) return void this.send([entry]);
        this.waiting.push(entry);
        this.flushSoon();
      });
      if (typeof outcome === 'boolean') return outcome;
      isAlone ||= outcome === 'locked';
      waitedMs += pauseMs + (outcome === 'locked' ? PATIENCE_MS : 0);
      if (waitedMs > timeoutMs)
        throw new Error(`another transaction kept the run locked for ${timeoutMs} ms`);
      await sleep(pauseMs);
    }
  }

  /** After the promises that are ready have run, and before any I/O: so a lone write loses no time. */
  private flushSoon(): void {
    if (this.isFlushDue) return;
    this.isFlushDue = true;
    process.nextTick(() => {
      this.isFlushDue = false;
      while (this.inFlight < MOST_IN_FLIGHT && this.waiting.length > 0) {
        this.inFlight++;
        const batch = this.takeBatch();
        const isLoneAppend = batch.length === 1 && batch[0]!.write.kind === 'append';
        const sent = isLoneAppend ? this.sendAppend(batch[0]!) : this.send(batch);
        void sent.then(() => (this.inFlight--, this.flushSoon()));
      }
    });
  }

  private takeBatch(): Entry[] {
    let [count, size] = [0, 0];
    for (const { write } of this.waiting) {
      if (count === MOST_WRITES || (size += write.size) > MOST_CHARACTERS) break;
      count++;
    }
    return this.waiting.splice(0, count);
  }

  private async send(batch: readonly Entry[]): Promise<void> {
    try {
      const values = [...valuesOf(batch.map(({ write }) => write)), PATIENCE_MS];
      const written = await this.database.call<Written>('write', values);
      const [won, busy] = [new Set(written.won), new Set(written.busy)];
      batch.forEach(({ resolve }, at) => resolve(busy.has(at + 1) ? 'busy' : won.has(at + 1)));
    } catch (error) {
      this.recover(batch, error);
    }
  }

  private async sendAppend(entry: Entry): Promise<void> {
    try {
      const values = [...valuesOfAppend(entry.write), PATIENCE_MS];
      entry.resolve(await this.database.call<boolean>('append', values));
    } catch (error) {
      this.recover([entry], error);
    }
  }

  /** An error that the server sent has undone the whole batch, so its halves can be tried apart. */
  private recover(batch: readonly Entry[], error: unknown): void {
    const state = stateOf(error);
    if (state !== undefined && !GENERAL_FAULT.test(state) && batch.length > 1) {
      const half = Math.ceil(batch.length / 2);
      for (const part of [batch.slice(0, half), batch.slice(half)]) void this.send(part);
    } else if (state === LOCK_NOT_AVAILABLE) {
      batch[0]!.resolve('locked');
    } else {
      const failed = isSilence(error) ? [...batch, ...this.waiting.splice(0)] : batch;
      for (const { reject } of failed) reject(error);
    }
  }
}

function isSilence(error: unknown): error is Timeout {
  return error instanceof Timeout && error.isSilence;
}

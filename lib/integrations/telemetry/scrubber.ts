import { kindOf } from '../../errors/phrases';
import { hasCode } from '../../errors/superstep-error';
import type { Runtime } from '../../index';
import { localRedactor, redactLocally } from '../redaction/local';
import { secretsOfRuntime, secretsOfEnv } from '../redaction/known-secrets';
import { spellingsOf } from '../redaction/secrets';
import { TimeLimitError, withinTime } from '../time-limit';
import { Alarm } from './alarm';
import { Draft } from './draft';
import { unwatchExit, watchExit, type Unfinished } from '../../runtime/unsent-records';
import type { Settings } from './options';
import { Queue, type Sized } from './queue';

interface Job extends Sized {
  readonly draft: Draft;
  readonly emit: () => void;
}

const BOUND = { count: 10_000, bytes: 16 * 2 ** 20 };
const BATCH = { count: 100, bytes: 20_000 };
const CALLS_AT_ONCE = 8;

/**
 * Takes drafts through the redactor, behind the caller's back. Every record is emitted, once and in
 * order: with its text withheld if the redactor fails, hangs or falls behind.
 */
export class Scrubber implements Unfinished {
  readonly waitsFor = 'redactor';
  readonly #owner: string;
  readonly #settings: Settings;
  readonly #ofEnv = spellingsOf(secretsOfEnv());
  readonly #queue = new Queue<Job>();
  readonly #withholding = new Alarm();
  readonly #broken = new Alarm();
  /** Those at the redactor. */
  #batch: Job[] = [];
  #working: Promise<void> | undefined;

  constructor(owner: string, settings: Settings) {
    this.#owner = owner;
    this.#settings = settings;
  }

  draft(runtime: Runtime): Draft {
    try {
      const named = spellingsOf(this.#settings.secrets?.(runtime) ?? []);
      return new Draft([...named, ...spellingsOf(secretsOfRuntime(runtime)), ...this.#ofEnv]);
    } catch {
      this.#warn('The function `secrets` threw, or gave no list.');
      return new Draft(undefined);
    }
  }

  /** Calls `emit` once the draft's places are filled. */
  submit(draft: Draft, emit: () => void): void {
    if (this.#settings.redactor === localRedactor()) {
      draft.fill(redactLocally);
      return emit();
    }
    watchExit(this);
    this.#queue.push({ draft, emit, bytes: draft.bytes });
    const excess = this.#queue.trim(BOUND);
    if (excess.length > 0) {
      this.#warn('The redactor has fallen behind.');
      this.#emit([...this.#batch.splice(0), ...excess]);
    }
    this.#working ??= this.#work();
  }

  /** Recording must not fail the work that it records. */
  guard<T>(record: () => T): T | undefined {
    try {
      return record();
    } catch (error) {
      this.#broken.raise(`${this.#owner} lost a record: ${kindOf(error)} was thrown in making it.`);
      return undefined;
    }
  }

  /** What the redactor has not finished in time is emitted with its text withheld. */
  async flush(): Promise<void> {
    if (!this.#working) return;
    await withinTime(this.#working, this.#settings.timeoutMs).catch(() => {
      this.#giveUp('The redactor did not finish in time for flush().');
    });
  }

  atExit(): void {
    this.#giveUp('The process ended before the redactor was done.');
  }

  async #work(): Promise<void> {
    // The redactor is the user's code, and does not belong on the run's stack.
    await new Promise(setImmediate);
    while (this.#queue.length > 0) {
      const batch = (this.#batch = this.#queue.take(BATCH));
      const texts = this.guard(() => new Set(batch.flatMap(({ draft }) => draft.texts())));
      const redacted = await this.#redact([...(texts ?? [])]);
      for (const { draft } of batch) this.guard(() => draft.fill((text) => redacted.get(text)));
      this.#emit(batch.splice(0));
    }
    this.#working = undefined;
    unwatchExit(this);
  }

  /** A text that could not be redacted is missing from the result. */
  async #redact(texts: string[]): Promise<Map<string, string>> {
    const { redactor, timeoutMs } = this.#settings;
    const redacted = new Map<string, string>();
    const step = redactor.redactAll ? texts.length : 1;
    const call = async (some: string[], signal: AbortSignal) =>
      redactor.redactAll?.(some, { signal }) ?? [await redactor.redact(some[0]!, { signal })];
    const takeTurns = async () => {
      while (texts.length > 0) {
        const some = texts.splice(0, step);
        const controller = new AbortController();
        try {
          const results = await withinTime(call(some, controller.signal), timeoutMs, controller);
          const areTexts = results.every((result) => typeof result === 'string');
          if (!areTexts || results.length !== some.length) throw new TypeError('no text');
          some.forEach((text, index) => redacted.set(text, results[index]!));
        } catch (error) {
          if (!(error instanceof TimeLimitError)) this.#warn(describe(error));
          else {
            // Each of those that wait would hang for as long again.
            texts.length = 0;
            this.#giveUp(`The redactor failed: ${error.message}.`);
          }
        }
      }
    };
    await Promise.all(Array.from({ length: CALLS_AT_ONCE }, takeTurns));
    return redacted;
  }

  #giveUp(reason: string): void {
    const jobs = [...this.#batch.splice(0), ...this.#queue.takeAll()];
    if (jobs.length > 0) this.#warn(reason);
    this.#emit(jobs);
  }

  #emit(jobs: readonly Job[]): void {
    for (const { emit } of jobs) this.guard(emit);
  }

  #warn(reason: string): void {
    this.#withholding.raise(`${this.#owner} withholds text that it cannot redact. ${reason}`);
  }
}

/** The message of anybody else's error may quote the text. */
function describe(error: unknown): string {
  if (hasCode(error, 'REDACTION_FAILED')) return error.message;
  return `The redactor gave no text, or threw (${kindOf(error)}).`;
}

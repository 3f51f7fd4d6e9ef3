import { quote } from '../../errors/phrases';
import { SuperstepError } from '../../errors/superstep-error';
import { missingClassOf, restoreError } from '../../messages/error-classes';
import { trapHiddenFields } from '../../messages/error-masking';
import type { ErrorRecord } from '../../messages/error-record';
import type { Task } from './task';

/** The steps whose errors an attempt failed with. `advice` explains one that is left out. */
export interface Blame {
  readonly causes: ReadonlySet<string>;
  readonly advice?: string;
}

/** For as long as a run stays in memory, its attempts get the very errors that were thrown. */
const originals = new WeakMap<ErrorRecord, unknown>();

export function withOriginal(record: ErrorRecord, thrown: unknown): ErrorRecord {
  originals.set(record, thrown);
  return record;
}

/** The errors of steps that one attempt's handler has been given. */
export class StepErrors {
  private readonly given = new Map<string, unknown>();
  /** The errors that no step has begun after, in this attempt. */
  private latest: string[] = [];
  private marking: Promise<void> | undefined;
  /** Errors that were given without their class, each with the steps that were saved after it. */
  private readonly classless: { name: string; lost: string; followers: string[] }[] = [];

  constructor(private readonly task: Task) {}

  /** Gives the error that the handler is to get for the step. */
  give(name: string, record: ErrorRecord): unknown {
    const error = originals.has(record) ? originals.get(record) : this.restore(name, record);
    this.given.set(name, error);
    this.latest.push(name);
    return error;
  }

  /** The refusal of a handler that has called none of the steps that it once called after an error. */
  departure(called: ReadonlySet<string>): SuperstepError | undefined {
    const left = this.classless.find(({ followers }) => !followers.some((one) => called.has(one)));
    if (!left) return undefined;
    return new SuperstepError(
      'VALUE_CHANGED',
      `after the saved error of step ${quote(left.name)}, it no longer goes on to step ` +
        `${quote(left.followers[0]!)}. Register the error's class with @Message(${quote(left.lost)}), and resume`,
    );
  }

  /** Before a step begins: saves that the handler has gone on after the errors that it was given. */
  markHandled(): Promise<void> | undefined {
    if (this.latest.length === 0) return this.marking;
    const { scope, delivery, index } = this.task;
    const names = this.latest.splice(0).filter((name) => !delivery.steps!.get(name)?.isHandled);
    if (names.length === 0) return this.marking;
    scope.record({ op: 'handled', delivery: index, names });
    return (this.marking = scope.port.save());
  }

  blame(thrown: readonly unknown[]): Blame {
    const chain = withCauses(thrown);
    const causes = new Set<string>();
    let advice: string | undefined;
    for (const [name, error] of this.given) {
      if (!chain.has(error)) continue;
      const fix = this.fixForLoss(name);
      if (fix === undefined) causes.add(name);
      else {
        advice =
          `. This is the saved error of step ${quote(name)}, which an earlier attempt caught and ` +
          `acted on. ${fix}, and resume. To run the step again, rename it`;
      }
    }
    return { causes, advice };
  }

  private restore(name: string, record: ErrorRecord): unknown {
    const { steps } = this.task.delivery;
    const error = restoreError(record, this.task.scope.port.codec);
    const lost = steps?.get(name)?.isHandled && this.lostClassIn(record);
    if (lost) {
      const saved = [...steps.keys()];
      const followers = saved.slice(saved.indexOf(name) + 1);
      if (followers.length > 0) this.classless.push({ name, lost, followers });
    }
    if (record.isPartial) trapHiddenFields(error, (field) => hiddenField(name, field));
    return error;
  }

  private lostClassIn(error: ErrorRecord): string | undefined {
    const lost = missingClassOf(error, this.task.scope.port.codec);
    return lost ?? (error.cause && this.lostClassIn(error.cause));
  }

  /** A handler that lets through what it once caught may only miss something that was not saved. */
  private fixForLoss(name: string): string | undefined {
    const { error, isHandled } = this.task.delivery.steps?.get(name) ?? {};
    if (!error || !isHandled || !this.latest.includes(name)) return undefined;
    if (originals.has(error)) return undefined;
    const lost = this.lostClassIn(error);
    if (lost) return `If the handler tests its class, register that with @Message(${quote(lost)})`;
    const fix =
      'Live objects and secrets in it were not saved: test its name, code or status instead';
    return error.isPartial && fix;
  }
}

function hiddenField(step: string, field: string): SuperstepError {
  return new SuperstepError(
    'VALUE_CHANGED',
    `it read ${quote(field)} of the saved error of step ${quote(step)}, which was not stored, since its ` +
      "name marks a secret. Catch the error inside the step, and return what is needed as the step's result",
  );
}

function withCauses(errors: readonly unknown[]): Set<unknown> {
  const chain = new Set(errors);
  for (const error of chain) {
    if (typeof error !== 'object' || error === null) continue;
    const { cause, errors: parts } = error as { cause?: unknown; errors?: unknown };
    if (cause !== undefined) chain.add(cause);
    if (Array.isArray(parts)) for (const part of parts) chain.add(part);
    // A state workflow's masked error inherits from its original.
    chain.add(Object.getPrototypeOf(error));
  }
  return chain;
}

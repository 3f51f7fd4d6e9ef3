import { quote } from '../../errors/phrases';
import { missingClassOf, restoreError } from '../../messages/error-classes';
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

  constructor(private readonly task: Task) {}

  /** Gives the error that the handler is to get for the step. */
  give(name: string, record: ErrorRecord): unknown {
    const { codec } = this.task.scope.port;
    const error = originals.has(record) ? originals.get(record) : restoreError(record, codec);
    this.given.set(name, error);
    this.latest.push(name);
    return error;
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

  /** A handler that lets through what it once caught may only miss something that was not saved. */
  private fixForLoss(name: string): string | undefined {
    const { error, isHandled } = this.task.delivery.steps?.get(name) ?? {};
    if (!error || !isHandled || !this.latest.includes(name)) return undefined;
    if (originals.has(error)) return undefined;
    for (let link: ErrorRecord | undefined = error; link; link = link.cause) {
      const lost = missingClassOf(link, this.task.scope.port.codec);
      if (lost)
        return `If the handler tests its class, register that with @Message(${quote(lost)})`;
    }
    const fix =
      'Live objects and secrets in it were not saved: test its name, code or status instead';
    return error.isPartial && fix;
  }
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

import { quote } from '../../errors/phrases';
import { missingClassOf } from '../../messages/error-classes';
import type { Task } from './task';

/** The steps whose errors an attempt failed with. `advice` explains one that is left out. */
export interface Blame {
  readonly causes: ReadonlySet<string>;
  readonly advice?: string;
}

/** The errors of steps that one attempt's handler has been given. */
export class StepErrors {
  private readonly given = new Map<string, unknown>();
  /** The errors that no step has begun after, in this attempt. */
  private latest: string[] = [];
  private marking: Promise<void> | undefined;

  constructor(private readonly task: Task) {}

  give(name: string, error: unknown): void {
    this.given.set(name, error);
    this.latest.push(name);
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
      const lostClass = this.classThatWasCaught(name);
      if (lostClass === undefined) causes.add(name);
      else {
        advice =
          `. This is the saved error of step ${quote(name)}, which an earlier attempt caught and ` +
          `acted on. If the handler tests its class, register that with @Message(${quote(lostClass)}), and resume`;
      }
    }
    return { causes, advice };
  }

  /** A handler that lets through what it once caught may just have failed to recognise the error's class. */
  private classThatWasCaught(name: string): string | undefined {
    const { error, isHandled } = this.task.delivery.steps?.get(name) ?? {};
    if (!error || !isHandled || !this.latest.includes(name)) return undefined;
    return missingClassOf(error, this.task.scope.port.codec);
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

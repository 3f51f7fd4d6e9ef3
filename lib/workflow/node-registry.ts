import { kindOf, quote, quoteAll, reasonOf } from '../errors/phrases';
import { WorkflowValidationError } from '../errors/validation-errors';
import { Executor, hasOwnId } from '../executors/executor';
import type { NodeName, NodeRef } from './node-ref';

export interface Registration {
  readonly factory: () => Executor;
  readonly names: readonly NodeName[];
}

export interface Member {
  readonly id: string;
  readonly executor: Executor;
}

/** Turns names and instances into nodes, for one build. Making it runs the factories. */
export class NodeRegistry {
  private readonly known = new Map<NodeRef, Member>();
  /** The nodes of the graph, in the order in which they were first resolved. */
  readonly members = new Set<Member>();

  constructor(registrations: readonly Registration[]) {
    for (const registration of registrations) this.instantiate(registration);
  }

  resolve(ref: NodeRef): string {
    let member = this.known.get(ref);
    if (!member) {
      if (!(ref instanceof Executor)) throw this.unknown(ref);
      this.known.set(ref, (member = { id: ref.id, executor: ref }));
    }
    this.members.add(member);
    return member.id;
  }

  /** The id that `ref` stands for, without adding a node. Text may also be an id itself. */
  idOf(ref: NodeRef): string {
    return this.known.get(ref)?.id ?? (ref instanceof Executor ? ref.id : textOf(ref));
  }

  private instantiate({ factory, names }: Registration): void {
    const executors = names.map((name) => create(factory, name));
    const uses = new Map<string, number>();
    for (const { id } of executors) uses.set(id, (uses.get(id) ?? 0) + 1);
    names.forEach((name, index) => {
      if (this.known.has(name)) {
        const message = `The name ${quote(textOf(name))} is registered twice. Use each name once.`;
        throw new WorkflowValidationError('EXECUTOR_DUPLICATION', message);
      }
      const executor = executors[index]!;
      const keepsId = hasOwnId(executor) && uses.get(executor.id) === 1;
      this.known.set(name, { id: keepsId ? executor.id : textOf(name), executor });
    });
  }

  private unknown(ref: unknown): WorkflowValidationError {
    if (typeof ref !== 'string' && typeof ref !== 'function') {
      const message = `A node must be an Executor or a registered name, but one is ${kindOf(ref)}.`;
      return new WorkflowValidationError('UNKNOWN_EXECUTOR', message);
    }
    const names = [...this.known.keys()].flatMap((key) =>
      key instanceof Executor ? [] : textOf(key),
    );
    return new WorkflowValidationError(
      'UNKNOWN_EXECUTOR',
      `No executor is registered as ${quote(textOf(ref as NodeName))}. Pass an instance, or call ` +
        `registerExecutor(factory, name).${names.length > 0 ? ` Registered: ${quoteAll(names)}.` : ''}`,
    );
  }
}

function create(factory: () => Executor, name: NodeName): Executor {
  const refusal = (problem: string, cause?: unknown) =>
    new WorkflowValidationError(
      'INVALID_EXECUTOR',
      `The factory of ${quote(textOf(name))} ${problem}`,
      { cause },
    );
  let made: unknown;
  try {
    made = factory();
  } catch (cause) {
    throw refusal(`failed: ${reasonOf(cause)}`, cause);
  }
  if (made instanceof Executor) return made;
  throw refusal(`must return an Executor, but it returned ${kindOf(made)}.`);
}

function textOf(name: NodeName): string {
  return typeof name === 'function' ? name.name : String(name);
}

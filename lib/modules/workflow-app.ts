import { reasonOf } from '../errors/phrases';
import { SuperstepError } from '../errors/superstep-error';
import { WorkflowValidationError } from '../errors/validation-errors';
import type { Class } from '../messages/type-token';
import type { Workflow } from '../workflow/workflow';
import type { Definition, WorkflowOf } from './definition';
import { isToken, nameOf, type InjectionToken } from './injection';
import { wrongEntry } from './module-errors';
import type { Binding, ModuleGraph } from './module-graph';
import { chainOf, type PlannedBinding } from './start-order';
import type { WorkflowSet } from './workflow-set';

/** Nest's names, so that one class serves both. */
interface Lifecycle {
  onModuleInit?(): unknown;
  onModuleDestroy?(): unknown;
}

/** A started application. */
export class WorkflowApp {
  readonly #graph: ModuleGraph;
  readonly #set: WorkflowSet;
  readonly #values = new Map<Binding, unknown>();
  /** Each object once, after those that it depends on. */
  readonly #made = new Map<Lifecycle, PlannedBinding>();
  #closed: Promise<void> | undefined;

  /** @internal */
  constructor(graph: ModuleGraph, set: WorkflowSet) {
    this.#graph = graph;
    this.#set = set;
  }

  get workflows(): Workflow[] {
    return this.#set.workflows;
  }

  /** What the root module would be injected, or else the one provider of `token` in any module. */
  get<D extends Definition>(definition: Class<D>): WorkflowOf<D>;
  get<Value = unknown>(token: InjectionToken<Value>): Value;
  get(token: InjectionToken): unknown {
    if (!isToken(token)) throw wrongEntry('The argument of get', 'a token', token);
    const all = this.#graph.everywhere(token);
    const binding = all.length === 1 ? all[0] : this.#graph.find(this.#graph.root, token);
    if (binding) return this.#values.get(binding);
    const owners = all.map(({ module }) => nameOf(module.type)).join(' and ');
    throw new WorkflowValidationError(
      'MISSING_DEPENDENCY',
      owners
        ? `${owners} each provide ${nameOf(token)}. Export the one that you mean to the root module.`
        : `No module provides ${nameOf(token)}. List it in a module's providers or workflows.`,
    );
  }

  /** Drains the runs, and then calls each `onModuleDestroy`, dependents first. */
  close(): Promise<void> {
    return (this.#closed ??= this.#close());
  }

  /** @internal */
  async start(order: readonly PlannedBinding[]): Promise<void> {
    let current: PlannedBinding | undefined;
    try {
      for (current of order) await this.#make(current);
      for (const [value, planned] of this.#made) {
        current = planned;
        await value.onModuleInit?.();
      }
    } catch (cause) {
      // The first failure is the one to report.
      await this.close().catch(() => {});
      if (cause instanceof WorkflowValidationError) throw cause;
      const message = `${chainOf(current!)} failed to start: ${reasonOf(cause)}`;
      throw new SuperstepError('LIFECYCLE_FAILED', message, { cause });
    }
    await this.#set.start();
  }

  async #make(planned: PlannedBinding): Promise<void> {
    const values = planned.dependencies.map((dependency) => {
      const value = this.#values.get(dependency);
      if (value !== undefined) return value;
      throw new WorkflowValidationError(
        'MISSING_DEPENDENCY',
        `${chainOf(planned)} → ${nameOf(dependency.recipe.token)}: its provider gave undefined. ` +
          'Give a value, or null for none.',
      );
    });
    const [value] = await planned.binding.recipe.make(values);
    this.#values.set(planned.binding, value);
    if (typeof value === 'object' && value !== null && !this.#made.has(value)) {
      this.#made.set(value, planned);
    }
  }

  async #close(): Promise<void> {
    await this.#set.stop();
    let failure: SuperstepError | undefined;
    for (const [value, planned] of [...this.#made].reverse()) {
      try {
        await value.onModuleDestroy?.();
      } catch (cause) {
        const message = `${chainOf(planned)} failed to stop: ${reasonOf(cause)}`;
        failure ??= new SuperstepError('LIFECYCLE_FAILED', message, { cause });
      }
    }
    await this.#set.close();
    if (failure) throw failure;
  }
}

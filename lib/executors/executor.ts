import { recogniseCopies, sharedByCopies } from '../errors/copies';
import type { NodeOptions } from './node-options';

const unnamed = sharedByCopies('unnamed executors', () => new WeakSet<Executor>());

/**
 * A node of a workflow. One instance serves every run at once, so it keeps no run's data in its
 * fields: that belongs in `ctx.state` and `ctx.local`.
 */
export class Executor {
  /** The id given, or else the class name. `ctx.executorId` is the node's id in its graph. */
  readonly id: string;

  constructor(
    id?: string,
    readonly nodeOptions: NodeOptions = {},
  ) {
    this.id = id ?? this.constructor.name;
    if (id === undefined) unnamed.add(this);
  }
}

recogniseCopies(Executor, 'Executor');

/** Whether an id was chosen, in the constructor or as a field of a subclass. */
export function hasOwnId(executor: Executor): boolean {
  return !unnamed.has(executor) || executor.id !== executor.constructor.name;
}

/** Handlers are looked up at each call, so that a test can spy on a method after the build. */
export function methodsOf(executor: Executor) {
  return executor as unknown as Record<string | symbol, (...args: unknown[]) => unknown>;
}

/** The source of a run's input and of answers, as `ctx.sourceExecutorIds` shows it. */
export function INTERNAL_SOURCE_ID(executorId: string): string {
  return `internal:${executorId}`;
}

import { recogniseCopies } from '../errors/copies';
import { Executor } from '../executors/executor';
import type { NodeOptions } from '../executors/node-options';
import type { Plan } from './plan';

/** A workflow as a node of another. It has no handlers: the scheduler runs its plan. */
export class ChildExecutor extends Executor {
  constructor(
    id: string,
    nodeOptions: NodeOptions | undefined,
    readonly plan: Plan,
  ) {
    super(id, nodeOptions);
  }
}

recogniseCopies(ChildExecutor, 'ChildExecutor');

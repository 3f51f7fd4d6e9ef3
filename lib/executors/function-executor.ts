import type { TypeOf, TypeToken } from '../messages/type-token';
import type { HandlerOptions } from './declarations';
import { Executor } from './executor';
import type { NodeOptions } from './node-options';
import type { IsOpen } from './signature-check';
import type { WorkflowContext } from './workflow-context';

export interface FunctionExecutorOptions<Input, Sends, Yields> extends NodeOptions {
  readonly input: Input;
  readonly sends?: Sends;
  readonly yields?: Yields;
  /** Also turn and check messages from other executors, as input from outside always is. */
  readonly validate?: boolean;
}

export class FunctionExecutor<Send = unknown> extends Executor {
  /** Exists only for the compiler, which types the conditions on outgoing edges from it. */
  declare readonly '~sends': Send;

  /** @internal */
  constructor(
    id: string,
    nodeOptions: NodeOptions,
    /** @internal */ readonly handlerOptions: HandlerOptions,
    /** @internal */ readonly handle: unknown,
  ) {
    super(id, nodeOptions);
  }
}

/** An executor with one handler, made from a function. */
export function executor<
  const Input extends TypeToken,
  const Sends extends TypeToken = ObjectConstructor,
  const Yields extends TypeToken = ObjectConstructor,
  Narrowed = TypeOf<Input>,
>(
  id: string,
  options: FunctionExecutorOptions<Input, Sends, Yields>,
  handle: (
    message: IsOpen<TypeOf<Input>> extends true ? Narrowed : TypeOf<Input>,
    ctx: WorkflowContext<TypeOf<Sends, 'input'>, TypeOf<Yields, 'input'>>,
  ) => unknown,
): FunctionExecutor<TypeOf<Sends, 'input'>> {
  const { input, sends, yields, validate, ...nodeOptions } = options;
  return new FunctionExecutor(id, nodeOptions, { input, sends, yields, validate }, handle);
}

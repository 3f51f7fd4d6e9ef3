import { recogniseCopies } from '../errors/copies';
import type { UnknownFields } from '../messages/message-decorator';
import type { TypeOf, TypeToken } from '../messages/type-token';
import type { HandlerOptions } from './declarations';
import { Executor } from './executor';
import type { NodeOptions } from './node-options';
import type { IsOpen } from './signature-check';
import type { WorkflowContext } from './workflow-context';

export interface FunctionExecutorOptions<
  Input,
  Sends,
  Yields,
  Validate = boolean,
> extends NodeOptions {
  readonly input: Input;
  readonly sends?: Sends;
  readonly yields?: Yields;
  /** Also turn and check messages from other executors, as input from outside always is. */
  readonly validate?: Validate;
  /** With `strip`, data from outside loses the fields that its class has no rule for. By default it is refused. */
  readonly unknownFields?: UnknownFields;
}

/** A type as JSON gives it: with text for dates, and no methods. */
export type AsJson<T> = T extends Date
  ? string
  : T extends readonly (infer Item)[]
    ? AsJson<Item>[]
    : T extends object
      ? {
          [Key in keyof T as T[Key] extends (...args: never[]) => unknown ? never : Key]: AsJson<
            T[Key]
          >;
        }
      : T;

/** A node's tokens, for the compiler. They are methods, so that a narrower or a wider type fits too. */
export interface NodeTypes<Take, Yield> {
  input(input: Take): void;
  input(input: AsJson<Take>): void;
  output(output: Yield): void;
}

export class FunctionExecutor<Send = unknown, Take = unknown, Yield = unknown> extends Executor {
  /** These exist only for the compiler, which checks the node's edges and conditions by them. */
  declare readonly '~sends': Send;
  declare readonly '~types': NodeTypes<Take, Yield>;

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

recogniseCopies(FunctionExecutor, 'FunctionExecutor');

/** An executor with one handler, made from a function. */
export function executor<
  const Input extends TypeToken,
  const Sends extends TypeToken = ObjectConstructor,
  const Yields extends TypeToken = ObjectConstructor,
  Narrowed = TypeOf<Input>,
  const Validate extends boolean = false,
>(
  id: string,
  options: FunctionExecutorOptions<Input, Sends, Yields, Validate>,
  handle: (
    message: IsOpen<TypeOf<Input>> extends true ? Narrowed : TypeOf<Input>,
    ctx: WorkflowContext<TypeOf<Sends, 'input'>, TypeOf<Yields, 'input'>>,
  ) => unknown,
): FunctionExecutor<
  TypeOf<Sends, 'input'>,
  true extends Validate ? unknown : TypeOf<Input, 'input'>,
  TypeOf<Yields, 'input'>
> {
  const { input, sends, yields, validate, unknownFields, ...nodeOptions } = options;
  const handlerOptions = { input, sends, yields, validate, unknownFields };
  return new FunctionExecutor(id, nodeOptions, handlerOptions, handle);
}

import { recogniseCopies } from '../errors/copies';
import type { AgentResponse } from '../messages/chat/agent-response';
import type { UnknownFields } from '../messages/message-decorator';
import type { TypeOf, TypeToken } from '../messages/type-token';
import type { HandlerOptions } from './declarations';
import { Executor } from './executor';
import type { FunctionHandler } from './function-handlers';
import type { NodeOptions } from './node-options';
import type { IsOpen } from './signature-check';
import type { WorkflowContext } from './workflow-context';

export interface FunctionExecutorOptions<
  Input,
  Sends,
  Yields,
  Validate = boolean,
  Handlers = readonly FunctionHandler[],
> extends NodeOptions {
  readonly input: Input;
  readonly sends?: Sends;
  readonly yields?: Yields;
  /** Also turn and check messages from other executors, as input from outside always is. */
  readonly validate?: Validate;
  /** With `strip`, data from outside loses the fields that its class has no rule for. By default it is refused. */
  readonly unknownFields?: UnknownFields;
  /** Further handlers, made with `onMessage`, `onResponse`, `onTimeout` and `onUndo`. */
  readonly handlers?: Handlers;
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
    /** @internal */ readonly further?: readonly FunctionHandler[],
  ) {
    super(id, nodeOptions);
    if (Array.isArray(further))
      further.forEach((one: FunctionHandler | undefined, at) =>
        Reflect.set(this, furtherMethod(at), one?.handle),
      );
  }
}

recogniseCopies(FunctionExecutor, 'FunctionExecutor');

/** Handlers are called by their method's name. */
export function furtherMethod(position: number): string {
  return `handlers[${position}]`;
}

/** A token cannot say what an agent's `value` is, so the handler's parameter may. */
type Said<Parameter> = Parameter extends AgentResponse ? Parameter : AgentResponse;

/** An executor made from a function. */
export function executor<
  const Input extends TypeToken,
  const Sends extends TypeToken = ObjectConstructor,
  const Yields extends TypeToken = ObjectConstructor,
  Narrowed = TypeOf<Input>,
  const Validate extends boolean = false,
  Handlers extends readonly FunctionHandler[] = [],
>(
  id: string,
  options: FunctionExecutorOptions<Input, Sends, Yields, Validate, Handlers>,
  handle: (
    message: IsOpen<TypeOf<Input>> extends true
      ? Narrowed
      : Input extends typeof AgentResponse
        ? Said<Narrowed>
        : TypeOf<Input>,
    ctx: WorkflowContext<TypeOf<Sends, 'input'>, TypeOf<Yields, 'input'>>,
  ) => unknown,
): FunctionExecutor<
  TypeOf<Sends, 'input'> | Handlers[number]['~types']['sends'],
  | (true extends Validate
      ? unknown
      : Input extends typeof AgentResponse
        ? Said<Narrowed>
        : TypeOf<Input, 'input'>)
  | Handlers[number]['~types']['takes'],
  TypeOf<Yields, 'input'> | Handlers[number]['~types']['yields']
> {
  const { input, sends, yields, validate, unknownFields, handlers, ...nodeOptions } = options;
  const handlerOptions = { input, sends, yields, validate, unknownFields };
  return new FunctionExecutor(id, nodeOptions, handlerOptions, handle, handlers);
}

import type { AgentResponse } from '../messages/chat/agent-response';
import type { TypeOf } from '../messages/type-token';
import type { UndoneStep, WorkflowContext } from './workflow-context';

/*
 * Compile-time checks of a method against its tokens. They compare parameter types directly,
 * because assignability of whole methods lets wrong ones through without `strictFunctionTypes`.
 * Each gives `unknown` when it passes, and otherwise a type whose key is the complaint.
 */

export type Complaint<Text extends string, Expected> = { [Key in Text]: Expected };

type Declared<Options, Key extends string, Side extends 'input' | 'output'> =
  Options extends Record<Key, infer Token> ? TypeOf<Token, Side> : unknown;

/** Whether a token leaves the type open, as `Object` and `[Object]` do. */
export type IsOpen<T> = unknown extends T
  ? true
  : [T] extends [(infer Element)[]]
    ? IsOpen<Element>
    : false;

/** A token cannot say what an agent's `value` is, so a parameter may. */
type SaysValue<Given, Parameter> = [AgentResponse, Parameter] extends [Given, AgentResponse]
  ? true
  : false;

type Receives<Given, Parameter, Name extends string> = [Given] extends [Parameter]
  ? unknown
  : SaysValue<Given, Parameter> extends true
    ? unknown
    : [IsOpen<Given>, Readonly<Parameter>] extends [true, Readonly<Given> | Given]
      ? unknown
      : unknown extends Given
        ? unknown
        : Complaint<`The parameter must accept the type that "${Name}" declares`, Given>;

type Produces<Allowed, Produced, Name extends string> = [Produced] extends [Allowed]
  ? unknown
  : Complaint<`WorkflowContext<Send, Yield> must keep to what "${Name}" declares`, Allowed>;

type ContextFits<Options, Context> =
  Context extends WorkflowContext<infer Send, infer Yield>
    ? Produces<Declared<Options, 'sends', 'input'>, Send, 'sends'> &
        Produces<Declared<Options, 'yields', 'input'>, Yield, 'yields'>
    : unknown extends Context
      ? unknown
      : Complaint<'The last parameter must be a WorkflowContext', WorkflowContext>;

export type HandlerFits<Options, Method> = Method extends (
  message: infer Message,
  ctx: infer Context,
) => unknown
  ? Receives<Declared<Options, 'input', 'output'>, Message, 'input'> & ContextFits<Options, Context>
  : Complaint<'A handler takes (message, ctx)', never>;

export type ResponseHandlerFits<Options, Method> = Method extends (
  request: infer Request,
  response: infer Response,
  ctx: infer Context,
) => unknown
  ? Receives<Declared<Options, 'request', 'output'>, Request, 'request'> &
      Receives<Declared<Options, 'response', 'output'>, Response, 'response'> &
      ContextFits<Options, Context>
  : Complaint<'A response handler takes (request, response, ctx)', never>;

export type TimeoutHandlerFits<Options, Method> = Method extends (
  request: infer Request,
  ctx: infer Context,
) => unknown
  ? Receives<Declared<Options, 'request', 'output'>, Request, 'request'> &
      ContextFits<Options, Context>
  : Complaint<'A timeout handler takes (request, ctx)', never>;

export type UndoHandlerFits<Options, Method> = Method extends (
  message: infer Message,
  step: UndoneStep<never>,
  ctx: infer Context,
) => unknown
  ? Receives<Declared<Options, 'input', 'output'>, Message, 'input'> & ContextFits<Options, Context>
  : Complaint<'An undo handler takes (message, step, ctx)', never>;

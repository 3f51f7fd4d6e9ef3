import type { AgentInput } from '../agents/agent-input';
import type { Executor } from '../executors/executor';
import type { NodeTypes } from '../executors/function-executor';
import type { WorkflowContext } from '../executors/workflow-context';
import type { AgentResponse } from '../messages/chat/agent-response';
import type { Class, TypeOf } from '../messages/type-token';
import type { Participant } from './node-ref';

/* What the compiler can see of a node. Whatever it cannot see is `unknown`, and passes every check. */

export type TakenBy<Node> = Facts<Node>['takes'];
export type SentBy<Node> = Facts<Node>['sends'];

/** A node that declares what it sends, and not what it yields, is taken to yield nothing. */
export type YieldedBy<Node> = Node extends unknown
  ? [unknown, unknown] extends [Facts<Node>['yields'], SentBy<Node>]
    ? unknown
    : unknown extends Facts<Node>['yields']
      ? never
      : Facts<Node>['yields']
  : never;

interface NodeFacts<Take, Send, Yield> {
  takes: Take;
  sends: Send;
  yields: Yield;
}

type Unseen = NodeFacts<unknown, unknown, unknown>;

type Facts<Node> = Node extends {
  readonly '~sends': infer Send;
  readonly '~types': NodeTypes<infer Take, infer Yield>;
}
  ? NodeFacts<Take, Send, Yield>
  : FactsOfInstance<Node extends Class<infer Instance> ? Instance : Node>;

type FactsOfInstance<Node> = Node extends Participant
  ? NodeFacts<AgentInput, AgentResponse<ValueOf<Node>>, AgentResponse<ValueOf<Node>>>
  : Node extends Executor
    ? FactsOfMethods<Node, ParametersOf<Node>>
    : Unseen;

/** The `value` of an agent's response. */
export type ValueOf<Agent> = Agent extends { readonly output?: infer Token }
  ? [NonNullable<Token>] extends [never]
    ? unknown
    : TypeOf<NonNullable<Token>>
  : unknown;

/** Decorators leave no trace in a type, so every public method but a lifecycle hook counts as a handler. */
type ParametersOf<Node> = {
  [Key in keyof Node]-?: Key extends `${'on' | 'before'}${'Module' | 'Application'}${string}`
    ? never
    : Node[Key] extends (...parameters: infer Parameters) => unknown
      ? Parameters
      : never;
}[keyof Node];

type ContextIn<Parameters> = Parameters extends unknown[]
  ? Extract<Parameters[number], WorkflowContext<never, never>>
  : never;

/** Where no public method has a `ctx`, the handlers may be private, and so out of sight. */
type FactsOfMethods<Node, Parameters> = [ContextIn<Parameters>] extends [never]
  ? NodeFacts<
      Pick<Node, keyof Node> extends Node ? OrUnknown<MessageIn<Parameters>> : unknown,
      unknown,
      unknown
    >
  : NodeFacts<
      OrUnknown<MessageIn<Parameters>>,
      OrUnknown<Produced<ContextIn<Parameters>>['sends']>,
      Produced<ContextIn<Parameters>>['yields']
    >;

/** A method with a `ctx` in third place takes answers, which come along no edge. */
type MessageIn<Parameters> = Parameters extends [unknown, unknown, WorkflowContext<never, never>]
  ? never
  : Parameters extends [infer Message, ...unknown[]]
    ? Message
    : unknown;

type Produced<Context> =
  Context extends WorkflowContext<infer Send, infer Yield> ? NodeFacts<never, Send, Yield> : never;

type OrUnknown<T> = [T] extends [never] ? unknown : T;

import type { ChatAgent } from '../agents/chat-agent';
import type { Executor } from '../executors/executor';
import type { AgentResponse } from '../messages/chat/agent-response';
import type { Class, TypeOf } from '../messages/type-token';
import type { WorkflowAgent } from './workflow-agent';

/** What a factory is registered under: text, or a class. */
export type NodeName = string | Class;

/** Whatever can take an agent's place. */
export type Participant = ChatAgent | WorkflowAgent;

/** How the builder is told of a node: the executor or agent itself, or a registered name. */
export type NodeRef = Executor | Participant | NodeName;

/** What a node sends, where its type shows that. It types the conditions on the node's edges. */
export type SentBy<Node> = Node extends { readonly '~sends': infer Sent }
  ? Sent
  : Node extends Participant
    ? AgentResponse<ValueOf<Node>>
    : unknown;

type ValueOf<Agent> = Agent extends { readonly output?: infer Token }
  ? [NonNullable<Token>] extends [never]
    ? unknown
    : TypeOf<NonNullable<Token>>
  : unknown;

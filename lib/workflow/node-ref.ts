import type { ChatAgent } from '../agents/chat-agent';
import type { Executor } from '../executors/executor';
import type { Class } from '../messages/type-token';
import type { WorkflowAgent } from './workflow-agent';

/** Whatever can take an agent's place. */
export type Participant = ChatAgent | WorkflowAgent;

/** What a factory is registered under: text, or the class of an executor or an agent. */
export type NodeName = string | Class<Executor | Participant>;

/** How the builder is told of a node: the executor or agent itself, or a registered name. */
export type NodeRef = Executor | Participant | NodeName;

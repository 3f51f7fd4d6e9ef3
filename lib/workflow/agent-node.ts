import { AgentExecutor } from '../agents/agent-executor';
import type { AgentOptions } from '../agents/agent-options';
import { isChatAgent } from '../agents/chat-agent';
import type { Executor } from '../executors/executor';
import type { Participant } from './node-ref';
import { WorkflowAgent } from './workflow-agent';

export function isParticipant(value: unknown): value is Participant {
  return value instanceof WorkflowAgent || isChatAgent(value);
}

export function agentNode(agent: Participant, options: AgentOptions = {}): Executor {
  return agent instanceof WorkflowAgent
    ? agent.toExecutor(options)
    : new AgentExecutor(agent, options);
}

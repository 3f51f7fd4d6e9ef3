import type { AgentInput } from '../agents/agent-input';
import { checkFunction, checkKeys } from '../errors/options';
import type { AgentResponse } from '../messages/chat/agent-response';
import type { CallOptions } from '../runtime/calls/caller';
import { ofType } from '../runtime/events/events';
import type { PendingRequest } from '../runtime/views';
import type { Participant } from './node-ref';
import { runToEnd } from './run-to-end';
import { WorkflowBuilder } from './workflow-builder';

export interface AgentRunOptions extends Pick<CallOptions, 'signal' | 'runtime' | 'metadata'> {
  /** Gives the answer to a request, such as `{ approved: true }` for a tool call. */
  readonly onRequest?: (request: PendingRequest) => unknown;
  /** Streams the reply: gets each piece of text as it arrives. */
  readonly onText?: (text: string) => void;
}

const KEYS = ['onRequest', 'onText', 'signal', 'runtime', 'metadata'];

/** Runs an agent as a workflow of one node, without storage, and gives its response. */
export async function runAlone(
  agent: Participant,
  input: AgentInput,
  options: AgentRunOptions = {},
): Promise<AgentResponse> {
  checkKeys('An agent that runs alone', options, KEYS);
  const { onText, ...call } = options;
  checkFunction('onText', onText);
  const workflow = new WorkflowBuilder<AgentInput, AgentResponse>({
    startExecutor: agent,
    maxIterations: Infinity,
  }).build();
  if (onText)
    workflow.events$.pipe(ofType('agent_update')).subscribe(({ data }) => onText(data.text));
  const streaming = onText !== undefined;
  return runToEnd(workflow, input, { ...call, streaming }, 'run the agent in a workflow');
}

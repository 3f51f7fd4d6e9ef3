import type { AgentInput } from '../agents/agent-input';
import { checkKeys, invalidOption } from '../errors/options';
import { quote } from '../errors/phrases';
import { SuperstepError } from '../errors/superstep-error';
import type { AgentResponse } from '../messages/chat/agent-response';
import type { CallOptions } from '../runtime/caller';
import type { PendingRequest } from '../runtime/views';
import type { Participant } from './node-ref';
import { WorkflowBuilder } from './workflow-builder';

export interface AloneOptions extends Pick<CallOptions, 'signal' | 'runtime'> {
  /** Gives the answer to a request, such as `{ approved: true }` for a tool call. */
  readonly onRequest?: (request: PendingRequest) => unknown;
}

/** Runs an agent as a workflow of one node, without storage, and gives its response. */
export async function runAlone(
  agent: Participant,
  input: AgentInput,
  given: AloneOptions = {},
): Promise<AgentResponse> {
  checkKeys('An agent that runs alone', given, ['onRequest', 'signal', 'runtime']);
  const { onRequest, ...options } = given;
  if (onRequest !== undefined && typeof onRequest !== 'function') {
    throw invalidOption('onRequest', 'a function', onRequest);
  }
  const workflow = new WorkflowBuilder<AgentInput, AgentResponse>({
    startExecutor: agent,
    maxIterations: Infinity,
  }).build();
  let result = await workflow.run(input, options);
  for (let request; (request = result.getPendingRequests()[0]);) {
    if (!onRequest) {
      throw new SuperstepError(
        'INVALID_OPTION',
        `Agent ${quote(agent.name)} needs an answer, such as an approval, and nobody can give it. ` +
          'Pass onRequest, or run the agent in a workflow.',
      );
    }
    const responses = { [request.requestId]: await onRequest(request) };
    result = await workflow.resume({ runId: result.runId, responses }, options);
  }
  return result.getOutputs().at(-1)!;
}

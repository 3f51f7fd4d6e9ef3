import { checkFunction } from '../errors/options';
import { quote } from '../errors/phrases';
import { SuperstepError } from '../errors/superstep-error';
import type { CallOptions } from '../runtime/calls/caller';
import type { AgentRunOptions } from './run-alone';
import type { Workflow } from './workflow';

/** Runs agents, answers their requests one by one, and gives the last output. */
export async function runToEnd<Input, Output>(
  workflow: Workflow<Input, Output>,
  input: Input,
  { onRequest, metadata, ...options }: CallOptions & Pick<AgentRunOptions, 'onRequest'>,
  otherwise: string,
): Promise<Output> {
  checkFunction('onRequest', onRequest);
  let result = await workflow.run(input, { ...options, metadata });
  for (let request; (request = result.getPendingRequests()[0]);) {
    if (!onRequest) {
      throw new SuperstepError(
        'INVALID_OPTION',
        `Agent ${quote(request.path?.[0] ?? request.executorId)} needs an answer, such as an ` +
          `approval, and nobody can give it. Pass onRequest, or ${otherwise}.`,
      );
    }
    const responses = { [request.requestId]: await onRequest(request) };
    result = await workflow.resume({ runId: result.runId, responses }, options);
  }
  return result.getOutputs().at(-1)!;
}

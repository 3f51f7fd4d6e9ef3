import type { ModelReply } from '../../index';
import type { Step } from './generate';
import { toProviderData } from './provider-data';

export function toReply(step: Step, provider: string): ModelReply {
  const { text, finishReason, usage, response } = step;
  const { inputTokens, outputTokens, totalTokens } = usage;
  return {
    text,
    // Calls that the SDK found invalid are among these. The node tells the model what is wrong.
    toolCalls: step.toolCalls
      .filter(({ providerExecuted }) => !providerExecuted)
      .map((call) => ({ id: call.toolCallId, name: call.toolName, input: call.input as unknown })),
    finishReason: finishReason === 'tool-calls' || finishReason === 'other' ? 'stop' : finishReason,
    usage: { inputTokens, outputTokens, totalTokens },
    model: response.modelId,
    providerData: toProviderData(step, provider),
  };
}

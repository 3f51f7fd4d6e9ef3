import type { FinishReason, ModelReply } from '../../index';
import type { Step } from './generate';
import { toProviderData } from './provider-data';

export function toReply(step: Step, provider: string): ModelReply {
  const { text, usage, response } = step;
  const { inputTokens, outputTokens, totalTokens } = usage;
  return {
    text,
    // Calls that the SDK found invalid are among these. The node tells the model what is wrong.
    toolCalls: step.toolCalls
      .filter(({ providerExecuted }) => !providerExecuted)
      .map((call) => ({ id: call.toolCallId, name: call.toolName, input: call.input as unknown })),
    finishReason: finishReasonOf(step),
    usage: { inputTokens, outputTokens, totalTokens },
    model: response.modelId,
    providerData: toProviderData(step, provider),
  };
}

/** Servers have many words for a proper end, such as `eos`, so only the telling ones count as faults. */
function finishReasonOf({ finishReason, rawFinishReason = '', toolCalls }: Step): FinishReason {
  // Some providers drop a call that they cannot read. What is left is not the whole reply.
  if (finishReason === 'tool-calls' && toolCalls.length === 0) return 'error';
  if (finishReason === 'stop' || finishReason === 'tool-calls') return 'stop';
  if (finishReason === 'length' || finishReason === 'content-filter') return finishReason;
  if (finishReason !== 'other') return 'error';
  if (/length|max|limit/i.test(rawFinishReason)) return 'length';
  if (/filter|safety|block|sensitive/i.test(rawFinishReason)) return 'content-filter';
  return /error|abort|cancel|incomplete|insufficient|pause|time/i.test(rawFinishReason)
    ? 'error'
    : 'stop';
}

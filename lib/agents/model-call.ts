import { kindOf, quote, reasonOf } from '../errors/phrases';
import { SuperstepError } from '../errors/superstep-error';
import type { StepContext } from '../executors/workflow-context';
import { totalUsage, type ModelCallRecord, type Usage } from '../messages/chat/calls';
import { ChatMessage, type ToolCall } from '../messages/chat/chat-message';
import type { MaybeAsync } from '../messages/maybe-async';
import type { NodeContext } from '../runtime/deliveries/node-context';
import type { AgentSetup } from './agent-options';
import type { ChatAgent, ModelReply, ModelRequest } from './chat-agent';
import { messageIdOf } from './message-ids';

type Speaker = Pick<AgentSetup, 'agent' | 'tools' | 'output'>;

interface Asking {
  nextStep(): string;
  /** Not called for a reply that is saved. */
  messages(): MaybeAsync<readonly ChatMessage[]>;
  count?(usage: Usage): void;
  /** Hears a whole reply just before it is saved. */
  onReply?(message: ChatMessage): void;
}

/** A reply that was cut off fails one attempt. The next finds it spent, and asks the model again. */
export async function wholeReply(speaker: Speaker, node: NodeContext, asking: Asking) {
  for (;;) {
    const step = asking.nextStep();
    const saved = node.savedStep(step);
    const call = await callModel(speaker, node, step, saved ? [] : await asking.messages(), asking);
    asking.count?.(call.usage);
    if (call.finishReason === 'stop') return { message: call.message, isSpent: saved === 'spent' };
    if (saved !== 'spent') throw cutOff(speaker.agent, call);
  }
}

/** Calls the model as the step `name`. A broken stream is never saved. */
function callModel(
  { agent, tools, output }: Speaker,
  node: NodeContext,
  name: string,
  messages: readonly ChatMessage[],
  asking: Asking,
): Promise<ModelCallRecord> {
  const { name: authorName, modelInfo } = agent;
  const subject = { kind: 'model', agentName: authorName, modelInfo, messages } as const;
  const fn = async ({ idempotencyKey, signal }: StepContext) => {
    const { isStreaming, runtime } = node.ctx;
    const id = messageIdOf(node, name);
    let hasStreamed = false;
    const update = (text: string) => {
      if (text === '') return;
      hasStreamed = true;
      node.announce({ text, authorName, messageId: id });
    };
    const onText = isStreaming ? update : undefined;
    const request = { messages, tools, output: output?.token, runtime, onText };
    const record = await ask(agent, { ...request, idempotencyKey, signal }, id);
    if (!hasStreamed) onText?.(record.message.content);
    return record;
  };
  return node.step(name, {
    subject,
    fn,
    onResult: ({ finishReason, message }) => finishReason === 'stop' && asking.onReply?.(message),
  });
}

async function ask(agent: ChatAgent, request: ModelRequest, id: string): Promise<ModelCallRecord> {
  let reply: ModelReply | undefined;
  try {
    reply = await agent.reply(request);
    if (typeof reply !== 'object' || reply === null) {
      throw new TypeError(`reply() must give { text, toolCalls? }, not ${kindOf(reply)}`);
    }
    if ('content' in reply && !('text' in reply))
      throw new TypeError('reply() must give text, not content');
    const { text: content = '', finishReason = 'stop', providerData } = reply;
    const fields = { id, content, toolCalls: toolCallsOf(reply, id), providerData };
    const message = new ChatMessage({ role: 'assistant', authorName: agent.name, ...fields });
    const model = reply.model ?? agent.modelInfo?.id;
    const usage = totalUsage([reply.usage ?? {}]);
    return { message, finishReason, usage, ...(model !== undefined && { model }) };
  } catch (cause) {
    if (cause instanceof SuperstepError && reply === undefined) throw cause;
    const message = `the model of agent ${quote(agent.name)} failed: ${reasonOf(cause)}`;
    throw new SuperstepError('MODEL_FAILED', message, { cause });
  }
}

/** Some servers leave a call's id out, or repeat one. */
function toolCallsOf({ toolCalls }: ModelReply, messageId: string): ToolCall[] | undefined {
  if (!toolCalls?.length) return undefined;
  const used = new Set<string>();
  return toolCalls.map(({ id, name, input = {} }, position) => {
    if (!id || used.has(id)) id = `call_${messageId}_${position}`;
    used.add(id);
    return { id, name, input };
  });
}

const CUT_OFF = {
  length: "at the token limit. Raise the model's limit, or ask for less",
  'content-filter': "by the provider's content filter",
  error: 'by an error at the provider',
};

export function cutOff(
  agent: ChatAgent,
  { finishReason }: Pick<ModelCallRecord, 'finishReason'>,
): SuperstepError {
  const how = CUT_OFF[finishReason as keyof typeof CUT_OFF] ?? `(${finishReason})`;
  const message = `the reply of agent ${quote(agent.name)} was cut off ${how}.`;
  return new SuperstepError('REPLY_CUT_OFF', message);
}

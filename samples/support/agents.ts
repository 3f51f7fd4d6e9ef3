import { anthropic } from '@ai-sdk/anthropic';
import { createAzure } from '@ai-sdk/azure';
import { openai } from '@ai-sdk/openai';
import type { ChatAgent, ModelCallContext, TypeToken } from 'superstep';
import { Agent, toAgentTools, type Tools } from 'superstep/ai';
import { ScriptedAgent, type ScriptedAgentOptions } from 'superstep/testing';

export interface SampleAgentOptions<Output extends TypeToken> {
  readonly name: string;
  readonly description?: string;
  readonly instructions: string;
  readonly tools?: Tools;
  readonly output?: Output;
  readonly prepareCall?: (call: ModelCallContext) => { readonly instructions: string };
  /** What the agent says when there is no provider to ask. */
  readonly replies: ScriptedAgentOptions['replies'];
}

const model = modelFromEnvironment();
let hasAnnounced = false;

/** In your own code this is `new Agent({ name, instructions, model })`. */
export function sampleAgent<const Output extends TypeToken = TypeToken>({
  instructions,
  replies,
  ...shared
}: SampleAgentOptions<Output>): ChatAgent<Output> {
  announce();
  if (model) return new Agent({ ...shared, instructions, model });
  const tools = toAgentTools(shared.tools ?? {});
  return new ScriptedAgent({ ...shared, instructions, tools, replies });
}

function modelFromEnvironment() {
  const { env } = process;
  if (env.OPENAI_API_KEY) return openai(env.OPENAI_MODEL || 'gpt-5-mini');
  if (env.ANTHROPIC_API_KEY) return anthropic(env.ANTHROPIC_MODEL || 'claude-haiku-4-5');
  if (
    env.AZURE_API_KEY &&
    env.AZURE_DEPLOYMENT &&
    (env.AZURE_RESOURCE_NAME || env.AZURE_BASE_URL)
  ) {
    return createAzure({ baseURL: env.AZURE_BASE_URL || undefined })(env.AZURE_DEPLOYMENT);
  }
  return undefined;
}

function announce(): void {
  if (hasAnnounced) return;
  hasAnnounced = true;
  const lack = process.env.AZURE_API_KEY
    ? 'AZURE_API_KEY needs AZURE_RESOURCE_NAME and AZURE_DEPLOYMENT'
    : 'No provider key is set';
  console.log(
    model
      ? `The agents use ${model.modelId} through ${model.provider}.`
      : `${lack}, so the agents are scripted.`,
  );
}

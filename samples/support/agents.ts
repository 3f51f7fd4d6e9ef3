import type { AgentTools, ChatAgent, TypeToken } from 'superstep';
import { ScriptedAgent, type ScriptedAgentOptions } from 'superstep/testing';

export interface SampleAgentOptions<Output extends TypeToken> {
  readonly name: string;
  readonly description?: string;
  readonly instructions: string;
  readonly tools?: AgentTools;
  readonly output?: Output;
  /** What the agent says when there is no provider to ask. */
  readonly replies: ScriptedAgentOptions['replies'];
}

export interface SampleAgent<Output extends TypeToken> extends ChatAgent {
  readonly output?: Output;
}

let hasAnnounced = false;

export function sampleAgent<const Output extends TypeToken = TypeToken>(
  options: SampleAgentOptions<Output>,
): SampleAgent<Output> {
  if (!hasAnnounced) console.log('No provider key is set, so the agents are scripted.');
  hasAnnounced = true;
  return new ScriptedAgent(options) as SampleAgent<Output>;
}

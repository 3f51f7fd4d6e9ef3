import { checkKeys, invalidOption } from '../errors/options';
import { quote, quoteAll } from '../errors/phrases';
import type { NodeContext } from '../runtime/deliveries/node-context';
import type { AgentTools, ModelCallChanges, ModelCallContext, ChatAgent } from './chat-agent';
import { allTools } from './check-tools';

const KEYS = ['instructions', 'tools', 'toolChoice', 'modelInfo', 'settings'];

type Prepared = Omit<ModelCallChanges, 'tools'> & { readonly tools: AgentTools | undefined };

/** Asks the agent's `prepareCall`. `tools` is set only if that has chosen some, and then has `added` too. */
export async function prepareCall(
  agent: ChatAgent,
  added: AgentTools,
  node: NodeContext,
  {
    round,
    messages,
    state = node.ctx.state,
  }: Pick<ModelCallContext, 'round' | 'messages'> & Partial<ModelCallContext>,
): Promise<Prepared> {
  if (!agent.prepareCall) return { instructions: agent.instructions, tools: undefined };
  const { metadata, runtime } = node.ctx;
  const reading = { get: state.get.bind(state) };
  const changes =
    (await agent.prepareCall({ metadata, runtime, state: reading, round, messages })) ?? {};
  const subject = `prepareCall of agent ${quote(agent.name)}`;
  checkKeys(`The result of ${subject}`, changes, KEYS);
  const { instructions = agent.instructions, tools: chosen, toolChoice } = changes;
  if (instructions !== undefined && typeof instructions !== 'string')
    throw invalidOption(`instructions from ${subject}`, 'text', instructions);
  const own = isList(chosen) ? picked(subject, agent.tools ?? {}, added, chosen) : chosen;
  const tools = own && allTools(subject, own, added);
  const offered = Object.keys(tools ?? { ...agent.tools, ...added });
  const isOfTool = typeof toolChoice === 'object' && offered.includes(toolChoice?.toolName);
  if (!isOfTool && ![undefined, 'auto', 'none', 'required'].includes(toolChoice as string)) {
    const expected = `'auto', 'none', 'required' or { type: 'tool', toolName } with one of ${quoteAll(offered) || 'its tools'}`;
    throw invalidOption(`toolChoice from ${subject}`, expected, toolChoice);
  }
  return { ...changes, instructions, tools };
}

function isList(tools: ModelCallChanges['tools']): tools is readonly string[] {
  return Array.isArray(tools);
}

function picked(
  subject: string,
  own: AgentTools,
  added: AgentTools,
  names: readonly string[],
): AgentTools {
  const unknown = names.find((name) => !Object.hasOwn(own, name) && !Object.hasOwn(added, name));
  if (unknown !== undefined)
    throw invalidOption(
      `A tool from ${subject}`,
      `one of ${quoteAll(Object.keys(own)) || 'its tools'}`,
      unknown,
    );
  return Object.fromEntries(Object.entries(own).filter(([name]) => names.includes(name)));
}

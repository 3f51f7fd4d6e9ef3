import { quote, quoteAll, reasonOf } from '../errors/phrases';
import type { ToolCallRecord } from '../messages/chat/calls';
import { ChatMessage, type ToolCall } from '../messages/chat/chat-message';
import { maskFor } from '../messages/error-masking';
import { parseExactJson } from '../messages/exact-json';
import { toReadableJson, toText } from '../messages/readable-json';
import type { NodeContext } from '../runtime/deliveries/node-context';
import type { AgentSetup } from './agent-options';
import type { Approval } from './approval';
import type { AgentTool, AgentTools, ToolContext } from './chat-agent';
import { messageIdOf } from './message-ids';

interface Work extends Pick<AgentTool, 'onError'> {
  perform(): unknown;
}

/** The arguments that a person must approve first. */
interface Gated {
  readonly shown: unknown;
}

/** The answer to a request for approval. One that `isReplayed` was given to another run. */
export interface Decision {
  readonly approval: Approval;
  readonly isReplayed: boolean;
}

/** Hears how far a call has come, so that a cancel can tell. */
export interface CallWatcher {
  /** The call has been approved, and runs once this resolves. */
  onApproved(): Promise<void>;
  /** Hears the result just before it is saved. */
  onResult(result: ChatMessage): void;
}

const SAVED: Work = { perform() {} };

/**
 * Settles one call as the step `name`, unless it needs approval. Whatever goes wrong with the call
 * is its result, so that the model can react, unless the tool's `onError` says otherwise.
 */
export async function callTool(
  { agent, tools }: AgentSetup,
  node: NodeContext,
  name: string,
  call: ToolCall,
  decision: Decision | undefined,
  watcher: CallWatcher,
): Promise<ChatMessage | Gated> {
  // An approval is good for one effect, so a replay asks again. A denial stands.
  const mustAsk = decision !== undefined && decision.isReplayed && decision.approval.approved;
  const approval = mustAsk ? undefined : decision?.approval;
  const { idempotencyKey, signal } = node.stepContext(name);
  const { runId, metadata, runtime } = node.ctx;
  const about = { runId, metadata, agentName: agent.name, toolCallId: call.id, approval };
  const context = { ...about, idempotencyKey, signal, runtime };
  const work = node.savedStep(name) ? SAVED : await prepare(tools, call, context, mustAsk);
  if ('shown' in work) return work;
  if (work !== SAVED && approval?.approved) await watcher.onApproved();

  const resultOf = (content: string, isError?: true) => {
    const fields = { authorName: agent.name, toolCallId: call.id, toolName: call.name, isError };
    return new ChatMessage({ id: messageIdOf(node, name), role: 'tool', content, ...fields });
  };
  const subject = { kind: 'tool', agentName: agent.name, call } as const;
  const fn = async (): Promise<ToolCallRecord> => {
    let hasRun = false;
    try {
      const value = await work.perform();
      hasRun = true;
      return { call, result: resultOf(toText(value)) };
    } catch (error) {
      if (work.onError === 'fail' && !hasRun) throw error;
      return { call, result: resultOf(maskFor(runtime)(reasonOf(error)), true) };
    }
  };
  const onResult = ({ result }: ToolCallRecord) => watcher.onResult(result);
  return (await node.step(name, { subject, fn, onResult })).result;
}

async function prepare(
  tools: AgentTools,
  call: ToolCall,
  context: ToolContext,
  mustAsk: boolean,
): Promise<Work | Gated> {
  const { approval } = context;
  try {
    if (approval && !approval.approved) {
      throw new Error(`The call was denied${approval.reason ? `: ${approval.reason}` : '.'}`);
    }
    const tool = toolFor(tools, call);
    const input = await argumentsOf(tool, call);
    const { needsApproval, onError } = tool;
    const isGated = async () =>
      typeof needsApproval === 'function' ? needsApproval(input, context) : needsApproval;
    if (mustAsk || (!approval && (await isGated())))
      return { shown: JSON.parse(toReadableJson(input)) as unknown };
    return { perform: () => tool.execute(input, context), onError };
  } catch (error) {
    return {
      perform() {
        throw error;
      },
    };
  }
}

function toolFor(tools: AgentTools, { name }: ToolCall): AgentTool {
  if (Object.hasOwn(tools, name)) return tools[name]!;
  const known = quoteAll(Object.keys(tools)) || 'none';
  throw new Error(`There is no tool ${quote(name)}. The tools are: ${known}.`);
}

async function argumentsOf(tool: AgentTool, call: ToolCall): Promise<unknown> {
  try {
    if (typeof call.input !== 'object' || call.input === null) {
      throw new TypeError('they must be a JSON object');
    }
    // A copy, since the message is frozen. It also refuses a number that the provider's SDK has rounded.
    const input = parseExactJson(JSON.stringify(call.input), 'A number');
    return tool.parse ? await tool.parse(input) : input;
  } catch (cause) {
    throw new Error(`Invalid arguments for ${quote(call.name)}: ${reasonOf(cause)}`, { cause });
  }
}

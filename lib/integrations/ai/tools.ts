import type { ModelMessage, Tool, ToolSet } from 'ai';
import { checkKeys, invalidOption } from '../../errors/options';
import { quote, quoteAll } from '../../errors/phrases';
import {
  WorkflowValidationError,
  type AgentTool,
  type AgentTools,
  type ToolContext,
} from '../../index';
import { isPlainObject, isRecord } from '../../messages/object-kind';
import { runRule } from './approval-rule';
import type { OfferedTool } from './offered-tools';
import { sdk } from './sdk';
import { governed, type ToolApproval } from './tool-approval';
import { contextSource } from './tool-context';
import { pathOf, validatorOf } from './validator';

/** By name: the AI SDK's `tool(…)`s, and superstep's own, such as those of an MCP server. */
export type Tools = Readonly<Record<string, ToolSet[string] | AgentTool>>;

/** The settings for tools that AI SDK 7 has. superstep applies them itself, on SDK 6 too. */
export interface ToolSettings<T extends Tools = Tools> {
  /** Which calls a person must approve, and which are denied. */
  readonly toolApproval?: ToolApproval<T>;
  /** Each tool's `context`. A tool with a `contextSchema` and no entry reads the call's `runtime`. */
  readonly toolsContext?: { readonly [Name in keyof T]?: unknown };
}

type SdkTool = Tool<unknown, unknown>;

/** Makes AI SDK tools fit wherever superstep takes tools. An `Agent` does this with its own. */
export function toAgentTools<T extends Tools>(
  tools: T,
  settings?: ToolSettings<NoInfer<T>>,
): AgentTools;
export function toAgentTools(tools: Tools, settings: ToolSettings = {}): AgentTools {
  if (!isRecord(tools)) {
    throw invalidOption('tools', 'an object from name to tool, and not a list or a promise');
  }
  checkKeys('toAgentTools', settings, ['toolApproval', 'toolsContext']);
  const { toolApproval = {}, toolsContext = {} } = settings;
  if (typeof toolApproval !== 'function') checkNames('toolApproval', toolApproval, tools);
  checkNames('toolsContext', toolsContext, tools);
  const entries = Object.entries(tools).map(([name, tool]) => {
    if (typeof tool?.execute !== 'function' || ('type' in tool && tool.type === 'provider')) {
      const expected =
        "a tool with an execute function, and not one of a provider's built-in tools";
      throw invalidOption(`Tool ${quote(name)}`, expected);
    }
    const own = 'inputSchema' in tool ? adapt(name, tool as SdkTool, toolsContext[name]) : tool;
    return [name, governed(name, own, tools, settings)] as const;
  });
  return Object.fromEntries(entries);
}

/** A misspelt name would leave a dangerous tool without its approval. */
function checkNames(option: string, byName: object, tools: Tools): void {
  if (!isPlainObject(byName))
    throw invalidOption(option, "an object with the tools' names as keys");
  const unknown = Object.keys(byName).filter((name) => !Object.hasOwn(tools, name));
  if (unknown.length === 0) return;
  const known = quoteAll(Object.keys(tools)) || 'none';
  const message = `${option} names ${quoteAll(unknown)}, but the tools are: ${known}.`;
  throw new WorkflowValidationError('INVALID_OPTION', message);
}

function adapt(name: string, tool: SdkTool, givenContext: unknown): OfferedTool {
  const { needsApproval, strict, inputExamples, providerOptions } = tool;
  const description = tool.description as OfferedTool['description' | 'describe'];
  const validate = validatorOf(tool.inputSchema);
  const contextFrom = contextSource(name, tool, givenContext);
  const sdkOptions = async (context: ToolContext, messages: ModelMessage[]) => ({
    ...context,
    abortSignal: context.signal,
    messages,
    context: await contextFrom(context.runtime),
  });
  // Kept, so that the node can refuse a misspelt `needsApproval`.
  const nearMisses = Object.entries(tool).filter(([key]) => /approv/i.test(key));
  return {
    ...Object.fromEntries(nearMisses),
    ...(typeof description === 'function' ? { describe: description } : { description }),
    onError: (tool as Pick<AgentTool, 'onError'>).onError,
    parameters: sdk().asSchema(tool.inputSchema).jsonSchema,
    hints: { strict, inputExamples, providerOptions },
    contextFrom,
    needsApproval:
      typeof needsApproval === 'function'
        ? async (input, context) => {
            const { verdict, isBlind } = await runRule(async (messages) =>
              needsApproval(input, await sdkOptions(context, messages)),
            );
            return verdict || isBlind;
          }
        : needsApproval,
    async parse(input) {
      const { value, issues } = await validate(input);
      if (!issues) return value;
      const lines = issues.map((issue) =>
        [pathOf(issue), issue.message].filter(Boolean).join(': '),
      );
      throw new TypeError(lines.join('; '));
    },
    async execute(input, context) {
      const output = await lastOf(await tool.execute!(input, await sdkOptions(context, [])));
      return tool.toModelOutput ? modelOutput(tool, context.toolCallId, input, output) : output;
    },
  };
}

/** A tool may yield its progress, and then its result. */
async function lastOf(output: unknown): Promise<unknown> {
  if (typeof output !== 'object' || !output || !(Symbol.asyncIterator in output)) return output;
  let last: unknown;
  for await (last of output as AsyncIterable<unknown>);
  return last;
}

async function modelOutput(tool: SdkTool, toolCallId: string, input: unknown, output: unknown) {
  const shown = await tool.toModelOutput!({ toolCallId, input, output });
  switch (shown.type) {
    case 'text':
    case 'json':
      return shown.value;
    case 'content':
      return shown.value.map((part) => ('text' in part ? part.text : `[${part.type}]`)).join('\n');
    case 'error-text':
      throw new Error(shown.value);
    case 'error-json':
      throw new Error(JSON.stringify(shown.value));
    case 'execution-denied':
      throw new Error(shown.reason ?? 'The call was denied.');
  }
}

import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import { invalidOption } from '../../errors/options';
import { quote, quoteAll } from '../../errors/phrases';
import {
  WorkflowValidationError,
  type AgentTool,
  type AgentTools,
  type ToolContext,
} from '../../index';
import { isAsync } from '../../messages/maybe-async';

/** A tool as its server lists it. */
export interface McpToolInfo {
  readonly name: string;
  readonly description?: string;
  readonly inputSchema: object;
  /** The server's own claims. Trust them no more than the server. */
  readonly annotations?: { readonly readOnlyHint?: boolean; readonly destructiveHint?: boolean };
}

/** All or none, the server's names for some, or a test. */
type Selection = boolean | readonly string[] | ((tool: McpToolInfo) => boolean);

export interface McpToolsOptions {
  /** The tools to offer; all by default. */
  readonly only?: Selection;
  /** The tools whose calls a person must approve; none by default. */
  readonly needsApproval?: Selection;
  /** Put before each name, to keep the tools of two servers apart. */
  readonly prefix?: string;
  readonly signal?: AbortSignal;
}

type Call = (name: string, input: Record<string, unknown>, context: ToolContext) => Promise<string>;

/** MCP allows dots and longer names, but OpenAI refuses them. */
const LONGEST_NAME = 64;

/** @internal */
export const NEEDS_TASK = 'runs only as an MCP task, which superstep does not support';

/** @internal */
export function needsTask({ execution }: Tool): boolean {
  return execution?.taskSupport === 'required';
}

/** @internal */
export function pickTools(
  listed: readonly Tool[],
  { only = true, needsApproval = false, prefix = '' }: McpToolsOptions,
  call: Call,
): AgentTools {
  const isOffered = toTest('only', only, listed);
  const isGated = toTest('needsApproval', needsApproval, listed);
  const tools = new Map<string, AgentTool<Record<string, unknown>>>();
  for (const tool of listed.filter(isOffered)) {
    if (needsTask(tool)) {
      if (!Array.isArray(only)) continue;
      const message = `only names ${quote(tool.name)}, but that tool ${NEEDS_TASK}. Leave it out.`;
      throw new WorkflowValidationError('INVALID_OPTION', message);
    }
    const name = `${prefix}${tool.name}`.replace(/[^\w-]/g, '_').slice(0, LONGEST_NAME);
    if (tools.has(name)) {
      const message = `Two MCP tools would both be offered as ${quote(name)}. Pick one with only.`;
      throw new WorkflowValidationError('INVALID_OPTION', message);
    }
    tools.set(name, {
      description: tool.description,
      // OpenAI refuses an object without `properties`, which MCP allows.
      parameters: { properties: {}, ...tool.inputSchema },
      needsApproval: isGated(tool),
      execute: (input, context) => call(tool.name, input, context),
    });
  }
  return Object.fromEntries(tools);
}

function toTest(option: string, selection: Selection, listed: readonly McpToolInfo[]) {
  if (typeof selection === 'boolean') return () => selection;
  if (typeof selection === 'function') {
    return (tool: McpToolInfo) => {
      const isPicked: unknown = selection(tool);
      // A promise would count as a yes for every tool.
      if (isAsync(isPicked)) throw invalidOption(option, 'a function that is not async');
      return Boolean(isPicked);
    };
  }
  if (!Array.isArray(selection)) {
    throw invalidOption(option, 'true, false, a list of names or a function');
  }
  const known = listed.map(({ name }) => name);
  // A misspelt name would leave a dangerous tool without its approval.
  const unknown = selection.map(String).filter((name) => !known.includes(name));
  if (unknown.length === 0) return ({ name }: McpToolInfo) => selection.includes(name);
  throw new WorkflowValidationError(
    'INVALID_OPTION',
    `${option} names ${quoteAll(unknown)}, but the MCP server has ${quoteAll(known) || 'no tools'}.`,
  );
}

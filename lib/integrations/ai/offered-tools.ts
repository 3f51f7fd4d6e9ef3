import type { JSONSchema7, Tool, ToolSet } from 'ai';
import type { AgentTool, AgentTools, Runtime } from '../../index';
import { sdk } from './sdk';

/** A tool, with the parts of an SDK tool that the node does not read. */
export interface OfferedTool extends AgentTool {
  readonly hints?: Pick<Tool, 'strict' | 'inputExamples' | 'providerOptions'>;
  readonly contextFrom?: (runtime: Runtime) => Promise<unknown>;
  /** In SDK 7, a description may depend on the tool's context. */
  readonly describe?: (options: { context: unknown }) => string;
}

/** The tools as the model is told of them. They have no `execute`, so the SDK runs none. */
export async function offered(tools: AgentTools, runtime: Runtime): Promise<ToolSet> {
  const entries = Object.entries<OfferedTool>(tools).map(async ([name, tool]) => {
    // A wrong context fails the node here. From the tool, only the model would hear of it.
    const context = await tool.contextFrom?.(runtime);
    const description = tool.describe?.({ context }) ?? tool.description;
    const parameters = (await tool.parameters) ?? { type: 'object', properties: {} };
    const inputSchema = sdk().jsonSchema(parameters as JSONSchema7);
    return [name, { ...tool.hints, description, inputSchema }] as const;
  });
  return Object.fromEntries(await Promise.all(entries));
}

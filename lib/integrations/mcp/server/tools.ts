import type { Tool } from '@modelcontextprotocol/server';
import type { Served } from '../../../conversations';
import { invalidOption } from '../../../errors/options';
import { quote } from '../../../errors/phrases';
import { WorkflowValidationError } from '../../../index';
import { schemaOfArguments } from './arguments';
import type { McpHandlerOptions } from './options';
import { unknownHandle, type ToolRun } from './tool-run';
import { DEFAULT_CALL_WAIT_MS } from './waits';
import { WorkflowTool } from './workflow-tool';

const handle = { type: 'string', description: "From the result of a workflow's tool." };

/** The tools that take a handle. */
export const RUN_TOOLS = {
  get_run: {
    description: 'Gives the status of a run, its open requests, and its result once it is done.',
    annotations: { readOnlyHint: true },
    fields: {
      handle,
      wait: { type: 'boolean', description: 'Whether to wait a while for the run to end or ask.' },
    },
  },
  answer_run: {
    description: 'Answers an open request of a run, and follows the run.',
    fields: {
      handle,
      requestId: { type: 'string' },
      answer: { description: "A JSON value that fits the request's schema." },
    },
  },
  cancel_run: {
    description: 'Stops a run. What it has done already may stay done.',
    annotations: { idempotentHint: true },
    fields: { handle },
  },
};

/** All that one server offers. */
export class Tools {
  readonly workflows: readonly WorkflowTool[];
  readonly definitions: Tool[];
  readonly serverName: string;
  readonly handleAfterMs: number;

  constructor(served: readonly Served[], options: McpHandlerOptions) {
    if (!Array.isArray(served) || served.length === 0)
      throw invalidOption('workflows', 'a list of at least one workflow', served);
    this.serverName = options.name ?? 'superstep';
    this.handleAfterMs = options.handleAfterMs ?? DEFAULT_CALL_WAIT_MS;
    this.workflows = served.map((one: Served) => new WorkflowTool(one, options));
    this.definitions = [
      ...this.workflows.map(({ definition }) => definition),
      ...Object.entries(RUN_TOOLS).map(([name, { fields, ...rest }]) => {
        const inputSchema = schemaOfArguments(fields, ['wait']) as Tool['inputSchema'];
        return { name, ...rest, inputSchema };
      }),
    ];
    const names = this.definitions.map(({ name }) => name);
    const twice = names.find((name, at) => names.indexOf(name) !== at);
    if (twice === undefined) return;
    const message = `Two tools would be named ${quote(twice)}. Rename the workflow.`;
    throw new WorkflowValidationError('WORKFLOW_DUPLICATION', message);
  }

  open(caller: string, handle: string): ToolRun {
    const tool = this.workflows.find((one) => one.owns(handle));
    if (!tool) throw unknownHandle();
    return tool.open(caller, handle);
  }
}

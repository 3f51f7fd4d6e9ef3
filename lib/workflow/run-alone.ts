import type { AgentInput } from '../agents/agent-input';
import { isChatAgent, type ToolContext } from '../agents/chat-agent';
import { runInline, seatOf } from '../agents/inline-turn';
import { checkFunction, checkKeys } from '../errors/options';
import { quote } from '../errors/phrases';
import type { WorkflowContext } from '../executors/workflow-context';
import type { AgentResponse } from '../messages/chat/agent-response';
import type { CallOptions } from '../runtime/calls/caller';
import { isCalledFromRun } from '../runtime/deliveries/call-stack';
import { misuse } from '../runtime/deliveries/misuse';
import { ofType } from '../runtime/events/events';
import type { PendingRequest } from '../runtime/views';
import type { Participant } from './node-ref';
import type { ValueOf } from './node-types';
import { runToEnd } from './run-to-end';
import { WorkflowBuilder } from './workflow-builder';

export interface AgentRunOptions extends Pick<CallOptions, 'signal' | 'runtime' | 'metadata'> {
  /** Gives the answer to a request, such as `{ approved: true }` for a tool call. */
  readonly onRequest?: (request: PendingRequest) => unknown;
  /** Streams the reply: gets each piece of text as it arrives. */
  readonly onText?: (text: string) => void;
}

/** The context of the handler or tool that an agent runs in, or the options for a run of its own. */
export type AgentRunPlace = AgentRunOptions | WorkflowContext | ToolContext;

const KEYS = ['onRequest', 'onText', 'signal', 'runtime', 'metadata'];

/**
 * Runs an agent for one turn, and gives its response. With the context of a handler or a tool, its calls are
 * saved steps of that delivery. With options, it is a workflow of one node, without storage.
 */
export function runAlone<Agent extends Participant>(
  agent: Agent,
  input: AgentInput,
  where?: AgentRunPlace,
): Promise<AgentResponse<ValueOf<Agent>>>;
export async function runAlone(
  agent: Participant,
  input: AgentInput,
  where: AgentRunPlace = {},
): Promise<AgentResponse> {
  const seat = seatOf(where);
  if (seat && isChatAgent(agent)) return runInline(agent, input, seat);
  if (seat)
    throw misuse(
      `it ran the workflow ${quote(agent.name)} with its ctx. Make that a node of the graph.`,
    );
  const options = where as AgentRunOptions;
  checkKeys('An agent that runs alone', options, KEYS);
  if (isCalledFromRun()) warnOfRun(agent);
  const { onText, ...call } = options;
  checkFunction('onText', onText);
  const workflow = new WorkflowBuilder<AgentInput, AgentResponse>({
    startExecutor: agent,
    maxIterations: Infinity,
  }).build();
  if (onText)
    workflow.events$.pipe(ofType('agent_update')).subscribe(({ data }) => onText(data.text));
  const streaming = onText !== undefined;
  return runToEnd(workflow, input, { ...call, streaming }, 'run the agent in a workflow');
}

const warnedOf = new WeakSet<Participant>();

function warnOfRun(agent: Participant): void {
  if (warnedOf.has(agent)) return;
  warnedOf.add(agent);
  const message =
    `Agent ${quote(agent?.name)} was run inside a run, but not as part of it, so a retry or a crash repeats its ` +
    'model and tool calls under new keys. Call agent.run(input, ctx).';
  process.emitWarning(message, { type: 'SuperstepWarning', code: 'CONTEXT_MISUSE' });
}

export {
  StateGraph,
  type CompileOptions,
  type GraphOptions,
  type NodeContext,
  type Route,
  type Router,
  type StateNode,
  type StateNodeOptions,
} from './state-graph';
export type { AgentNodeOptions } from './agent-node';
export { Command, Pause, Send, type CommandFields } from './control';
export {
  messagesKey,
  messagesReducer,
  RemoveMessage,
  type Messages,
  type MessagesUpdate,
  type UpdateOf,
} from './messages';
export { updates, values, type NodeUpdate } from './operators';
export type { StateKey, StateSpec } from './state-spec';
export { END, START } from './wiring';

export type { LlmProvider, ResolvedConfig, WorkflowConfig } from './workflow/config';
export type { DefaultState, ExecutionContext, WorkflowInput } from './workflow/default-state';
export type { Llm, LlmClient, LlmInput, LlmReply } from './workflow/llm';
export { runAgent, type RunAgentOptions } from './workflow/run-agent';
export type { PlatformContext } from './workflow/platform-context';
export { StateWorkflow, type ExecuteOptions } from './workflow/state-workflow';
export { runSubWorkflow } from './workflow/sub-workflow';

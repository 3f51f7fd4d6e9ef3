export type { ErrorCode } from './errors/error-code';
export { SuperstepError, type ErrorDetails, type ValidationIssue } from './errors/superstep-error';
export {
  EdgeDuplicationError,
  GraphConnectivityError,
  TypeCompatibilityError,
  WorkflowValidationError,
} from './errors/validation-errors';

export { AgentResponse, type AgentResponseFields } from './messages/chat/agent-response';
export type {
  AgentProgress,
  AgentUpdate,
  FinishReason,
  ModelCallRecord,
  ModelInfo,
  ModelProgress,
  ToolCallRecord,
} from './messages/chat/calls';
export { ChatFile, type ChatFileFields, type FileDescription } from './messages/chat/chat-file';
export {
  ChatMessage,
  type BuiltInCall,
  type ChatMessageFields,
  type ChatRole,
  type Source,
  type ToolCall,
} from './messages/chat/chat-message';
export type { SdkMessage } from './messages/chat/sdk-forms';
export { totalUsage, type RunUsage, type Usage } from './messages/chat/usage';
export { Conversation } from './messages/chat/conversation';
export { Failure } from './messages/failure';
export { toJsonSchema, type JsonSchema } from './messages/json-schema';
export { Message, type MessageOptions, type UnknownFields } from './messages/message-decorator';
export type { StandardSchema } from './messages/standard-schema';
export { union, type TypeOf, type TypeToken, type UnionToken } from './messages/type-token';

export type {
  HandlerOptions,
  ResponseHandlerOptions,
  TimeoutHandlerOptions,
  UndoHandlerOptions,
} from './executors/declarations';
export { Handler, ResponseHandler, TimeoutHandler, UndoHandler } from './executors/decorators';
export { Executor, INTERNAL_SOURCE_ID } from './executors/executor';
export {
  executor,
  type FunctionExecutor,
  type FunctionExecutorOptions,
} from './executors/function-executor';
export {
  onMessage,
  onResponse,
  onTimeout,
  onUndo,
  type FunctionHandler,
} from './executors/function-handlers';
export type { DeliveryInfo, Interceptor, RunInfo, StepInfo } from './executors/interceptor';
export type { LimitContext, LimitOptions } from './executors/limit-options';
export type { NodeOptions, RetryOptions } from './executors/node-options';
export type { RunStatus } from './executors/run-status';
export {
  WorkflowContext,
  type AskOptions,
  type RequestOptions,
  type RunMetadata,
  type Runtime,
  type SendOptions,
  type StateAccess,
  type StepContext,
  type StepOptions,
  type UndoneStep,
} from './executors/workflow-context';

export type { EdgeDescription, NodeDescription, WorkflowDescription } from './graph/description';
export type { Condition, JoinMode, MapErrorMode, MapOutcome, Selector } from './graph/edges';

export type { CheckpointKind } from './engine/change';

export type { ScheduleOptions } from './graph/schedule';

export type { Clock } from './time/time';

export type { CheckpointStorage } from './checkpoints/storage';
export { FileCheckpointStorage } from './checkpoints/stores/file-storage';
export { InMemoryCheckpointStorage } from './checkpoints/stores/memory-storage';

export type { CallOptions } from './runtime/calls/caller';
export type {
  Checkpoint,
  CheckpointSummary,
  ChildSnapshot,
  FlowSnapshot,
} from './runtime/runs/checkpoint-views';
export type { Checkpoints, PageOptions } from './runtime/runs/checkpoints';
export type { EventStream } from './runtime/events/event-stream';
export {
  ofType,
  type CommittedEvent,
  type ErrorInfo,
  type LiveEvent,
  type Problem,
  type WorkflowEvent,
} from './runtime/events/events';
export type { EnqueueOptions } from './runtime/calls/enqueue';
export type {
  OpenRequest,
  RequestCountOptions,
  RequestListOptions,
  RunCountOptions,
  RunListOptions,
  RunSummary,
} from './runtime/runs/finding';
export type { SignalOptions } from './runtime/calls/signal';
export type { RefusedRun } from './runtime/runs/check';
export type { Recovery } from './runtime/worker/recover';
export type { RuntimeSource } from './runtime/calls/queued-runtimes';
export type { WorkerOptions, WorkflowWorker } from './runtime/worker/worker';
export type { ReplayFrom, Responses, ResumeFrom } from './runtime/calls/resume-from';
export type { QueuePlace, RunDescription, RunResult } from './runtime/calls/run-result';
export type { Runs, WatchOptions } from './runtime/runs/runs';
export type {
  DeliverySummary,
  KeptSignal,
  PendingTimer,
  PendingUndo,
  PendingRequest,
} from './runtime/views';

export { AgentExecutor } from './agents/agent-executor';
export { AgentInput, conversationOf } from './agents/agent-input';
export type { AgentOptions, HistoryFilter } from './agents/agent-options';
export { agentTool, type AgentToolOptions } from './agents/agent-tool';
export { Approval, ToolApprovalRequest, ToolCallRequest, ToolFailure } from './agents/approval';
export type {
  AgentTool,
  AgentTools,
  ModelCallChanges,
  ModelCallContext,
  ChatAgent,
  ModelReply,
  ModelRequest,
  ToolChoice,
  ToolContext,
} from './agents/chat-agent';
export type { CompactOptions } from './agents/compaction';

export type {
  CheckpointOptions,
  FanInOptions,
  MapOptions,
  WorkflowOptions,
} from './workflow/builder-options';
export type { NodeName, NodeRef, Participant } from './workflow/node-ref';
export { runAlone, type AgentRunOptions, type AgentRunPlace } from './workflow/run-alone';
export { Case, Default, type SwitchCase } from './workflow/switch-case';
export type { ChildOptions } from './workflow/child-node';
export { Workflow } from './workflow/workflow';
export type { WorkflowAgent } from './workflow/workflow-agent';
export { WorkflowBuilder } from './workflow/workflow-builder';

export { bootstrap, type BootstrapOptions } from './modules/bootstrap';
export {
  WorkflowDefinition,
  type Definition,
  type DefinitionOptions,
  type WorkflowOf,
} from './modules/definition';
export {
  Inject,
  Injectable,
  type InjectableOptions,
  type InjectionToken,
} from './modules/injection';
export type { Provider } from './modules/provider';
export type { WorkflowApp } from './modules/workflow-app';
export {
  WorkflowModule,
  type DynamicModule,
  type ModuleOptions,
  type ModuleRef,
} from './modules/workflow-module';
export type { AppOptions } from './modules/workflow-set';

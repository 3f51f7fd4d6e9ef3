import type { RunMetadata, Runtime, StateAccess, StepContext } from '../executors/workflow-context';
import type { FinishReason, ModelInfo, ModelProgress } from '../messages/chat/calls';
import type { ChatFileFields } from '../messages/chat/chat-file';
import type { BuiltInCall, ChatMessage, Source } from '../messages/chat/chat-message';
import type { Usage } from '../messages/chat/usage';
import type { TypeToken } from '../messages/type-token';
import type { Approval } from './approval';

/**
 * What a workflow needs from an agent: one call of its model. The node does the rest, the same way
 * for every agent: history, the tool loop, approvals, checking the output and saving each call.
 */
export interface ChatAgent<Output extends TypeToken = TypeToken> {
  readonly name: string;
  /** What it is good for. Patterns show this to whoever picks the next speaker. */
  readonly description?: string;
  /** Each request carries them, unless `prepareCall` gives others. */
  readonly instructions?: string;
  /** For events, traces and errors. */
  readonly modelInfo?: ModelInfo;
  readonly tools?: AgentTools;
  /** The class or schema that the reply, read as JSON, must fit. */
  readonly output?: Output;
  /** The most model calls for one response, corrections of its output aside; 10 by default. */
  readonly maxTurns?: number;
  /** Called before each model call, and again if that call's tools run in a later attempt. */
  readonly prepareCall?: (
    call: ModelCallContext,
  ) => ModelCallChanges | void | PromiseLike<ModelCallChanges | void>;
  reply(request: ModelRequest): ModelReply | PromiseLike<ModelReply>;
}

export interface ModelCallContext {
  readonly metadata: RunMetadata;
  readonly runtime: Runtime;
  readonly state: Pick<StateAccess, 'get'>;
  /** How many model calls the turn has made before this one. */
  readonly round: number;
  /** What the model is about to see. */
  readonly messages: readonly ChatMessage[];
}

/** What is different for one model call. */
export interface ModelCallChanges {
  readonly instructions?: string;
  /** In place of the agent's own: other tools, or the names of some. Those that its node adds stay. */
  readonly tools?: AgentTools | readonly string[];
  readonly toolChoice?: ToolChoice;
  /** For events and traces, if `settings` choose another model. */
  readonly modelInfo?: ModelInfo;
  /** The request carries these as they are. */
  readonly settings?: object;
}

export type ToolChoice =
  'auto' | 'none' | 'required' | { readonly type: 'tool'; readonly toolName: string };

export interface ModelRequest extends StepContext {
  readonly instructions?: string;
  /** Never empty. Any system messages come first. Every tool call is followed by its result. */
  readonly messages: readonly ChatMessage[];
  /** The agent's own, and those that its node adds. Offer them, but do not run them. */
  readonly tools: AgentTools;
  readonly toolChoice?: ToolChoice;
  readonly settings?: object;
  readonly output: TypeToken | undefined;
  readonly runtime: Runtime;
  /** Present when the caller streams. Call it with each piece of text as it arrives. */
  readonly onText: ((text: string) => void) | undefined;
  /** Present with `onText`. */
  readonly onProgress?: (progress: ModelProgress) => void;
  /** As `ctx.step`, for a reply with effects of its own. */
  readonly step?: ToolContext['step'];
}

export interface ModelReply {
  readonly text?: string;
  readonly toolCalls?: readonly {
    readonly id?: string;
    readonly name: string;
    readonly input?: unknown;
  }[];
  readonly files?: readonly ChatFileFields[];
  readonly sources?: readonly Source[];
  readonly builtInCalls?: readonly BuiltInCall[];
  /** What the provider has refused, and the model has answered without. It becomes a warning of the run. */
  readonly warning?: string;
  /** `stop` by default. */
  readonly finishReason?: FinishReason;
  readonly usage?: Partial<Usage>;
  /** The model that answered, if the provider says. */
  readonly model?: string;
  /** Comes back in later requests, as the message's `providerData`. */
  readonly providerData?: unknown;
}

export type AgentTools = Readonly<Record<string, AgentTool>>;

export interface AgentTool<Input = unknown> {
  readonly description?: string;
  /** The JSON Schema of the arguments. Without one, the tool takes none. */
  readonly parameters?: object | PromiseLike<object>;
  /** Checks the arguments. What it throws goes back to the model. */
  parse?(input: unknown): Input | PromiseLike<Input>;
  /** Whether a person must approve the call first. A function needs `parse`. */
  readonly needsApproval?: boolean | ApprovalRule<Input>;
  /** Whether the approval may carry other arguments, as its `input`. It needs `parse`. */
  readonly editable?: boolean;
  /** Its result, or what it throws, goes back to the model. An async generator yields its progress, and then its result. */
  execute?(input: Input, context: ToolContext): unknown;
  /** In place of `execute`: the call is a request, and the answer, of this type, is its result. */
  readonly response?: TypeToken;
  /** In place of `execute`: the provider runs the tool, and the reply has the call among its `builtInCalls`. */
  readonly isBuiltIn?: boolean;
  /** With `fail`, what it throws fails the attempt, and a retry keeps the approval and the key. */
  readonly onError?: 'report' | 'fail';
  /** Once it has succeeded, the agent responds without calling the model again. */
  readonly endsTurn?: boolean;
}

// Taken from a method, so that a tool with a narrower input still counts as an `AgentTool`.
type ApprovalRule<Input> = {
  rule(input: Input, context: ToolContext): boolean | PromiseLike<boolean>;
}['rule'];

export interface ToolContext extends StepContext {
  readonly runId: string;
  readonly metadata: RunMetadata;
  readonly agentName: string;
  readonly toolCallId: string;
  /** The answer that let the call run, if it needed one. */
  readonly approval: Approval | undefined;
  readonly runtime: Runtime;
  /** The node's `ctx.state`. Writes are saved with the call's result, and dropped if it throws. */
  readonly state: StateAccess;
  /** As `ctx.emit`. */
  emit(this: void, data: unknown): void;
  /** As `ctx.step`, for a tool with several effects. */
  step<T>(this: void, name: string, fn: (step: StepContext) => T | PromiseLike<T>): Promise<T>;
}

export function isChatAgent(value: unknown): value is ChatAgent {
  return typeof value === 'object' && typeof (value as ChatAgent | null)?.reply === 'function';
}

import type { RunMetadata, Runtime, StepContext } from '../executors/workflow-context';
import type { FinishReason, ModelInfo, Usage } from '../messages/chat/calls';
import type { ChatMessage } from '../messages/chat/chat-message';
import type { TypeToken } from '../messages/type-token';
import type { Approval } from './approval';

/**
 * What a workflow needs from an agent: one call of its model. The node does the rest, the same way
 * for every agent: history, the tool loop, approvals, checking the output and saving each call.
 */
export interface ChatAgent {
  readonly name: string;
  /** What it is good for. Patterns show this to whoever picks the next speaker. */
  readonly description?: string;
  /** For events, traces and errors. */
  readonly modelInfo?: ModelInfo;
  readonly tools?: AgentTools;
  /** The class or schema that the reply, read as JSON, must fit. */
  readonly output?: TypeToken;
  /** The most model calls for one response, corrections of its output aside; 10 by default. */
  readonly maxTurns?: number;
  reply(request: ModelRequest): ModelReply | PromiseLike<ModelReply>;
}

export interface ModelRequest extends StepContext {
  /** Never empty. Every tool call in it is followed by its result. */
  readonly messages: readonly ChatMessage[];
  /** The agent's own, and those that its node adds. Offer them, but do not run them. */
  readonly tools: AgentTools;
  readonly output: TypeToken | undefined;
  readonly runtime: Runtime;
  /** Present when the caller streams. Call it with each piece of text as it arrives. */
  readonly onText: ((text: string) => void) | undefined;
}

export interface ModelReply {
  readonly text?: string;
  readonly toolCalls?: readonly {
    readonly id?: string;
    readonly name: string;
    readonly input?: unknown;
  }[];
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
  /** Its result, or what it throws, goes back to the model as text. */
  execute(input: Input, context: ToolContext): unknown;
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
}

export function isChatAgent(value: unknown): value is ChatAgent {
  return typeof value === 'object' && typeof (value as ChatAgent | null)?.reply === 'function';
}

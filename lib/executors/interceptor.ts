import type { ChatMessage, ToolCall } from '../messages/chat/chat-message';
import type { Runtime } from './workflow-context';

/** One attempt to hand one message to one node. */
export interface DeliveryInfo {
  readonly runId: string;
  readonly executorId: string;
  /** The sub-workflow nodes that lead here, outermost first. Absent at the top level. */
  readonly path: readonly string[] | undefined;
  readonly deliveryId: string;
  readonly iteration: number;
  readonly attempt: number;
  /** A copy of the message, or of the answer. */
  readonly message: unknown;
  readonly sourceExecutorIds: readonly string[];
  readonly idempotencyKey: string;
  readonly signal: AbortSignal;
  readonly runtime: Runtime;
}

/** What a step does. A model's gives a `ModelCallRecord`, and a tool's a `ToolCallRecord`. */
export type StepSubject =
  | { readonly kind: 'step' }
  | {
      readonly kind: 'model';
      readonly agentName: string;
      readonly modelInfo: { readonly provider: string; readonly id: string } | undefined;
      readonly messages: readonly ChatMessage[];
    }
  | { readonly kind: 'tool'; readonly agentName: string; readonly call: ToolCall };

/** A call of `ctx.step`, of a model or of a tool, whose result is not saved yet. */
export type StepInfo = StepSubject & {
  readonly name: string;
  readonly idempotencyKey: string;
  readonly delivery: DeliveryInfo;
};

/** Wraps work for tracing, logging or limits. The first one listed is the outermost. */
export interface Interceptor {
  intercept?(delivery: DeliveryInfo, next: () => Promise<void>): unknown;
  /** What this returns is the step's result. */
  interceptStep?(step: StepInfo, next: () => Promise<unknown>): unknown;
}

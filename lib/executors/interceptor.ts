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

/** One call of `ctx.step` whose result is not saved yet. */
export interface StepInfo {
  readonly name: string;
  readonly idempotencyKey: string;
  readonly delivery: DeliveryInfo;
}

/** Wraps work for tracing, logging or limits. The first one listed is the outermost. */
export interface Interceptor {
  intercept?(delivery: DeliveryInfo, next: () => Promise<void>): unknown;
  /** What this returns is the step's result. */
  interceptStep?(step: StepInfo, next: () => Promise<unknown>): unknown;
}

import type {
  Checkpoint,
  CheckpointSummary,
  CommittedEvent,
  ErrorCode,
  JsonSchema,
  PendingRequest,
  RunDescription,
  RunMetadata,
  RunSummary,
  ValidationIssue,
  WorkflowDescription,
} from '../index';
import type { Prompt } from '../messages/chat/prompt';
import type { DeliveryPage, RequestOutcome, RunChat, RunPicture } from './evidence/bodies';

/* The bodies that the HTTP API sends. Users' values in them are plain JSON, and a `Date` is ISO 8601 text. */

export interface Page<Item> {
  readonly items: readonly Item[];
  /** Pass it as `cursor` for the next page. Absent on the last, and only there. */
  readonly nextCursor?: string;
}

export interface WorkflowSummary {
  readonly name: string;
  readonly description?: string;
  /** Without a store there are no checkpoints, and a finished run is forgotten. */
  readonly isDurable: boolean;
}

export interface WorkflowDetail extends WorkflowSummary {
  readonly graph: WorkflowDescription;
  readonly inputSchema?: JsonSchema;
  /** Whether its input may be a chat message. */
  readonly isChat: boolean;
}

export interface RequestDetail extends PendingRequest {
  readonly runId: string;
  readonly responseSchema?: JsonSchema;
}

export interface OpenRequestDetail extends RequestDetail {
  /** Its run's. */
  readonly metadata: RunMetadata;
  readonly createdAt: number;
  readonly cursor: string;
}

export interface RunDetail extends RunDescription {
  readonly pendingRequests: readonly RequestDetail[];
}

export interface AwaitedRun extends RunDetail {
  /** Whether the wait ended before the run was finished, stopped or asking. It may be sleeping. */
  readonly timedOut: boolean;
}

export interface Accepted {
  readonly runId: string;
}

/** RFC 9457. */
export interface ProblemDetails {
  readonly type: string;
  readonly title: string;
  readonly status: number;
  readonly detail: string;
  readonly code: ErrorCode;
  readonly issues?: readonly ValidationIssue[];
  readonly alreadyAnswered?: true;
  /** Whether the input or the answers were stored. After `'unknown'`, repeat with the same key. */
  readonly accepted?: true | 'unknown';
}

/** What each operation answers with. `routes.ts` has their paths. */
export interface ResponseBodies {
  listWorkflows: Page<WorkflowSummary>;
  getWorkflow: WorkflowDetail;
  listRuns: Page<RunSummary>;
  countRuns: { readonly count: number };
  startRun: Accepted;
  getRun: RunDetail;
  waitForRun: AwaitedRun;
  deleteRun: undefined;
  listEvents: Page<CommittedEvent>;
  listInbox: Page<OpenRequestDetail>;
  countRequests: { readonly count: number };
  getOutcome: RequestOutcome;
  getPicture: RunPicture;
  listDeliveries: DeliveryPage;
  getPrompt: Prompt;
  getChat: RunChat;
  fireTimer: Accepted;
  listRequests: Page<RequestDetail>;
  answerRequest: Accepted;
  sendSignal: Accepted;
  cancelRun: undefined;
  resumeRun: Accepted;
  listCheckpoints: Page<CheckpointSummary>;
  getCheckpoint: Checkpoint;
  replayCheckpoint: Accepted;
}

export type Operation = keyof ResponseBodies | 'watchRun' | 'getFile' | 'getOpenApi';

import type {
  ChatMessage,
  ChildSnapshot,
  Problem,
  RunStatus,
  WorkflowDescription,
} from '../../index';

/* What the server works out from a run's log, for those who debug it. */

export type NodeState =
  | 'running'
  | 'retrying'
  | 'done'
  | 'failed'
  | 'stopped'
  | 'undone'
  | 'asking'
  | 'sleeping'
  | 'joining'
  | 'next'
  /** A message has come for it, and it has not run. */
  | 'reached';

export interface NodePicture {
  /** The sub-workflows that lead to the node, and then its id. */
  readonly path: readonly string[];
  readonly state: NodeState;
  /** Those that have ended, in the whole run. */
  readonly deliveries: number;
  /** The longest in the last superstep that it worked in. */
  readonly durationMs?: number;
  /** The nodes whose messages have reached it, and those whose failures have. */
  readonly from: readonly string[];
  readonly failuresFrom: readonly string[];
  /** Those whose messages it works on now. */
  readonly activeFrom: readonly string[];
  /** The sources that its join waits for. */
  readonly missing?: readonly string[];
  /** Whether it has a delivery in a superstep that is not committed. */
  readonly isOpen: boolean;
}

export interface RunPicture {
  readonly seq: number;
  readonly status: RunStatus;
  readonly supersteps: number;
  /** The run is at work by its status, but the process that held it has died. */
  readonly isAbandoned: boolean;
  /** The run's own graph, if that is not the one that is served. Types are known only where both have the node. */
  readonly graph?: WorkflowDescription;
  /** A node that the run has not reached is left out. */
  readonly nodes: readonly NodePicture[];
}

export interface DeliveryDetail {
  readonly state: 'done' | 'failed' | 'waiting' | 'unfinished';
  /** For a map's element: its position in the list. */
  readonly index?: number;
  readonly sourceId?: string;
  /** A state graph's node has none, unless a `Send` has given it one. */
  readonly input?: unknown;
  readonly sent: readonly { readonly targetId?: string; readonly data: unknown }[];
  /** What it wrote to the state, or appended. */
  readonly writes: readonly {
    readonly key: string;
    readonly data?: unknown;
    readonly isAppended?: true;
  }[];
  readonly attempts: number;
  readonly durationMs?: number;
  readonly error?: Problem;
  /** The file and line of the error. The folder is left out unless the server has `failureDetails`. */
  readonly thrownAt?: string;
  /** For `getPrompt`: its model calls that gave no reply. */
  readonly failedCalls: readonly string[];
  /** The sub-workflows that it ran, as it left them. */
  readonly children: readonly ChildSnapshot[];
}

export interface DeliveryPage {
  /** The failed ones first. */
  readonly items: readonly DeliveryDetail[];
  readonly nextCursor?: string;
  readonly total: number;
  readonly failed: number;
  readonly unfinished: number;
  /** If no node was named: how each has fared. */
  readonly nodes?: readonly (Pick<DeliveryDetail, 'state'> & {
    path: readonly string[];
    total: number;
    failed: number;
  })[];
}

export interface RequestOutcome {
  /** A cancel withdraws. `closed` says that the log no longer tells how. */
  readonly state: 'open' | 'answered' | 'timed_out' | 'withdrawn' | 'closed';
  /** Of a server with `authorize`, only a yes or a no. */
  readonly response?: unknown;
  readonly by?: string;
  readonly closedAt?: number;
}

export interface RunChat {
  readonly messages: readonly ChatMessage[];
}

import type { Answers, Change, CheckpointKind, Fact, SavedStep } from '../../../engine/change';
import type { Route } from '../../../engine/dispatch';
import type { Delivery, Effects, Message, Request, Value } from '../../../engine/flow';
import type { Fault } from '../../../engine/run';
import type { Snapshot } from '../../../engine/snapshot';
import type { Write } from '../../../engine/state';
import type { ValidationIssue } from '../../../errors/superstep-error';
import type { Shape } from '../../../graph/shape';

/* What client, workflow and activities say to each other. It is stored in Temporal's histories. */

export const WORKFLOW_TYPE = 'superstep';

type Entries<V> = [string, V][];

/** What the workflow must know of a graph beyond its shape. */
export interface GraphRules {
  readonly strict: boolean;
  readonly queueInputs: boolean;
  readonly maxIterations: number;
  /** Only those that have any. */
  readonly nodes: Entries<NodeRules>;
}

export interface NodeRules {
  readonly concurrency?: number;
  readonly attempts?: number;
  readonly timeoutMs?: number;
  readonly taskQueue?: string;
  readonly cheap?: boolean;
  readonly heartbeatTimeoutMs?: number;
  readonly child?: GraphRules;
  /** For a workflow in an agent's place, whose response is also yielded. */
  readonly yieldsAs?: 'outputs' | 'intermediates';
}

/** A fault on its way to a caller. */
export interface Refusal extends Fault {
  readonly issues?: readonly ValidationIssue[];
  readonly alreadyAnswered?: true;
  readonly cause?: { readonly code?: string; readonly message: string };
}

/** All that one execution hands to the next. It is the workflow's argument and its result. */
export interface Carried {
  readonly format: 1;
  readonly name: string;
  readonly runId: string;
  /** Of the graph's signature, for workers to compare with their own. */
  readonly digest: string;
  readonly rules: GraphRules;
  readonly run: Snapshot;
  readonly inbox: readonly Answers[];
  /** The executions before this one, oldest first. They hold the older events. */
  readonly earlier: readonly { readonly execution: string; readonly lastSeq: number }[];
  /** A `seq`, or the id of a replay's source. */
  readonly lastCheckpoint?: number | string;
  readonly cause?: Refusal['cause'];
}

export type WorkflowFunction = (carried: Carried, opening: readonly Change[]) => Promise<Carried>;

/** The update that carries a run on. */
export interface Resumption {
  readonly shape: Shape;
  readonly rules: GraphRules;
  readonly maxIterations?: number;
  readonly entry?: Change & { readonly op: 'input' };
  /** Encoded, and not yet checked. */
  readonly responses: Answers;
}

/** `after` is the run's `seq` before the call. `again` asks the client to wait for the next execution. */
export type Resumed =
  { readonly after: number; readonly isIdle: boolean } | { readonly again: true };

export type Outcome<T> = { readonly value: T } | { readonly refusal: Refusal };

/** Shown by Temporal's lists, and read without a worker. */
export interface Memo {
  readonly superstep: {
    readonly status: Snapshot['status'];
    readonly hasPendingRequests: boolean;
    readonly createdAt: number;
    readonly updatedAt: number;
  };
}

export type View = Pick<Carried, 'run' | 'cause' | 'earlier'>;

export interface TimedFact {
  readonly fact: Fact;
  readonly at: number;
}

export interface EventPage extends Pick<Carried, 'earlier'> {
  readonly facts: readonly TimedFact[];
  readonly seq: number;
  readonly isWorking: boolean;
}

export interface CheckpointMark {
  readonly index: number;
  readonly at: number;
  readonly checkpoint: {
    readonly kind: CheckpointKind;
    readonly iteration: number;
    readonly previous?: number | string;
  };
}

export interface Messages {
  update: { resume(resumption: Resumption): Promise<Outcome<Resumed>> };
  signal: {
    interrupt(fault: Fault): void;
    step(key: DeliveryKey, step: Omit<SavedStep, 'delivery'>): void;
  };
  query: {
    view(): View;
    events(after: number): EventPage;
    steps(key: DeliveryKey): Entries<Value>;
    checkpoints(): { marks: CheckpointMark[] } & Pick<Carried, 'earlier'>;
    checkpoint(
      index: number,
    ): { found?: { mark: CheckpointMark; run: Snapshot; deliveries: readonly Delivery[] } } & Pick<
      Carried,
      'earlier'
    >;
  };
}

/** Which graph of which run an activity works in. */
export interface Site {
  readonly name: string;
  readonly digest: string;
  readonly runId: string;
  readonly createdAt: number;
  readonly metadata: Snapshot['metadata'];
  readonly maxIterations: number;
  readonly path?: readonly string[];
  readonly childIds?: readonly string[];
  readonly origin?: string;
}

export interface DeliveryKey {
  readonly childIds?: readonly string[];
  readonly tick: number;
  readonly index: number;
}

/** The part of a run that one delivery can see. */
export interface Job {
  readonly site: Site;
  readonly tick: number;
  readonly iteration: number;
  readonly index: number;
  readonly delivery: Omit<Delivery, 'steps'> & { readonly steps?: Entries<Value> };
  /** By position in the superstep. */
  readonly messages: [number, Message][];
  readonly state: Entries<Write>;
  readonly local: Entries<Write>;
  readonly earlier: { readonly state: Entries<Write>; readonly local: Entries<Write> };
  readonly isAlone: boolean;
  readonly isCollected: boolean;
}

/** Non-strict warnings come back beside the result. */
export type Worked<T> = Outcome<T> & { readonly warnings: readonly Fault[] };

export interface Activities {
  deliver(job: Job): Promise<Worked<Effects>>;
  /** Makes one value of what a join or a map gathered, as a sub-workflow's input. */
  gather(job: Job): Promise<Worked<Value>>;
  route(site: Site, messages: readonly Message[]): Promise<Worked<Route[]>>;
  merge(
    site: Site,
    state: Entries<Write>,
    deliveries: readonly Delivery[],
  ): Promise<Worked<Entries<Write> | undefined>>;
  admit(site: Site, requests: readonly Request[], responses: Answers): Promise<Worked<Answers>>;
}

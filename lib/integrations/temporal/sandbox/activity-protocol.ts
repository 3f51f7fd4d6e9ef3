import type { Answers, Change } from '../../../engine/change';
import type { Route } from '../../../engine/dispatch';
import type { Fault } from '../../../engine/faults';
import type { Delivery, Effects, Message, Request, Value } from '../../../engine/flow';
import type { InboxEntry } from '../../../engine/inbox';
import type { Signal } from '../../../engine/run';
import type { Match, Parsing } from '../../../engine/signals';
import type { FlatDelivery, Snapshot } from '../../../engine/snapshot';
import type { Write } from '../../../engine/state';
import type {
  CallInfo,
  HandlerChange,
  Outcome,
  Shelf,
  Shelving,
  Ticking,
  WireRules,
} from './protocol';

/* What the workflow and its activities say to each other. It is stored in Temporal's histories. */

type Entries<V> = [string, V][];

/** One version of a graph. */
export interface Build {
  readonly version: number;
  readonly digest: string;
}

/** In place of any result, from a worker that has another version of the graph. */
export interface Misdirected {
  readonly otherVersion: Build;
}

/** What a worker has found of a run that it could carry on. */
export interface Checked {
  /** The digest of its tokens. */
  readonly tokens: string;
  /** For a run of a lower version. */
  readonly move?: { readonly change: Change; readonly rules: WireRules };
}

/** Which graph of which run an activity works in. */
export interface Site {
  readonly name: string;
  readonly digest: string;
  /** Format 1 sent none, and had only version 1. */
  readonly version?: number;
  /** A higher version that the run cannot move to. */
  readonly passesOver?: number;
  /** How often workers of other versions leave an ordinary activity to others, before one says so. */
  readonly tries?: number;
  readonly runId: string;
  readonly createdAt: number;
  readonly metadata: Snapshot['metadata'];
  readonly notes?: Snapshot['notes'];
  readonly maxIterations: number;
  readonly path?: readonly string[];
  readonly childIds?: readonly string[];
  readonly origin?: string;
  readonly isUndoing?: true;
}

/** The part of a run that one delivery can see. */
export interface Job {
  readonly site: Site;
  readonly tick: number;
  readonly iteration: number;
  readonly index: number;
  readonly delivery: FlatDelivery;
  /** By position in the superstep. */
  readonly messages: [number, Message][];
  readonly state: Entries<Write>;
  readonly local: Entries<Write>;
  readonly earlier: { readonly state: Entries<Write>; readonly local: Entries<Write> };
  readonly isAlone: boolean;
  readonly isCollected: boolean;
  /** The keys of the run's labels, whose number has a limit. */
  readonly labelKeys?: readonly string[];
  /** For budgets, once a model was called: what the run has used, and each child on the way here. */
  readonly tokens?: readonly number[];
}

export type Ending = Pick<Snapshot, 'status' | 'fault'>;

export type Worked<T> = Outcome<T> & {
  /** Warnings of a workflow that is not strict. */
  readonly warnings: readonly Fault[];
  /** What the handler has recorded, and no signal has brought. */
  readonly changes?: readonly HandlerChange[];
  /** Set if the execution should take no more signals. */
  readonly isFull?: true;
  /** Set with a refusal that only says that the `storage` is down. */
  readonly isStoreDown?: true;
};

/** Any of these but the last four may also give `Misdirected`, which `Traffic` deals with. */
export interface Activities {
  /** One attempt. It gives no effects if the delivery is to be sent again, at its `tries.nextAt` if it has one. */
  deliver(job: Job): Promise<Worked<Effects | undefined>>;
  /** Makes one value of what a join or a map gathered, as a sub-workflow's input. */
  gather(site: Site, job: Job): Promise<Worked<Value>>;
  route(site: Site, messages: readonly Message[]): Promise<Worked<Route[]>>;
  merge(
    site: Site,
    state: Entries<Write>,
    deliveries: readonly Delivery[],
  ): Promise<Worked<Entries<Write> | undefined>>;
  admit(site: Site, requests: readonly Request[], responses: Answers): Promise<Worked<Answers>>;
  /** Refuses a signal that the request would not take. */
  admitSignal(site: Site, request: Request, signal: Omit<Signal, 'at'>): Promise<Worked<null>>;
  /** Whether each signal would be taken by its request. */
  fit(site: Site, matches: readonly Match[]): Promise<Worked<boolean[]>>;
  parse(site: Site, matches: readonly Match[]): Promise<Worked<Parsing[]>>;
  /** Asks a node's error edges about a failure that no handler's worker has seen. */
  rescue(
    site: Site,
    job: Job,
    fault: Fault,
    childInput: Value,
  ): Promise<Worked<Effects['failure']>>;
  /** Refuses a run that the worker's graph, classes or tokens could not carry on. */
  check(
    site: Site,
    run: Snapshot,
    unread: readonly InboxEntry[],
    rules: WireRules,
  ): Promise<Worked<Checked>>;
  shelve(site: Site, shelving: Shelving): Promise<Worked<Shelf>>;
  /** Enters the `interceptRun` hooks, and gives what they remember. */
  openCall(site: Site, call: CallInfo): Promise<Worked<Snapshot['notes']>>;
  closeCall(site: Site, call: CallInfo, ending: Ending): Promise<Worked<void>>;
  /** Enqueues the run of a tick, if it is to have one. A worker first saw the tick at `seenAt`. */
  tick(ticking: Ticking, firedAt: number, seenAt: number): Promise<void>;
}

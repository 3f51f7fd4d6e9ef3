import type { Halt } from '../engine/halt';
import type { Run } from '../engine/run';
import type { EnginePort, Scope } from '../engine/scope';
import type { SuperstepError } from '../errors/superstep-error';
import type { Runtime } from '../executors/workflow-context';
import type { Plan } from '../graph/plan';
import type { ChatFile } from '../messages/chat/chat-file';
import type { Codec } from '../messages/codec';
import type { Time } from '../time/time';
import type { LiveEvent } from './events/events';
import type { Permits } from './limits/permits';
import type { Ticket } from './worker/ticket';

/** What the code that calls conditions and handlers needs from the run: a `HeldRun`, or an activity. */
export interface RunPort extends EnginePort {
  /** The outermost workflow's plan. */
  readonly plan: Plan;
  /** Tells this run apart from any other that had, or will have, its id. */
  readonly identity: readonly unknown[];
  readonly metadata: Run['metadata'];
  readonly labels: Run['labels'];
  readonly notes: Run['notes'];
  readonly codec: Codec;
  readonly time: Time;
  readonly runtime: Runtime;
  readonly isStreaming: boolean;
  /** Whether there is a log, and it stores a conversation once however often that is named. */
  readonly keepsPrompts: boolean;
  /** Whether anybody listens. If not, events are not even made. */
  readonly observed: boolean;
  /** Whether another program, with other tokens, may have stored the messages in flight. */
  readonly mayBeStale: boolean;
  /** Whether the run may be what kills its processes, so that the store should know what is under way. */
  readonly isSuspect?: boolean;
  readonly hasTimers?: boolean;
  /** Set if any node has a `limit`. */
  readonly permits?: Permits;
  readonly seq?: number;
  readonly priority?: number | undefined;
  /** Set for a worker's run. */
  readonly ticket?: Ticket | undefined;
  /** Stops the whole run. */
  readonly halt: Halt;
  /** Stops when no new attempt may start. */
  readonly drain: Halt;
  /** During a shutdown, stops `drain` ahead of its time and gives the reason. */
  drainEarly(): SuperstepError | undefined;
  /** Whether the answer to a request came from a call other than the one whose `runtime` this is. */
  isRelayed(requestId: string): boolean;
  /** For a driver that can tell, before a step is saved, that its files do not fit. See `Journal.addFiles`. */
  addFiles?(files: readonly ChatFile[]): Promise<void> | undefined;
  /** For budgets: the tokens of the whole run, and then those of each child on the way through `childIds`. */
  tokensUsed(childIds: readonly string[] | undefined): readonly number[];
  /** For a child that a handler runs, which is no part of `plan`. See `plansOf`. */
  plansOn?(path: readonly string[]): Plan[];
  /** For such a child's limits, which the workflow may not have foreseen. */
  readonly anyPermits?: Permits;
  emit(event: LiveEvent): void;
  save(): Promise<void> | undefined;
  /** The time that timers count from. */
  timersNow(): Promise<number>;
  /** For a driver that runs children: takes their answers while a superstep is open. */
  readonly reception?: {
    listen(pass: () => void): () => void;
    passAnswers(): void;
    readonly isAhead?: boolean;
  };
  /** Wraps the work of each step that is not saved yet, for a driver that may have to hold one back. */
  guardStep?<T>(work: () => Promise<T>): Promise<T>;
  /** The most characters of a failed delivery's input to store, where values are texts. */
  readonly longestInput?: number;
}

export type RunScope = Scope<Plan, RunPort>;

/** The outermost plan, and that of each child on the way to the scope. */
export function plansOf({ port, path = [] }: Pick<RunScope, 'port' | 'path'>): Plan[] {
  return port.plansOn?.(path) ?? plansAlong(port.plan, path);
}

export function plansAlong(first: Plan, path: readonly string[]): Plan[] {
  const plans = [first];
  for (const id of path) plans.push(plans.at(-1)!.nodes.get(id)!.child!);
  return plans;
}

import type { Change, FlowChange } from '../../engine/change';
import type { Flow } from '../../engine/flow';
import type { Fault, Run } from '../../engine/run';
import type { Stage } from '../../engine/settle';
import type { Topology } from '../../engine/topology';
import { SuperstepError } from '../../errors/superstep-error';
import type { Interceptor } from '../../executors/interceptor';
import type { Runtime } from '../../executors/workflow-context';
import type { Plan } from '../../graph/plan';
import type { Codec } from '../../messages/codec';
import type { Task } from '../deliveries/task';
import type { LiveEvent } from '../events/events';
import type { Halt } from '../halt';

/** What the scheduler needs from the call that it works for. */
export interface Session {
  readonly workflowName: string | undefined;
  readonly runId: string;
  /** Tells this run apart from any other that had, or will have, its id. */
  readonly identity: readonly unknown[];
  readonly metadata: Run['metadata'];
  readonly codec: Codec;
  readonly runtime: Runtime;
  readonly isStreaming: boolean;
  /** Whether anybody listens. If not, events are not even made. */
  readonly observed: boolean;
  /** Set when no new delivery may start. */
  readonly draining: SuperstepError | undefined;
  /** During a shutdown, sets `draining` ahead of its time and gives it. */
  drainEarly(): SuperstepError | undefined;
  emit(event: LiveEvent): void;
  record(change: Change): void;
  save(): Promise<void> | undefined;
}

/** A handler may let another run's error through, even that of a run with the same id. */
const sessionOf = new WeakMap<object, Session>();

/** One graph at work within a call: the top level, or a child. */
export class Scope implements Stage {
  readonly strict: boolean;
  readonly interceptors: readonly Interceptor[];
  /** False while what it works on may have been routed, or queued, by an older program. */
  hasCommitted = false;

  constructor(
    readonly session: Session,
    readonly plan: Plan,
    readonly topology: Topology,
    readonly flow: Flow,
    readonly halt: Halt,
    readonly maxIterations: number,
    /** The ids of the children, and of their nodes, that lead here. */
    readonly childIds?: readonly string[],
    readonly path?: readonly string[],
    /** For a child: what it inherits from the delivery that runs it. */
    readonly outer?: { readonly interceptors: readonly Interceptor[]; readonly origin: string },
  ) {
    this.strict = plan.strict;
    this.interceptors = outer
      ? [...new Set([...outer.interceptors, ...plan.interceptors])]
      : plan.interceptors;
  }

  child(task: Task, childId: string, halt: Halt): Scope {
    const { node } = task;
    return new Scope(
      this.session,
      node.child!,
      this.topology.children.get(node.id)!,
      this.flow.children.get(childId)!.flow,
      halt,
      node.child!.maxIterations,
      [...(this.childIds ?? []), childId],
      Object.freeze([...(this.path ?? []), node.id]),
      { interceptors: this.interceptors, origin: task.origin },
    );
  }

  /** Work that outlives a stop ends here: nothing that it does afterwards reaches the run. */
  record(change: FlowChange): void {
    this.halt.check();
    this.session.record(this.childIds ? { ...change, in: this.childIds } : change);
  }

  concurrencyOf(node: string): number {
    return this.plan.nodes.get(node)!.options.concurrency ?? 1;
  }

  failure({ code, message, executorId }: Fault, cause?: unknown): SuperstepError {
    const { path, session } = this;
    const details = { cause, runId: session.runId, executorId, path };
    const error = new SuperstepError(code, message, details);
    sessionOf.set(error, session);
    return error;
  }

  /** Whether `failure` made this, here or in a child. */
  owns(thrown: unknown): thrown is SuperstepError {
    return sessionOf.get(thrown as object) === this.session;
  }
}

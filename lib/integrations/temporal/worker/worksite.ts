import type { Change, SavedStep } from '../../../engine/change';
import { emptyFlow, type Flow } from '../../../engine/flow';
import type { Fault } from '../../../engine/run';
import { topologyOf } from '../../../engine/topology';
import type { Runtime } from '../../../index';
import { Halt } from '../../../runtime/halt';
import { Scope, type Session } from '../../../runtime/supersteps/scope';
import { unsupported, type Graph } from '../graph';
import type { Site } from '../sandbox/protocol';

/** Stands in for a call while one activity runs, so that the local runtime's code does the work. */
export class Worksite implements Session {
  readonly halt = new Halt();
  readonly warnings: Fault[] = [];
  readonly isStreaming = false;
  readonly observed = false;
  readonly draining = undefined;
  /** Stores a step, or throws at once. Only an ordinary activity has a way, and sets it here. */
  saveStep = (_step: SavedStep): Promise<void> => {
    throw unsupported('A step in a cheap node', 'Leave `cheap` out for this node');
  };
  private saving: Promise<void> | undefined;
  private flow = emptyFlow();

  constructor(
    private readonly graph: Graph,
    private readonly site: Site,
    readonly runtime: Runtime,
  ) {}

  get workflowName(): string {
    return this.site.name;
  }

  get runId(): string {
    return this.site.runId;
  }

  get identity(): unknown[] {
    return [this.site.name, this.site.runId, this.site.createdAt];
  }

  get metadata() {
    return this.site.metadata;
  }

  get codec() {
    return this.graph.codec;
  }

  /** The graph at the site, with as much of its flow as the activity was sent. */
  scopeWith(part: Partial<Flow>): Scope {
    const { path, childIds, origin, maxIterations } = this.site;
    let { plan } = this.graph;
    let topology = topologyOf(this.graph.shape);
    const interceptors = [];
    for (const id of path ?? []) {
      interceptors.push(...plan.interceptors);
      plan = plan.nodes.get(id)!.child!;
      topology = topology.children.get(id)!;
    }
    this.flow = { ...emptyFlow(), ...part };
    const outer = origin === undefined ? undefined : { interceptors, origin };
    return new Scope(
      this,
      plan,
      topology,
      this.flow,
      this.halt,
      maxIterations,
      childIds,
      path,
      outer,
    );
  }

  record(change: Change): void {
    if (change.op === 'warn') this.warnings.push(change.fault);
    if (change.op !== 'step') return;
    this.saving = this.saveStep(change);
    (this.flow.superstep!.deliveries[0]!.steps ??= new Map()).set(change.name, change.value);
  }

  save(): Promise<void> | undefined {
    return this.saving;
  }

  drainEarly(): undefined {}

  /** Live events stay in the process that makes them, and no subscriber is here. */
  emit(): void {}
}

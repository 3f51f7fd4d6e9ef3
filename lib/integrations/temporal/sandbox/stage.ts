import type { FlowChange } from '../../../engine/change';
import type { Flow } from '../../../engine/flow';
import type { Fault } from '../../../engine/run';
import type { Stage } from '../../../engine/settle';
import { topologyOf, type Topology } from '../../../engine/topology';
import { SuperstepError } from '../../../errors/superstep-error';
import { fromRefusal } from './payloads';
import type { GraphRules, NodeRules, Site, Worked } from './protocol';
import type { RunBook } from './run-book';
import type { Traffic } from './traffic';

/** One call's work, from its start until the run rests or stops. */
export interface Shift {
  readonly book: RunBook;
  readonly traffic: Traffic;
  /** Set by an interrupt or a cancel. Nothing is recorded after that. */
  stop: SuperstepError | undefined;
}

const indexes = new WeakMap<GraphRules, Map<string, NodeRules>>();

/** One graph at work in the workflow: the top level, or a child. */
export class RemoteStage implements Stage {
  private constructor(
    readonly shift: Shift,
    readonly site: Site,
    private readonly rules: GraphRules,
    readonly topology: Topology,
    readonly flow: Flow,
  ) {}

  static top(shift: Shift): RemoteStage {
    const { run, rules } = shift.book;
    return new RemoteStage(shift, siteOf(shift.book), rules, topologyOf(run.shape), run.flow);
  }

  child(node: string, childId: string, origin: string): RemoteStage {
    const rules = this.rulesOf(node).child!;
    const { path = [], childIds = [] } = this.site;
    const { maxIterations } = rules;
    const site = {
      ...this.site,
      path: [...path, node],
      childIds: [...childIds, childId],
      origin,
      maxIterations,
    };
    const { flow } = this.flow.children.get(childId)!;
    return new RemoteStage(this.shift, site, rules, this.topology.children.get(node)!, flow);
  }

  get strict(): boolean {
    return this.rules.strict;
  }

  get maxIterations(): number {
    return this.site.maxIterations;
  }

  get path(): readonly string[] | undefined {
    return this.site.path;
  }

  rulesOf(node: string): NodeRules {
    if (!indexes.has(this.rules)) indexes.set(this.rules, new Map(this.rules.nodes));
    return indexes.get(this.rules)!.get(node) ?? {};
  }

  concurrencyOf(node: string): number {
    return this.rulesOf(node).concurrency ?? 1;
  }

  record(change: FlowChange): void {
    if (this.shift.stop) throw this.shift.stop;
    this.shift.book.record({ ...change, in: this.site.childIds });
  }

  failure({ code, message, executorId }: Fault): SuperstepError {
    return new SuperstepError(code, message, { executorId, path: this.path });
  }

  /** What an activity gave. Its warnings are recorded, and its refusal is thrown. */
  take<T>(worked: Worked<T>): T {
    for (const fault of worked.warnings) this.record({ op: 'warn', fault });
    if ('refusal' in worked) throw fromRefusal(worked.refusal, this.site.runId);
    return worked.value;
  }
}

export function siteOf({ from: { name, digest, runId }, run, rules }: RunBook): Site {
  const maxIterations = run.maxIterations ?? rules.maxIterations;
  return { name, digest, runId, createdAt: run.createdAt, metadata: run.metadata, maxIterations };
}

import { quote, quoteAll } from '../errors/phrases';
import type { Dispatch, Flow } from './flow';
import type { Fault } from './run';
import type { Join, Topology } from './topology';

/** The sources that have sent, by the target of their join. */
export type Arrivals = ReadonlyMap<string, ReadonlySet<string>>;

/** A join that holds something. */
export interface Holding extends Join {
  /** In declared order. */
  readonly arrived: readonly string[];
}

/** `arrivals` are those of the superstep being routed, which `flow` does not hold yet. */
function holdingJoins(topology: Topology, flow: Flow, arrivals?: Arrivals): Holding[] {
  const targets = [...new Set([...flow.joins.keys(), ...(arrivals?.keys() ?? [])])];
  targets.sort((a, b) => topology.rank.get(a)! - topology.rank.get(b)!);
  return targets.flatMap((target) => {
    const earlier = flow.joins.get(target);
    const now = arrivals?.get(target);
    return topology.joinsInto.get(target)!.flatMap((join) => {
      const arrived = join.sources.filter((source) => now?.has(source) || earlier?.has(source));
      return arrived.length > 0 ? [{ ...join, arrived }] : [];
    });
  });
}

/** The joins that fire, given the other deliveries of this superstep. */
export function firingJoins(
  topology: Topology,
  flow: Flow,
  arrivals?: Arrivals,
  deliveries: readonly Dispatch[] = [],
): Holding[] {
  if (!anyMightFire(topology, flow, arrivals)) return [];
  const holding = holdingJoins(topology, flow, arrivals);
  const isComplete = (join: Holding) => join.arrived.length === join.sources.length;
  const complete = holding.filter(isComplete);
  const live = holding.filter((join) => join.wait === 'live' && !isComplete(join));
  if (live.length === 0) return complete;

  const targetsOf = (joins: readonly Holding[]) => joins.map(({ target }) => target);
  const asking = Array.from(flow.requests.values(), ({ node }) => node);
  const active = [...deliveries.map(({ to }) => to), ...targetsOf(complete), ...asking];
  const awaits = (join: Holding, nodes: readonly string[]) =>
    canStillArrive(topology, holding, join, nodes);
  // Another live join that holds something is sure to fire, so what follows it can still send.
  const free = live.filter((join) => !awaits(join, [...active, ...targetsOf(live)]));
  if (free.length + complete.length + deliveries.length > 0) return [...complete, ...free];

  // In a loop, live joins can wait for each other. One that is part of the circle goes first.
  const stuck = live.filter((join) => !awaits(join, active));
  const isInCircle = (join: Holding) =>
    stuck.every((other) => !awaits(join, [other.target]) || awaits(other, [join.target]));
  const first = stuck.find(isInCircle) ?? stuck[0];
  return first ? [first] : [];
}

/** Counts only, so that a wide join costs nothing in the supersteps that it spends waiting. */
function anyMightFire(topology: Topology, flow: Flow, arrivals: Arrivals | undefined): boolean {
  return [...flow.joins.keys(), ...(arrivals?.keys() ?? [])].some((target) => {
    const heard = (flow.joins.get(target)?.size ?? 0) + (arrivals?.get(target)?.size ?? 0);
    const joins = topology.joinsInto.get(target)!;
    return joins.some(({ wait, sources }) => wait === 'live' || heard >= sources.length);
  });
}

/** Whether work at `nodes` can lead to a missing source of `join` without passing its target. */
function canStillArrive(
  topology: Topology,
  holding: readonly Holding[],
  join: Holding,
  nodes: readonly string[],
): boolean {
  const arrivedAt = ({ sources }: Join) => holding.find((one) => one.sources === sources)?.arrived;
  const missing = new Set(missingFrom(join));
  const unmet = new Map<Join, Set<string>>();
  const reached = new Set(nodes);
  for (const node of reached) {
    if (node === join.target) continue;
    if (missing.has(node)) return true;
    for (const next of topology.successors.get(node) ?? []) reached.add(next);
    for (const gate of topology.joinsFrom.get(node) ?? []) {
      if (!unmet.has(gate))
        unmet.set(gate, new Set(missingFrom({ ...gate, arrived: arrivedAt(gate) ?? [] })));
      const needed = unmet.get(gate)!;
      needed.delete(node);
      if (gate.wait === 'live' || needed.size === 0) reached.add(gate.target);
    }
  }
  return false;
}

function missingFrom({ sources, arrived }: Holding): string[] {
  const present = new Set(arrived);
  return sources.filter((source) => !present.has(source));
}

export interface WaitingJoin extends Holding {
  readonly missing: readonly string[];
}

export function waitingJoins(topology: Topology, flow: Flow): WaitingJoin[] {
  return holdingJoins(topology, flow).map((join) => ({ ...join, missing: missingFrom(join) }));
}

/** For a flow at rest: joins that hold messages which nothing can release any more. */
export function incompleteJoins(topology: Topology, flow: Flow): Fault[] {
  if (flow.joins.size === 0 || flow.requests.size > 0) return [];
  const outcome =
    topology.end === undefined
      ? "the messages that it holds were not delivered. If a source may be skipped, pass { wait: 'live' } to addFanInEdges"
      : 'it did not fire. If a source may be skipped, give each source an edge of its own';
  return waitingJoins(topology, flow).map((join) => ({
    code: 'JOIN_INCOMPLETE',
    executorId: join.target,
    message: `The join into ${quote(join.target)} never heard from ${quoteAll(join.missing)}, so ${outcome}.`,
  }));
}

import { quote, quoteAll } from '../errors/phrases';
import type { GraphModel } from '../graph/model';
import type { Fault } from './faults';
import type { Dispatch, Flow } from './flow';
import { canStillArrive, missingFrom, type Holding } from './live-joins';
import type { Topology } from './topology';

/** The sources that have sent, by the target of their join. */
export type Arrivals = ReadonlyMap<string, ReadonlySet<string>>;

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
  const awaits = canStillArrive(topology, holding);
  // Another live join that holds something is sure to fire, so what follows it can still send.
  const sure = new Set([...active, ...targetsOf(live)]);
  const free = live.filter((join) => !awaits(join, sure));
  if (free.length + complete.length + deliveries.length > 0) return [...complete, ...free];

  // In a loop, live joins can wait for each other. One that is part of the circle goes first.
  const working = new Set(active);
  const stuck = live.filter((join) => !awaits(join, working));
  const follows = (join: Holding, { target }: Holding) => awaits(join, new Set([target]));
  const isInCircle = (join: Holding) =>
    stuck.every((other) => !follows(join, other) || follows(other, join));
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

export interface WaitingJoin extends Holding {
  readonly missing: readonly string[];
}

export function waitingJoins(topology: Topology, flow: Flow): WaitingJoin[] {
  return holdingJoins(topology, flow).map((join) => ({ ...join, missing: missingFrom(join) }));
}

/** For a flow at rest: joins that hold messages which nothing can release any more. */
export function incompleteJoins(topology: Topology, flow: Flow, model: GraphModel): Fault[] {
  if (flow.joins.size === 0 || flow.requests.size > 0) return [];
  const outcome = model.joinsHoldData
    ? "the messages that it holds were not delivered. If a source may be skipped, pass { wait: 'live' } to addFanInEdges"
    : 'it did not fire. If a source may be skipped, give each source an edge of its own';
  return waitingJoins(topology, flow).map((join) => ({
    code: 'JOIN_INCOMPLETE',
    executorId: join.target,
    message: `The join into ${quote(join.target)} never heard from ${quoteAll(join.missing)}, so ${outcome}.`,
  }));
}

import type { Shape } from '../graph/shape';
import { superstepsOf, type Flow } from './flow';
import { topologyOf, type Topology } from './topology';

/** The sources that a move adds to a join which the flow is heading for, and that it is too far on to reach. */
export function passedSources(
  shape: Shape,
  old: Shape,
  flow: Flow,
): [source: string, target: string][] {
  const [topology, before] = [topologyOf(shape), topologyOf(old)];
  const keyIn = ({ formerIds }: Topology, ...ids: string[]) =>
    JSON.stringify(ids.map((id) => formerIds.get(id) ?? id));
  const awaited = (one: Topology) =>
    [...one.joinsInto.values()].flat().filter(({ wait }) => wait === 'all');
  const known = new Set(
    awaited(before).flatMap(({ sources, target }) =>
      sources.map((one) => keyIn(before, one, target)),
    ),
  );
  const ahead = nodesAhead(topology, flow);
  return awaited(topology).flatMap(({ sources, target }) => {
    const arrives = (source: string) => ahead.has(source) || flow.joins.get(target)?.has(source);
    if (!sources.some(arrives)) return [];
    return sources
      .filter((source) => !arrives(source) && !known.has(keyIn(topology, source, target)))
      .map((source): [string, string] => [source, target]);
  });
}

/** The nodes from which a message may still come. */
function nodesAhead({ successors, joinsFrom }: Topology, flow: Flow): Set<string> {
  const ahead = new Set([
    ...flow.messages.map((one) =>
      one.kind === 'sent' ? one.from : one.kind === 'answer' ? one.request.node : one.to,
    ),
    ...[...flow.requests.values(), ...flow.children.values()].map(({ node }) => node),
    ...Array.from(flow.batches.values(), ({ worker }) => worker),
    ...superstepsOf(flow).flatMap(({ deliveries }) =>
      deliveries.map(({ dispatch }) => dispatch.to),
    ),
  ]);
  for (const node of ahead) {
    for (const next of successors.get(node) ?? []) ahead.add(next);
    for (const { target } of joinsFrom.get(node) ?? []) ahead.add(target);
  }
  return ahead;
}

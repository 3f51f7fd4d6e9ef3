import { quote, quoteAll } from '../errors/phrases';
import { EdgeDuplicationError, GraphConnectivityError } from '../errors/validation-errors';
import { linksOf } from './edges';
import type { Plan } from './plan';

export function checkNoDuplicateEdge({ edges }: Plan): void {
  const targets = new Map<string, Set<string>>();
  for (const [from, to] of edges.flatMap(linksOf)) {
    const known = targets.get(from) ?? new Set();
    if (known.has(to)) {
      throw new EdgeDuplicationError(
        `The edge from ${quote(from)} to ${quote(to)} is added twice. ` +
          'Keep one, and combine any conditions in it.',
        { executorId: from },
      );
    }
    targets.set(from, known.add(to));
  }
}

export function checkReachable({ start, nodes }: Plan): void {
  const reached = new Set([start]);
  for (const node of reached) {
    for (const { group, targets } of node.outlets) {
      for (const target of targets) reached.add(target);
      if (group.kind === 'map') reached.add(nodes.get(group.to)!);
    }
  }
  if (reached.size === nodes.size) return;
  const stranded = [...nodes.values()].filter((node) => !reached.has(node)).map(({ id }) => id);
  throw new GraphConnectivityError(
    `No path leads from the start, ${quote(start.id)}, to ${quoteAll(stranded)}. ` +
      'Add an edge that does, or choose another start.',
    { executorId: stranded[0] },
  );
}

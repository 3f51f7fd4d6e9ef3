import { quote, quoteAll } from '../errors/phrases';
import type { Fault } from './faults';
import { entryOf, type Delivery } from './flow';

export interface Conflicts {
  readonly faults: readonly Fault[];
  /** The writers, and the later deliveries of their nodes, which saw what they wrote. */
  readonly deliveries: readonly number[];
}

/**
 * Keys that one delivery sets or deletes while a concurrent one also writes them. Unless
 * `appendsMerge`, two appends conflict as well.
 */
export function stateConflicts(
  deliveries: readonly Delivery[],
  isConcurrent: (node: string) => boolean,
  appendsMerge: boolean,
): Conflicts {
  const keys = new Map<string, { label: string; reset: boolean; writers: number[] }>();
  deliveries.forEach(({ dispatch, effects }, index) => {
    for (const scope of ['state', 'local'] as const) {
      for (const [key, write] of effects![scope] ?? []) {
        const identity = JSON.stringify([scope === 'local' ? dispatch.to : null, key]);
        const entry = entryOf(keys, identity, () => {
          return { label: `${scope} key ${quote(key)}`, reset: false, writers: [] as number[] };
        });
        entry.reset ||= !appendsMerge || write.reset === true;
        entry.writers.push(index);
      }
    }
  });
  const faults: Fault[] = [];
  const tainted = new Set<number>();
  for (const { label, reset, writers } of keys.values()) {
    if (!reset || writers.length < 2) continue;
    const nodes = [...new Set(writers.map((index) => deliveries[index]!.dispatch.to))];
    if (nodes.length === 1 && !isConcurrent(nodes[0]!)) continue;
    for (const index of writers) tainted.add(index);
    const message =
      `The ${label} was written by concurrent deliveries of ${quoteAll(nodes)} in one superstep. ` +
      `Give each its own key, use ${appendsMerge ? 'append' : 'a reducer'}, or order the writers with an edge.`;
    faults.push({ code: 'STATE_CONFLICT', message, executorId: nodes[0] });
  }
  for (const index of tainted) {
    const node = deliveries[index]!.dispatch.to;
    if (deliveries[index + 1]?.dispatch.to === node && !isConcurrent(node)) tainted.add(index + 1);
  }
  return { faults, deliveries: [...tainted] };
}

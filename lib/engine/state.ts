import type { Value } from './flow';

/**
 * The net effect of writes to one key: `set` resets with a value, `delete` resets without one, and
 * `append` adds items. They stay apart from the value because the engine cannot open it.
 */
export interface Write {
  readonly reset?: true;
  readonly value?: Value;
  items?: Value[];
}

/** Adds a write to those of a delivery, or of a node, that are not committed yet. */
export function stackWrite(pending: Map<string, Write>, key: string, write: Write): void {
  const earlier = pending.get(key);
  // Copied, because a recorded write must stay as it was when later items are added.
  if (write.reset || !earlier) pending.set(key, { ...write, items: write.items?.slice() });
  else for (const item of write.items ?? []) (earlier.items ??= []).push(item);
}

export function commitWrite(cells: Map<string, Write>, key: string, write: Write): void {
  if (write.value === undefined && !write.items) cells.delete(key);
  else stackWrite(cells, key, write);
}

/** What a reader sees through layers of writes, the newest first. */
export function visibleValue(
  layers: readonly (ReadonlyMap<string, Write> | undefined)[],
  key: string,
): { value: Value; lists: Value[][] } {
  const lists: Value[][] = [];
  for (const layer of layers) {
    const write = layer?.get(key);
    if (write?.items) lists.unshift(write.items);
    if (write?.reset) return { value: write.value, lists };
  }
  return { value: undefined, lists };
}

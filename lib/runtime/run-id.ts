import { randomUUID } from 'node:crypto';

let lastMs = 0;
let counter = 0;

/** A version 7 UUID. These sort by time, so a list in order of id is in order of creation. */
export function newRunId(): string {
  const now = Date.now();
  if (now > lastMs || ++counter > 0xfff) [lastMs, counter] = [Math.max(now, lastMs + 1), 0];
  const time = lastMs.toString(16).padStart(12, '0');
  const sequence = counter.toString(16).padStart(3, '0');
  return `${time.slice(0, 8)}-${time.slice(8)}-7${sequence}-${randomUUID().slice(19)}`;
}

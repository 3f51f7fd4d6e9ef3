// Imported rather than global, so that a user's fake timers cannot stall the scheduler.
import { performance } from 'node:perf_hooks';
import { setImmediate } from 'node:timers';

const SLICE_MS = 3;

let nextTurn: Promise<void> | undefined;
let sliceEnd = 0;

export function now(): number {
  return performance.now();
}

/** To a hundredth of a millisecond, which keeps stored durations short. */
export function msSince(started: number): number {
  return Math.round((now() - started) * 100) / 100;
}

/**
 * Gives a promise to await once runs have kept the event loop for a few milliseconds. Handlers that
 * only ever resolve promises would otherwise starve timers and I/O. All runs share one slice.
 */
export function turnIfDue(): Promise<void> | undefined {
  if (nextTurn) return now() > sliceEnd ? nextTurn : undefined;
  sliceEnd = now() + SLICE_MS;
  nextTurn = new Promise((resolve) =>
    setImmediate(() => {
      nextTurn = undefined;
      resolve();
    }),
  );
  return undefined;
}

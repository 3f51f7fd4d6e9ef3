// Imported rather than global, so that a user's fake timers cannot stall the scheduler.
import { performance } from 'node:perf_hooks';
import { setImmediate } from 'node:timers';

const SLICE_MS = 3;
/** How many runs, or deliveries of one superstep, start before any of them gets to go on. */
export const WAVE = 64;

let nextTurn: Promise<void> | undefined;
let sliceEnd = 0;

/** Resolves after every promise that can settle now has done so. */
export function eventLoopTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

/**
 * Gives a promise to await once runs have kept the event loop for a few milliseconds. Handlers that
 * only ever resolve promises would otherwise starve timers and I/O. All runs share one slice.
 */
export function turnIfDue(): Promise<void> | undefined {
  if (nextTurn) return performance.now() > sliceEnd ? nextTurn : undefined;
  sliceEnd = performance.now() + SLICE_MS;
  nextTurn = new Promise((resolve) =>
    setImmediate(() => {
      nextTurn = undefined;
      resolve();
    }),
  );
  return undefined;
}

let burst = 0;
let lastWave: Promise<void> | undefined;

/**
 * Of runs that are started in one go, each wave after the first gets a turn of the event loop to wait
 * for. Otherwise they would all advance in step, and none would end, or free its memory, before the rest.
 */
export function waveOfRun(): Promise<void> | undefined {
  if (burst === 0) void Promise.resolve().then(() => ([burst, lastWave] = [0, undefined]));
  if (burst > 0 && burst % WAVE === 0) {
    lastWave = Promise.resolve(lastWave).then(eventLoopTurn);
  }
  burst++;
  return lastWave;
}

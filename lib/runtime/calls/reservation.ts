import type { Run } from '../../engine/run';
import type { Host } from '../host';
import type { Caller } from './caller';

/*
 * A queued input runs with the `runtime` of its own call. If that call waits in another process,
 * the holder reserves the run for it and lets go.
 */

/** How long a call gets to take the run. Past that it counts as dead, and its input runs without it. */
export const RESERVATION_MS = 5000;

/** Whether `holder` should reserve the run for the call of the input that is due. */
export function mustReserve({ runtimes }: Host, run: Run, holder: Caller): boolean {
  const isAwaited = run.unattended === 0 && run.reservedUntil === undefined;
  return isAwaited && !runtimes.has(run.flow.queued[0]!.caller, holder);
}

/** Whether the run is reserved for a call in another process. */
export function isReserved({ runtimes, time }: Host, run: Run, caller: Caller): boolean {
  if (run.reservedUntil === undefined || run.reservedUntil <= time.now()) return false;
  return !runtimes.has(run.flow.queued[0]?.caller, caller);
}

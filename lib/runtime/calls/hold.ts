import { runTaken } from '../../errors/run-errors';
import { hasCode } from '../../errors/superstep-error';
import type { Host } from '../host';
import type { Caller } from './caller';
import { HeldRun } from './held-run';

/**
 * Holds the run while `action` works. Gives nothing if another call has the run, here or elsewhere,
 * or takes it before this one has begun.
 */
export async function withRun<T extends object | boolean>(
  host: Host,
  runId: string,
  caller: Caller,
  force: boolean,
  action: (held: HeldRun) => Promise<T | undefined>,
): Promise<T | undefined> {
  for (let holder; (holder = host.held.get(runId)); await holder.ended()) {
    if (force) holder.halt.stop(runTaken(runId));
    else if (!holder.isEnding) return undefined;
  }
  const held = new HeldRun(host, runId, caller);
  try {
    const journal = await host.store.acquire(runId, force);
    if (!journal) return undefined;
    held.attach(journal);
    return await action(held);
  } catch (error) {
    if (held.hasBegun || !hasCode(error, 'RUN_BUSY')) throw error;
    return undefined;
  } finally {
    await held.close();
  }
}

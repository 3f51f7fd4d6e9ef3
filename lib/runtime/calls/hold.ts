import type { ClaimedRun } from '../../checkpoints/storage-work';
import { runTaken, stoppedBeforeStored } from '../../errors/run-errors';
import { hasCode, type SuperstepError } from '../../errors/superstep-error';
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
  how: 'if free' | 'by force' | ClaimedRun,
  action: (held: HeldRun) => Promise<T | undefined>,
): Promise<T | undefined> {
  for (let holder; (holder = host.held.get(runId)); await holder.ended()) {
    // A claim may only be putting a signal by, which makes the run busy for nobody.
    if (how === 'if free' && holder.caller.claim) await untilBegun(holder, caller);
    // The claim has won the lease back, so no heartbeat would tell a call here that it had lost the run.
    if (typeof how === 'object' && holder.hasBegun && holder.journal.isBehind(how.head.length))
      holder.halt.stop(runTaken(runId));
    if (how === 'by force') holder.halt.stop(runTaken(runId));
    else if (!holder.isEnding) return undefined;
    // That call shares this process's lease, and is about to release it.
    else if (typeof how === 'object') how = 'if free';
  }
  const held = new HeldRun(host, runId, caller);
  try {
    const journal = await (typeof how === 'object'
      ? host.store.open(how)
      : host.store.acquire(runId, how === 'by force'));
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

function untilBegun(holder: HeldRun, caller: Caller): Promise<void> {
  return caller.halt.race(holder.begun()).catch((reason: SuperstepError) => {
    throw caller.place ? reason : stoppedBeforeStored(reason);
  });
}

import { awaitsAbandonment } from '../../engine/abandoning';
import { isEarly, isUnfinished, type Run } from '../../engine/run';
import { interrupted } from '../../errors/run-errors';
import type { Host } from '../host';
import { Tracker } from '../runs/tracker';
import type { Caller } from './caller';
import { carryOn } from './carry-on';
import { withRun } from './hold';
import { isReserved } from './reservation';
import type { RunResult } from './run-result';
import { outcomeOf } from './stopping';

/** Follows an accepted call's run to its next rest, and takes the run up if its holder lets go first. */
export async function follow(
  host: Host,
  runId: string,
  caller: Caller,
): Promise<RunResult | undefined> {
  const { position, seq } = caller.place!;
  const isDone = (run: Run) =>
    run.seq >= seq &&
    run.inboxRead >= position &&
    !isUnfinished(run.status) &&
    !awaitsAbandonment(run);
  const tracker = new Tracker(host, runId, seq, caller.halt, caller.listener, isDone);
  caller.isForWorkInFlight = false;
  for (;;) {
    // A caller who hears no events needs no log, only the end of the call at work here.
    for (let holder; !caller.listener && (holder = host.held.get(runId));) {
      await caller.halt.race(holder.ended());
      if (holder.isSaved && isDone(holder.run)) return outcomeOf(host, runId, holder.run, caller);
    }
    const run = await tracker.update();
    if (isDone(run)) return outcomeOf(host, runId, run, caller);
    // The entry is stored, so whoever recovers the run will apply it.
    if (host.shutdowns > 0) throw interrupted('a shutdown');
    const mayTake = () => !isReserved(host, run, caller) && !isEarly(run, host.store.clock.now());
    // Nobody waits for a detached call, so it would hold on to a queued run for nothing.
    if (caller.onAccepted && run.status === 'QUEUED') return undefined;
    if (mayTake()) {
      const result = await withRun(host, runId, caller, 'if free', async (held) => {
        const latest = await tracker.catchUp();
        return isDone(latest) ? outcomeOf(host, runId, latest, caller) : carryOn(held);
      });
      if (result) return result;
      // The caller has heard the events of whatever work it did itself.
      tracker.skipTo(caller.place!.seq);
    }
    // Without storage, a run that another follower has taken up is forgotten when it ends.
    if (!host.held.has(runId)) await tracker.pause(({ isHeld }) => !isHeld && mayTake());
  }
}

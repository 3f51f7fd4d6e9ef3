import { isOver, isResting, isWorking } from '../../engine/run';
import type { Caller } from '../calls/caller';
import type { EventRange } from '../driver';
import type { Host } from '../host';
import { Tracker } from './tracker';

export async function watchRun(
  host: Host,
  runId: string,
  { after, upTo, pace }: EventRange,
  caller: Caller,
): Promise<void> {
  const tracker = new Tracker(host, runId, after, caller.halt, caller.listener);
  tracker.pace = pace;
  if (upTo !== undefined) return void (await tracker.catchUp(undefined, upTo));
  for (;;) {
    const run = await tracker.update();
    // Left open, the watch of a run that works elsewhere would keep this process alive.
    if (host.shutdowns > 0 || (!host.store.durable && isOver(run))) return;
    // An answer that is stored and not yet applied will move a waiting run again.
    const posted = await host.store.posted(runId);
    const goesOn = isWorking(run.status) || run.status === 'QUEUED';
    if (isResting(run.status) ? posted <= run.inboxRead : !goesOn) return;
    await tracker.pause();
  }
}

import { outlasting } from '../../checkpoints/outages';
import type { RunPulse } from '../../checkpoints/storage-work';
import type { Halt } from '../../engine/halt';
import { isOver, needsNobody, type Run } from '../../engine/run';
import { quote } from '../../errors/phrases';
import { hasCode, SuperstepError } from '../../errors/superstep-error';
import { RunResult } from '../calls/run-result';
import type { Host } from '../host';

const AWAITED = { isAwaited: true };

/** Gives the run once only a call could move it. A deploy, a crash or an outage on the way is waited out. */
export async function waitForRun(host: Host, runId: string, halt: Halt): Promise<RunResult> {
  const { store, time, codec } = host;
  const look = () => halt.race(store.peek(runId));
  const ended = store.justEnded(runId);
  if (ended) return new RunResult(runId, ended, codec, 0);
  try {
    let { run, inbox } = await look();
    while (needsNobody(run) || inbox.unread.length > 0) {
      if (host.shutdowns > 0) throw stoppedWaiting(runId, 'a shutdown');
      await outlasting(() => untilStill(host, runId, halt), time, halt, AWAITED);
      if (isForgotten(host, run)) return new RunResult(runId, run, codec, 0);
      ({ run, inbox } = await outlasting(look, time, halt, AWAITED));
    }
    await host.settled(runId);
    return new RunResult(runId, run, codec, 0);
  } catch (error) {
    const isOwnStop = halt.reason && (error === halt.reason || hasCode(error, 'STORAGE_FAILED'));
    throw isOwnStop ? stoppedWaiting(runId, 'its signal', halt.reason!.cause) : error;
  }
}

export async function nextMark(
  { store }: Host,
  runId: string,
  last: string | undefined,
  halt: Halt,
) {
  const markOf = (pulse?: RunPulse) => (pulse ? `${pulse.length}.${pulse.posted}` : '');
  return markOf(await store.until(runId, (pulse) => markOf(pulse) !== last, halt));
}

/** Follows the run without loading it, until it may have stopped. One that works in this process needs no poll. */
async function untilStill(host: Host, runId: string, halt: Halt): Promise<void> {
  const isStill = (pulse: RunPulse | undefined) =>
    !pulse || (!needsNobody(pulse) && !pulse.hasInbox) || host.shutdowns > 0;
  for (let goesOn = true; goesOn && host.shutdowns === 0;) {
    const holder = host.held.get(runId);
    await (holder ? halt.race(holder.ended()) : host.pauses.until(runId, isStill, halt));
    goesOn = holder ? holder.isSaved && needsNobody(holder.run) : host.held.has(runId);
  }
}

/** Without storage, `run` is the live value, which outlasts the store's memory of it. */
function isForgotten({ store }: Host, run: Run): boolean {
  return !store.durable && isOver(run);
}

export function stoppedWaiting(runId: string, by: string, cause?: unknown): SuperstepError {
  const message = `The wait for run ${quote(runId)} was ended by ${by}. The run is not affected.`;
  return new SuperstepError('INTERRUPTED', message, { runId, cause });
}

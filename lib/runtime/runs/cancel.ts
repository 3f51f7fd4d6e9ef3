import { isWorking } from '../../engine/run';
import { cancelled, runBusy } from '../../errors/run-errors';
import { hasCode } from '../../errors/superstep-error';
import { Caller, type CallOptions } from '../calls/caller';
import { HeldRun } from '../calls/held-run';
import { withRun } from '../calls/hold';
import { storeCancel } from '../calls/stopping';
import type { Host } from '../host';

/** Longer than a live holder's heartbeat. One that has not heard a cancel by then is overruled. */
const CANCEL_PATIENCE_MS = 3000;
const FIRST_PAUSE_MS = 25;
const LONGEST_PAUSE_MS = 400;

type Cancelling = Pick<CallOptions, 'by' | 'runtime'>;

export async function cancelRun(host: Host, runId: string, options: Cancelling): Promise<void> {
  const { store, time } = host;
  const { by } = options;
  let sent: { position: number; at: number } | undefined;
  const isApplied = (read: number) => sent !== undefined && read >= sent.position;
  // Each way out comes as soon as the run is cancelled, since it may be given new input at once.
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    const local = host.held.get(runId);
    // Once the cancel is in the inbox, whoever holds the run next applies it and spares what follows.
    if (local?.hasBegun && local.run.status === 'UNDOING' && !local.isEnding) return;
    if (local && !sent) return cancelHere(local, options);
    const isOverdue = sent !== undefined && time.msSince(sent.at) > CANCEL_PATIENCE_MS;
    const cancel = async (held: HeldRun) => {
      if (!sent) held.cancelledHere ??= { by, isStored: false };
      if (!isApplied(held.run.inboxRead)) await storeCancel(held, await held.journal.inbox());
      return true;
    };
    if (await withRun(host, runId, new Caller(options), isOverdue ? 'by force' : 'if free', cancel))
      return;
    if ((await store.pulses([runId]))[0]?.status === 'UNDOING') return;
    if (!sent) {
      const position = (await store.posted(runId)) + 1;
      if (await store.post(runId, position, { kind: 'cancel', by })) {
        sent = { position, at: time.stopwatch() };
      }
    }
    await time.pause(pauseMs);
    if (sent && (await store.hasRead(runId, sent.position))) return;
  }
}

async function cancelHere(local: HeldRun, options: Cancelling): Promise<void> {
  const { host, runId } = local;
  const cancel = (local.cancelledHere ??= { by: options.by, isStored: false });
  // A call that has stored its end may have let go already, and the run gone on elsewhere.
  const isStale =
    host.store.durable && (cancel.isStored || (local.hasBegun && !isWorking(local.run.status)));
  local.halt.stop(cancelled(runId));
  await local.ended();
  if (cancel.isStored && !isStale) return;
  // The run came to rest first. With a queue, an input may have reached its inbox meanwhile.
  const hasFinished = local.hasBegun && local.isSaved && local.run.status === 'IDLE';
  if (hasFinished && !isStale && !host.plan.queueInputs) return;
  await cancelRun(host, runId, options).catch((error: unknown) => {
    // Without storage, a run is forgotten when it ends.
    if (!local.hasBegun || !hasCode(error, 'UNKNOWN_RUN')) throw error;
  });
}

export async function deleteRun(host: Host, runId: string): Promise<void> {
  await host.settled(runId);
  if (!host.held.has(runId)) {
    const claim = new HeldRun(host, runId, new Caller({}));
    if (await host.store.delete(runId).finally(() => claim.close()))
      return host.alarms.forget(runId);
  }
  throw runBusy(runId, 'Cancel it before you delete it');
}

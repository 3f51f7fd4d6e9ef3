import { isOver, isResting } from '../engine/run';
import { cancelled, interrupted, runBusy } from '../errors/run-errors';
import { hasCode, type SuperstepError } from '../errors/superstep-error';
import { Call } from './call';
import { Caller, type CallOptions } from './caller';
import { now } from './event-loop';
import { Halt } from './halt';
import type { Host } from './host';
import { carryOn, withRun } from './resume';
import { storeCancel } from './stopping';
import { Tracker } from './tracker';

/** Longer than a live holder's heartbeat. One that has not heard a cancel by then is overruled. */
const CANCEL_PATIENCE_MS = 3000;
const CANCEL_POLL_MS = 50;
const RECOVERY_PAGE = 200;

export interface Recovery {
  readonly resumed: string[];
  /** Runs that could not be resumed, such as those of a changed graph. They are untouched. */
  readonly refused: { runId: string; error: SuperstepError }[];
}

export async function watchRun(
  host: Host,
  runId: string,
  after: number,
  caller: Caller,
): Promise<void> {
  const tracker = new Tracker(host, runId, after, caller.halt, caller.listener);
  for (;;) {
    const run = await tracker.update();
    if (!host.store.durable && isOver(run)) return;
    // An answer that is stored and not yet applied will move a waiting run again.
    const { posted } = await host.store.mailCount(runId);
    if (isResting(run.status) ? posted <= run.inboxRead : run.status !== 'IN_PROGRESS') return;
    await tracker.pause();
  }
}

export async function cancelRun(host: Host, runId: string): Promise<void> {
  const clock = new Halt();
  let sent: { position: number; at: number } | undefined;
  // Each way out comes as soon as the run is cancelled, since it may be given new input at once.
  for (;;) {
    const local = host.calls.get(runId);
    if (local) {
      local.halt.stop(cancelled(runId));
      await local.ended();
      if (local.journal && isOver(local.run) && local.journal.savedSeq === local.run.seq) return;
      continue;
    }
    const takeOver = sent !== undefined && now() - sent.at > CANCEL_PATIENCE_MS;
    const cancel = async ({ journal }: Call) => {
      if (!sent || journal.run.inboxRead < sent.position) await storeCancel(journal, runId);
      return true;
    };
    if (await withRun(host, runId, new Caller({ takeOver }), cancel)) return;
    if (!sent) {
      const position = (await host.store.mailCount(runId)).posted + 1;
      if (await host.store.post(runId, position, { kind: 'cancel' }))
        sent = { position, at: now() };
    }
    await clock.sleep(CANCEL_POLL_MS);
    if (sent && (await host.store.mailCount(runId)).read >= sent.position) return;
  }
}

export async function deleteRun(host: Host, runId: string): Promise<void> {
  await host.settled(runId);
  if (!host.calls.has(runId)) {
    const claim = new Call(host, runId, new Caller({}));
    if (await host.store.delete(runId).finally(() => claim.close())) return;
  }
  throw runBusy(runId, 'Cancel it before you delete it');
}

export async function recoverRuns(host: Host, options: CallOptions): Promise<Recovery> {
  const recovery: Recovery = { resumed: [], refused: [] };
  for (let after: string | undefined; ;) {
    const page = await host.store.list({ abandoned: true, after, limit: RECOVERY_PAGE });
    for (const { runId } of page) {
      if (host.shutdowns > 0) return recovery;
      try {
        if (await recoverRun(host, runId, options)) recovery.resumed.push(runId);
      } catch (error) {
        if (hasCode(error, 'STORAGE_FAILED')) throw error;
        const isGone = (['UNKNOWN_RUN', 'RUN_BUSY', 'CANCELLED'] as const).some((code) =>
          hasCode(error, code),
        );
        if (!isGone) recovery.refused.push({ runId, error: error as SuperstepError });
      }
    }
    if (page.length < RECOVERY_PAGE) return recovery;
    after = page.at(-1)!.runId;
  }
}

/** False if another process was quicker. */
function recoverRun(host: Host, runId: string, options: CallOptions): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const caller = new Caller(options);
    caller.onAccepted = () => resolve(true);
    const resume = async (call: Call) =>
      (call.run.due || (await call.journal.inbox()).unread.length > 0) && carryOn(call);
    withRun(host, runId, caller, resume).then(() => resolve(false), reject);
  });
}

/**
 * For the first half of the grace runs go on, so that short ones finish. In the second no delivery
 * starts, so that those under way are saved rather than repeated. Then the rest are aborted.
 */
export async function shutDown(host: Host, graceMs: number): Promise<void> {
  host.shutdowns++;
  const finished = new Halt();
  const each = (action: (call: Call) => void) => [...host.calls.values()].forEach(action);
  const escalate = async () => {
    if (graceMs > 0) await finished.sleep(graceMs / 2);
    each((call) => call.drain());
    if (graceMs > 0) await finished.sleep(graceMs / 2);
    each((call) => call.halt.stop(call.drain()));
  };
  escalate().catch(() => {});
  while (host.calls.size + host.underWay.size > 0) {
    const ends = Array.from(host.calls.values(), (call) => call.ended());
    await Promise.allSettled([...ends, ...host.underWay]);
  }
  finished.stop(interrupted('a shutdown'));
  host.shutdowns--;
}

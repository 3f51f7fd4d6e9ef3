import { upToCancel } from '../../engine/inbox';
import { isUnfinished } from '../../engine/run';
import { cancelled, runTaken } from '../../errors/run-errors';
import type { SuperstepError } from '../../errors/superstep-error';
import type { RunStatus } from '../../executors/run-status';
import type { HeldRun } from './held-run';

/**
 * The error for a call that has lost its run while it stopped for `error`. One that was slow to hear
 * a cancel loses the run to the canceller, and still ends as cancelled.
 */
export async function errorOfLoss(held: HeldRun, error: SuperstepError): Promise<SuperstepError> {
  const status = held.isUndoing ? undefined : await fateOfWork(held).catch(() => undefined);
  if (!status) return error;
  if (status !== 'CANCELLED' && status !== 'UNDOING') return runTaken(held.runId);
  held.audience.publishUnsaved([{ type: 'status', seq: held.journal.savedSeq, status }]);
  return error.code === 'CANCELLED' ? error : cancelled(held.runId);
}

/** The first status that has ended the call's work since, or that a stored cancel is about to give. */
async function fateOfWork({ host, runId, journal }: HeldRun): Promise<RunStatus | undefined> {
  const { savedSeq } = journal;
  const reader = await host.store.readerBefore(runId, savedSeq);
  // `keepLast` may have dropped the records that would tell.
  if (!reader || reader.run.seq > savedSeq) return undefined;
  // A cancel that leaves the inbox after this look is in the log by then.
  const { inbox } = await host.store.peek(runId);
  for await (const { facts } of reader.advance())
    for (const fact of facts)
      if (fact.type === 'status' && fact.seq > savedSeq && endsWork(fact.status))
        return fact.status;
  if (upToCancel(inbox.unread).length === 0) return undefined;
  return reader.run.undos ? 'UNDOING' : 'CANCELLED';
}

/** Undoing leaves the run unfinished, but puts an end to its work. */
function endsWork(status: RunStatus): boolean {
  return status === 'UNDOING' || !isUnfinished(status);
}

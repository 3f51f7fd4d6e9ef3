import { hasCode, type SuperstepError } from '../../errors/superstep-error';
import type { Runtime } from '../../executors/workflow-context';
import { Caller } from '../calls/caller';
import { carryOn } from '../calls/carry-on';
import type { HeldRun } from '../calls/held-run';
import { withRun } from '../calls/hold';
import type { Host } from '../host';

const RECOVERY_PAGE = 200;

export interface Recovery {
  readonly resumed: string[];
  /** Runs that could not be resumed, such as those of a changed graph. They are untouched. */
  readonly refused: { runId: string; error: SuperstepError }[];
}

export async function recoverRuns(host: Host, runtime: Runtime | undefined): Promise<Recovery> {
  const recovery: Recovery = { resumed: [], refused: [] };
  host.runtimes.unattended = runtime;
  for (let cursor: string | undefined; ;) {
    const page = await host.store.list({ abandoned: true, cursor, limit: RECOVERY_PAGE });
    for (const { runId } of page) {
      if (host.shutdowns > 0) return recovery;
      try {
        if (await recoverRun(host, runId, runtime)) recovery.resumed.push(runId);
      } catch (error) {
        if (hasCode(error, 'STORAGE_FAILED')) throw error;
        const isGone = (['UNKNOWN_RUN', 'RUN_BUSY', 'CANCELLED'] as const).some((code) =>
          hasCode(error, code),
        );
        if (!isGone) recovery.refused.push({ runId, error: error as SuperstepError });
      }
    }
    if (page.length < RECOVERY_PAGE) return recovery;
    cursor = page.at(-1)!.runId;
  }
}

/** False if another process was quicker. */
function recoverRun(host: Host, runId: string, runtime: Runtime | undefined): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const caller = new Caller({ runtime });
    caller.isRecovery = caller.isForWorkInFlight = true;
    caller.onAccepted = () => resolve(true);
    const resume = async (held: HeldRun) =>
      (held.run.due || (await held.journal.inbox()).unread.length > 0) && carryOn(held);
    withRun(host, runId, caller, false, resume).then(() => resolve(false), reject);
  });
}

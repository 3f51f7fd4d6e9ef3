import { reasonOf } from '../../errors/phrases';
import { hasCode, SuperstepError } from '../../errors/superstep-error';
import type { RunInfo } from '../../executors/interceptor';
import type { RunStatus } from '../../executors/run-status';
import { misuse } from '../deliveries/attempt';
import type { Call } from './call';
import type { RunResult } from './run-result';

/** Does a call's work inside its interceptors. One that keeps the work from starting fails the run. */
export async function interceptedRun(
  call: Call,
  advance: () => Promise<RunResult>,
): Promise<RunResult> {
  let outcome: Promise<RunResult> | undefined;
  let status: RunStatus = 'IN_PROGRESS';
  const info: RunInfo = {
    workflowName: call.workflowName,
    runId: call.runId,
    metadata: Object.fromEntries(call.metadata),
    isResumed: call.isResumed,
    runtime: call.runtime,
    get status() {
      return status;
    },
    recall: (wanted) => call.run.notes.find(([key]) => key === wanted)?.[1],
    remember(key, text) {
      if (outcome) throw misuse('remember must be called before next.');
      call.record({ op: 'note', key: String(key), text: String(text) });
    },
  };
  const innermost = async () => {
    try {
      ({ status } = await (outcome ??= advance()));
    } catch (error) {
      status =
        (['INTERRUPTED', 'CANCELLED'] as const).find((one) => hasCode(error, one)) ?? 'FAILED';
      throw error;
    }
  };
  const outermost = call.host.plan.interceptors.reduceRight<() => Promise<void>>(
    (next, one) =>
      one.interceptRun ? async () => void (await one.interceptRun!(info, next)) : next,
    innermost,
  );
  let cause: unknown = new Error('it did not call next');
  await outermost().catch((error: unknown) => (cause = error));
  if (outcome) return outcome;
  const message = `An interceptor kept the run from starting: ${reasonOf(cause)}`;
  call.halt.stop(new SuperstepError('EXECUTOR_FAILED', message, { cause }));
  return (outcome = advance());
}

import type { Inbox } from '../../checkpoints/record';
import type { Journal } from '../../checkpoints/run-store';
import type { Fact } from '../../engine/change';
import { inputsIn } from '../../engine/mail';
import { isOver, isResting, type Run } from '../../engine/run';
import { stopOf } from '../../engine/settle';
import { quote, reasonOf } from '../../errors/phrases';
import { cancelled } from '../../errors/run-errors';
import { hasCode, SuperstepError } from '../../errors/superstep-error';
import type { Host } from '../host';
import type { Call } from './call';
import { RunResult } from './run-result';

/** Stores why a call stopped, and gives the error for its caller: none if the run rests after all. */
export async function storeStop(call: Call, thrown: unknown): Promise<SuperstepError | undefined> {
  const { journal, runId, run } = call;
  const error = call.halt.reason ?? asSuperstepError(thrown);
  error.runId ??= runId;
  call.halt.stop(error);
  try {
    // What finished is kept, and a checkpoint is not mixed with the stop that follows it.
    await journal.save();
    if (isResting(run.status)) return undefined;
    if (error.code === 'RUN_BUSY') return error;
    if (error.code === 'CANCELLED') await storeCancel(journal, runId);
    else {
      journal.record(stopOf(error, error === call.draining));
      await journal.save();
    }
    return error;
  } catch (failure) {
    // Whoever cancelled has lost patience with a busy store, and stores the cancel instead.
    if (error.code === 'CANCELLED' && hasCode(failure, 'RUN_BUSY')) return error;
    if (!hasCode(failure, 'RUN_BUSY')) await storeStorageFailure(call, asSuperstepError(failure));
    return asSuperstepError(failure);
  }
}

/**
 * Nobody awaits a detached run, so its failure would otherwise show only in the store. The error's
 * message is left out, since no redactor has seen it.
 */
export function warnOfFailure({ workflowName, runId }: Call, error: SuperstepError): void {
  if (['INTERRUPTED', 'CANCELLED', 'RUN_BUSY'].includes(error.code)) return;
  const workflow = workflowName === undefined ? '' : ` of ${quote(workflowName)}`;
  const place = error.executorId === undefined ? '' : ` in ${quote(error.executorId)}`;
  const message = `Run ${quote(runId)}${workflow} failed${place}. runs.get gives the reason.`;
  process.emitWarning(message, { type: 'SuperstepWarning', code: error.code });
}

/** Drops the run's work, unless it has none, and whatever waits in its inbox. */
export async function storeCancel(journal: Journal, runId: string, inbox?: Inbox): Promise<void> {
  const { unread, posted } = inbox ?? (await journal.inbox());
  if (unread.length > 0) journal.record({ op: 'inbox', read: posted });
  if (!isOver(journal.run) || inputsIn(unread).length > 0) journal.record(stopOf(cancelled(runId)));
  await journal.save();
}

/** How another call has left the run: its result, or its error. */
export function outcomeOf({ codec }: Host, runId: string, run: Run): RunResult {
  if (isResting(run.status)) return new RunResult(runId, run, codec, run.restSeq);
  const { code, message, ...details } = run.fault!;
  throw new SuperstepError(code, message, { ...details, runId });
}

/** The run in memory is now ahead of its log, so the failure is added to a fresh load of it. */
async function storeStorageFailure(call: Call, error: SuperstepError): Promise<void> {
  try {
    const fresh = await call.host.store.acquire(call.runId, false);
    if (fresh?.run.status === 'IN_PROGRESS') {
      fresh.onSaved = (saved) => call.publish(saved);
      fresh.record(stopOf(error));
      return await fresh.save();
    }
  } catch {
    // The store is still down. The run stays IN_PROGRESS there, so `runs.recover` will find it.
  }
  const { savedSeq: seq } = call.journal;
  const facts: Fact[] = [
    { type: 'failed', seq, fault: error },
    { type: 'status', seq, status: 'FAILED' },
  ];
  call.publish({ facts, index: 0, at: Date.now() });
}

function asSuperstepError(thrown: unknown): SuperstepError {
  if (thrown instanceof SuperstepError) return thrown;
  return new SuperstepError('EXECUTOR_FAILED', `The run failed: ${reasonOf(thrown)}`, {
    cause: thrown,
  });
}

import type { Inbox } from '../../checkpoints/record';
import type { Change, Fact } from '../../engine/change';
import { faultOf, type Fault } from '../../engine/faults';
import { Halt } from '../../engine/halt';
import { upToCancel } from '../../engine/inbox';
import {
  unmerged,
  cancelFor,
  cancelOf,
  setbackOf,
  stopOf,
  type Merging,
} from '../../engine/lifecycle';
import { isResting, isWorking, spanOf, type Run } from '../../engine/run';
import { Scope } from '../../engine/scope';
import { topologyOf } from '../../engine/topology';
import { quote, reasonOf } from '../../errors/phrases';
import { hasCode, SuperstepError } from '../../errors/superstep-error';
import { describeFailure, errorOfFault } from '../failures';
import type { Host } from '../host';
import { mergeUpdates } from '../supersteps/reducers';
import type { Caller } from './caller';
import type { HeldRun } from './held-run';
import { errorOfLoss } from './lost-run';
import { RunResult } from './run-result';

/** Stores why a call stopped, and gives the error for its caller: none if the run rests after all. */
export async function storeStop(
  held: HeldRun,
  thrown: unknown,
): Promise<SuperstepError | undefined> {
  const { journal, runId, run } = held;
  const error = held.halt.reason ?? asSuperstepError(thrown);
  error.runId ??= runId;
  held.halt.stop(error);
  try {
    // What finished is kept, and a checkpoint is not mixed with the stop that follows it.
    await journal.save();
    if (!isWorking(run.status)) return undefined;
    if (error.code === 'RUN_BUSY') return await errorOfLoss(held, error);
    const own = cancelFor(run, held.plan, describeFailure(held, error));
    if (error.code === 'CANCELLED' || own) {
      await storeCancel(held, await journal.inbox(), own);
      // Another hold does the undoing, since this one has been halted.
      return run.fault && errorOfFault(held.codec, runId, run.fault);
    }
    for (const change of endOf(held, run, error)) journal.record(change);
    await journal.save();
    return error;
  } catch (failure) {
    if (hasCode(failure, 'RUN_BUSY'))
      return errorOfLoss(held, error.code === 'CANCELLED' ? error : asSuperstepError(failure));
    await storeStorageFailure(held, asSuperstepError(failure));
    return asSuperstepError(failure);
  }
}

function endOf(held: HeldRun, run: Run, error: SuperstepError): Change[] {
  const isDrained = error === held.drain.reason;
  const line = isDrained ? held.ticket?.requeuedIn : undefined;
  if (line) return [{ op: 'requeue', line }];
  const fault = describeFailure(held, error);
  if (error.code === 'STORAGE_FAILED') return setbackOf(run, fault, Math.floor(held.time.now()));
  // A caller who hangs up must not leave a run half undone.
  const goesOn = run.undoing !== undefined && error.code === 'INTERRUPTED';
  held.leavesUndoing ||= goesOn;
  return [stopOf(fault, isDrained || goesOn)];
}

/**
 * Nobody awaits a detached run, so its failure would otherwise show only in the store. The error's
 * message is left out, since no redactor has seen it.
 */
export function warnOfFailure({ plan, runId, host }: HeldRun, error: SuperstepError): void {
  if (isStop(error)) return;
  if (error.code === 'STORAGE_FAILED') return host.crew.troubles.reportStop(error);
  const workflow = plan.name === undefined ? '' : ` of ${quote(plan.name)}`;
  const place = error.executorId === undefined ? '' : ` in ${quote(error.executorId)}`;
  const message = `Run ${quote(runId)}${workflow} failed${place}. runs.get gives the reason.`;
  process.emitWarning(message, { type: 'SuperstepWarning', code: error.code });
}

/** Whether somebody stopped the work, so that it has not failed. */
export function isStop({ code }: SuperstepError): boolean {
  return code === 'INTERRUPTED' || code === 'CANCELLED' || code === 'RUN_BUSY';
}

/** Stores the run's own cancel `fault`, that of this process, or else the one in `inbox`. Gives what is left of the inbox. */
export async function storeCancel(
  held: HeldRun,
  { unread, posted }: Inbox,
  fault?: Fault,
): Promise<Inbox> {
  const { run, runId, cancelledHere } = held;
  // An undo may wait for an answer, which a second cancel must not drop.
  const dropped = run.undoing ? [] : cancelledHere ? unread : upToCancel(unread);
  const by = (cancelledHere ?? dropped.find((entry) => entry.kind === 'cancel'))?.by;
  for (const { caller } of run.flow.queued) held.host.runtimes.forget(caller);
  for (const change of cancelOf(run, { runId, by, fault, dropped, ...mergeFinished(held) })) {
    held.record(change);
  }
  await held.journal.save();
  if (cancelledHere) cancelledHere.isStored = true;
  held.leavesUndoing = run.status === 'UNDOING';
  return { unread: unread.slice(dropped.length), posted };
}

/** What `caller` is told of a run that has stopped: its result, or its error. */
export function outcomeOf({ codec }: Host, runId: string, run: Run, caller: Caller): RunResult {
  if (!isResting(run.status)) throw errorOfFault(codec, runId, run.fault!);
  const [since, upTo] = caller.hasJoined ? [0, Infinity] : spanOf(run, caller.receipt);
  return new RunResult(runId, run, codec, since, undefined, upTo);
}

/** Applies a state graph's reducers to the updates of finished nodes. A reducer cannot stop a cancel. */
export function mergeFinished(held: HeldRun): Merging {
  const { plan, run } = held;
  if (!plan.stateRules || unmerged(run.flow).length === 0) return {};
  try {
    const scope = new Scope(held, plan, topologyOf(run.shape), run.flow, new Halt(), Infinity);
    return { merged: mergeUpdates(scope, plan.stateRules, unmerged(run.flow)) };
  } catch (error) {
    return { mergeFault: faultOf(asSuperstepError(error)) };
  }
}

/** The run in memory is now ahead of its log, so the stop is added to a fresh load of it. */
async function storeStorageFailure(held: HeldRun, error: SuperstepError): Promise<void> {
  const fault = faultOf(error);
  const stop = stopOf(fault, error.code === 'STORAGE_FAILED');
  try {
    const fresh = await held.host.store.acquire(held.runId, false);
    if (fresh && isWorking(fresh.run.status)) {
      fresh.onSaved = (saved) => held.publish(saved);
      for (const change of endOf(held, fresh.run, error)) fresh.record(change);
      return await fresh.save();
    }
  } catch {
    // The store is still down. The run stays IN_PROGRESS there, so a worker will find it.
  }
  const { savedSeq: seq } = held.journal;
  const facts: Fact[] = [{ type: 'status', seq, status: stop.status }];
  if (stop.status === 'FAILED') facts.unshift({ type: 'failed', seq, fault });
  held.audience.publishUnsaved(facts);
}

export function asSuperstepError(thrown: unknown): SuperstepError {
  if (thrown instanceof SuperstepError) return thrown;
  return new SuperstepError('EXECUTOR_FAILED', `The run failed: ${reasonOf(thrown)}`, {
    cause: thrown,
  });
}

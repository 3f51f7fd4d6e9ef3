import { awaitsAbandonment } from '../../engine/abandoning';
import { restOf } from '../../engine/lifecycle';
import { abandonmentOf } from '../../engine/abandoning';
import { beginDueInput, dueInput } from '../../engine/queue';
import { isWorking } from '../../engine/run';
import { Scope } from '../../engine/scope';
import { nextOfRun, type Action } from '../../engine/sequence';
import { topologyOf } from '../../engine/topology';
import { cancelled, runTaken } from '../../errors/run-errors';
import type { MaybeAsync } from '../../messages/maybe-async';
import type { RunScope } from '../run-port';
import { runToRest } from '../supersteps/scheduler';
import type { HeldRun } from './held-run';
import { interceptedRun } from './intercepted-run';
import { mustReserve, RESERVATION_MS } from './reservation';
import type { RunResult } from './run-result';
import { outcomeOf, storeStop, warnOfFailure, mergeFinished } from './stopping';

/** Works on a run that has begun, until it rests or stops. Gives nothing if it is left to another call. */
export function work(held: HeldRun): Promise<RunResult | undefined> {
  const { halt, runId } = held;
  held.journal.keepAlive(
    (unread) => {
      if (!held.isUndoing && unread.some(({ kind }) => kind === 'cancel'))
        halt.stop(cancelled(runId));
      else if (unread.length > 0) held.hearMail();
    },
    () => halt.stop(runTaken(runId)),
  );
  held.caller.confirm();
  const isIntercepted = held.plan.interceptors.some((one) => one.interceptRun !== undefined);
  return isIntercepted ? interceptedRun(held, () => advance(held)) : advance(held);
}

async function advance(held: HeldRun): Promise<RunResult | undefined> {
  const { plan, run, halt, runId, caller } = held;
  const limit = run.maxIterations ?? plan.maxIterations;
  const scope: RunScope = new Scope(held, plan, topologyOf(run.shape), run.flow, halt, limit);
  try {
    if (run.inputCaller !== undefined && !caller.isForWorkInFlight) await held.pickRuntime();
    // A resumed run may hold input from a program that queued it, even if this one would not.
    await runToRest(scope, await boundary(held, scope, held.isResumed), () =>
      boundary(held, scope),
    );
  } catch (thrown) {
    const error = await storeStop(held, thrown);
    // The failure is that of an earlier input, which this call's own is about to replace.
    if (awaitsAbandonment(run) && caller.place?.position === run.inboxRead && run.inboxRead > 0)
      return void caller.accept(runId, { position: run.inboxRead, seq: run.seq });
    if (error && caller.onAccepted && !held.audience.hasApplication) warnOfFailure(held, error);
    if (error) throw error;
  }
  if (!isWorking(run.status)) return outcomeOf(held.host, runId, run, caller);
  caller.accept(runId, { position: run.inboxRead, seq: run.seq });
  return undefined;
}

/** Between supersteps of the top level: takes what has come from outside, saves, and gives the next action. */
function boundary(held: HeldRun, scope: RunScope, mayHaveEntries = false): MaybeAsync<Action> {
  const { requests, queued } = scope.flow;
  mayHaveEntries ||=
    requests.size > 0 || queued.length > 0 || held.plan.queueInputs || held.hasNews;
  return mayHaveEntries ? takeArrivals(held, scope) : saveProgress(held, scope);
}

async function takeArrivals(held: HeldRun, scope: RunScope): Promise<Action> {
  const { run, host } = held;
  await held.reception.takeAll();
  if (dueInput(run)) {
    await held.closeCheckpoint();
    if (mustReserve(host, run, held.caller)) {
      held.record({ op: 'reserve', until: host.time.now() + RESERVATION_MS });
      await held.save();
      return { kind: 'rest' };
    }
    beginDueInput(scope, run, abandonmentOf(run) ? mergeFinished(held) : {});
    held.mayBeStale = run.durable;
    await held.pickRuntime();
  }
  return saveProgress(held, scope);
}

function saveProgress(held: HeldRun, scope: RunScope): MaybeAsync<Action> {
  const { run } = held;
  held.halt.check();
  const next = nextOfRun(scope, run);
  if (next.kind === 'rest') {
    for (const change of restOf(run)) held.record(change);
    if (isWorking(run.status)) return boundary(held, scope);
  }
  const saving = held.save();
  return saving ? saving.then(() => next) : next;
}

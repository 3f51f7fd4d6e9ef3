import { mustQueue } from '../../engine/inputs';
import { inputsIn, type Mail } from '../../engine/mail';
import { isOver, isResting, type Run } from '../../engine/run';
import { runBusy, runTaken } from '../../errors/run-errors';
import type { Host } from '../host';
import { admitInput, adoption, checkResumable, takeResponses, type Entry } from './admission';
import { Call } from './call';
import type { Caller } from './caller';
import { follow, lookAt } from './follow';
import { Letter } from './letter';
import type { ResumeFrom } from './resume-from';
import type { RunResult } from './run-result';
import { outcomeOf, storeCancel } from './stopping';

/** What a call brings to a run. */
interface Offer {
  readonly entry?: Entry;
  readonly letter?: Letter;
  readonly adoptGraph?: boolean;
}

export async function resumeRun(host: Host, from: ResumeFrom, caller: Caller): Promise<RunResult> {
  const { runId } = from;
  const { takeOver, adoptGraph } = caller.options;
  const letter = new Letter(host, runId, takeResponses(host, from.responses));
  const entry = from.input === undefined ? undefined : await admitInput(host, from.input, runId);
  const offer = { entry, letter, adoptGraph };
  if (takeOver) await checkBeforeTakeOver(host, runId, offer);
  const result = await withRun(host, runId, caller, (call) => carryOn(call, offer));
  if (result) return result;
  if (entry ? !host.plan.queueInputs : !letter.hasAnswers) throw runBusy(runId);
  const posted = await letter.post(() => lookAt(host, runId), entry);
  caller.onAccepted?.(runId);
  return follow(host, runId, caller, posted);
}

/** A call that is going to be refused must not take the run from a healthy holder first. */
async function checkBeforeTakeOver(host: Host, runId: string, offer: Offer): Promise<void> {
  const view = await host.store.peek(runId);
  const { run, inbox } = view;
  if (offer.adoptGraph && isOver(run)) return;
  checkResumable(host, runId, run);
  if (offer.entry && !isToBeCancelled(run, inbox.unread)) {
    mustQueue(runId, run, host.plan.queueInputs, inbox.unread.length > 0);
  }
  await offer.letter?.check(view);
}

/** Holds the run while `action` works. Gives nothing if another call, here or elsewhere, has it. */
export async function withRun<T extends object | boolean>(
  host: Host,
  runId: string,
  caller: Caller,
  action: (call: Call) => Promise<T>,
): Promise<T | undefined> {
  const force = caller.options.takeOver === true;
  for (let holder; (holder = host.calls.get(runId)); await holder.ended()) {
    if (force) holder.halt.stop(runTaken(runId));
    else if (!holder.isEnding) return undefined;
  }
  const call = new Call(host, runId, caller);
  try {
    const journal = await host.store.acquire(runId, force);
    if (!journal) return undefined;
    call.attach(journal);
    return await action(call);
  } finally {
    await call.close();
  }
}

/** Works on a run that `call` holds, with whatever the call brings. */
export async function carryOn(call: Call, offer: Offer = {}): Promise<RunResult> {
  const { host, runId, run, journal } = call;
  const { entry, letter } = offer;
  const adopted = entry && offer.adoptGraph && !letter?.hasAnswers && adoption(host, run);
  if (!adopted) checkResumable(host, runId, run);
  const inbox = await journal.inbox();
  let { unread } = inbox;
  if (isToBeCancelled(run, unread)) {
    await storeCancel(journal, runId, inbox);
    unread = [];
  }
  const isQueued = entry && mustQueue(runId, run, host.plan.queueInputs, unread.length > 0);
  if (adopted) call.record(adopted);
  if (letter && (isQueued || letter.hasAnswers)) {
    const look = async () => ({ run, inbox: await journal.inbox() });
    await letter.post(look, isQueued ? entry : undefined);
  } else if (!entry && unread.length === 0 && (isOver(run) || isResting(run.status))) {
    call.repeatStatus();
    return outcomeOf(host, runId, run);
  }
  await call.begin(isQueued ? undefined : entry);
  return call.work();
}

/** Whether its inbox holds a cancel, or only answers that came too late. */
function isToBeCancelled(run: Run, unread: readonly Mail[]): boolean {
  if (unread.some(({ kind }) => kind === 'cancel')) return true;
  return unread.length > 0 && isOver(run) && inputsIn(unread).length === 0;
}

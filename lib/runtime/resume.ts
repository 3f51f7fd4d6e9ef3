import { runTaken } from '../checkpoints/log-journal';
import type { Inbox } from '../checkpoints/record';
import type { Answers, Change } from '../engine/change';
import { hasWork } from '../engine/dispatch';
import { isOver, isResting, type Run } from '../engine/run';
import { topologyOf } from '../engine/topology';
import { quote } from '../errors/phrases';
import { SuperstepError } from '../errors/superstep-error';
import {
  admitAnswers,
  admitInput,
  checkOpen,
  checkResumable,
  openRequests,
  takeResponses,
  type Responses,
} from './admission';
import { Call } from './call';
import { interrupted, type Caller } from './caller';
import type { Host } from './host';
import { RunResult } from './run-result';
import { errorOf, storeCancel } from './stopping';
import { Tracker } from './tracker';

/** Carries a run on: from where it stopped, with answers, or with new input. */
export interface ResumeFrom<Input = unknown> {
  readonly runId: string;
  /** From request id to answer. Any subset of the open requests. */
  readonly responses?: Responses;
  readonly input?: Input;
}

type View = () => Promise<{ run: Run; inbox: Inbox }>;

export async function resumeRun(host: Host, from: ResumeFrom, caller: Caller): Promise<RunResult> {
  const { runId } = from;
  const responses = takeResponses(host, from.responses);
  const entry = from.input === undefined ? undefined : await admitInput(host, from.input, runId);
  const result = await withRun(host, runId, caller, (call) => carryOn(call, entry, responses));
  if (result) return result;
  if (entry || responses.length === 0) throw runBusy(runId);
  const posted = await postAnswers(host, runId, responses, () => host.store.peek(runId));
  caller.onAccepted?.(runId);
  return follow(host, runId, caller, posted);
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

export async function carryOn(
  call: Call,
  entry?: Change,
  responses: readonly [string, unknown][] = [],
): Promise<RunResult> {
  const { host, runId, run, journal } = call;
  checkResumable(host, runId, run);
  let { unread } = await journal.inbox();
  if (unread.length > 0 && (isOver(run) || unread.some(({ kind }) => kind === 'cancel'))) {
    await storeCancel(journal, runId);
    unread = [];
  }
  if (entry && (unread.length > 0 || hasWork(topologyOf(run.shape), run.flow))) {
    throw runUnfinished(runId);
  }
  if (responses.length > 0) {
    await postAnswers(host, runId, responses, async () => ({ run, inbox: await journal.inbox() }));
  } else if (!entry && unread.length === 0 && (isOver(run) || isResting(run.status))) {
    call.repeatStatus();
    return outcomeOf(host, runId, run);
  }
  await call.begin(entry);
  return call.work();
}

/** Every answer goes through the inbox, whose order decides between two answers to one request. */
async function postAnswers(
  host: Host,
  runId: string,
  responses: readonly [string, unknown][],
  view: View,
): Promise<{ position: number; seq: number }> {
  let answers: Answers | undefined;
  for (;;) {
    const { run, inbox } = await view();
    const { seq } = run;
    const open = openRequests(run, inbox);
    checkResumable(host, runId, run);
    if (answers) checkOpen(runId, open, answers);
    answers ??= await admitAnswers(host, runId, open, responses);
    const position = inbox.posted + 1;
    if (await host.store.post(runId, position, { kind: 'answers', answers }))
      return { position, seq };
  }
}

/** Follows another call to the run's next rest, and takes the run up if that call lets go first. */
async function follow(
  host: Host,
  runId: string,
  caller: Caller,
  { position, seq }: { position: number; seq: number },
): Promise<RunResult> {
  const isDone = ({ inboxRead, status }: Run) =>
    inboxRead >= position && status !== 'IN_PROGRESS' && status !== 'INTERRUPTED';
  const tracker = new Tracker(host, runId, seq, caller.halt, caller.listener, isDone);
  const { shutdownsBegun } = host;
  try {
    for (;;) {
      const run = await tracker.update();
      if (isDone(run)) return outcomeOf(host, runId, run);
      // The answer is stored, so whoever recovers the run will apply it.
      if (host.shutdownsBegun > shutdownsBegun || host.shutdowns > 0)
        throw interrupted('a shutdown');
      const result = await withRun(host, runId, caller, async (call) => {
        const latest = await tracker.catchUp();
        return isDone(latest) ? outcomeOf(host, runId, latest) : carryOn(call);
      });
      if (result) return result;
      await tracker.pause();
    }
  } catch (error) {
    if (error instanceof SuperstepError) error.runId ??= runId;
    throw error;
  }
}

function outcomeOf({ codec }: Host, runId: string, run: Run): RunResult {
  if (isResting(run.status)) return new RunResult(runId, run, codec, run.restSeq);
  throw errorOf(run, runId);
}

export function runBusy(
  runId: string,
  fix = 'Wait for it, or pass { takeOver: true } if its process died',
): SuperstepError {
  return new SuperstepError('RUN_BUSY', `Run ${quote(runId)} is held by another call. ${fix}.`, {
    runId,
  });
}

function runUnfinished(runId: string): SuperstepError {
  return new SuperstepError(
    'RUN_UNFINISHED',
    `Run ${quote(runId)} still has messages in flight, so it takes no new input. ` +
      'Finish it with resume({ runId }), or drop them with runs.cancel.',
    { runId },
  );
}

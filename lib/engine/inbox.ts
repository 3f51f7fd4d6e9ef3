import {
  keyReused,
  runBusy,
  runFinished,
  runUnfinished,
  tooManySignals,
  unknownRequests,
  unknownTimer,
} from '../errors/run-errors';
import { isToolRequest } from './abandoning';
import type { Answers, Change } from './change';
import { hasWork } from './dispatch';
import type { QueuedInput, Request } from './flow';
import { lateAnswers } from './requests';
import { hasFailed, isOver, isResting, isSameKey, isUnderWay, type Run, type Signal } from './run';
import { matchSignals, MOST_SIGNALS, type Match } from './signals';
import { firingOf, isOverdue, wakesAt } from './timers';
import { topologyOf } from './topology';

/* What an arrival does to a run. `judge` accepts or refuses it, and `changesOfEntry` applies it. */

/** Something that reaches a run from outside. Once stored it counts, though it is not applied yet. */
export type InboxEntry = ResumeEntry | CancelEntry | TimeoutEntry;

export interface ResumeEntry {
  readonly kind: 'resume';
  readonly answers: Answers;
  readonly input?: QueuedInput;
  readonly signal?: Omit<Signal, 'at'>;
  /** When it was judged. Absent where no timer could be concerned. */
  readonly at?: number;
  /** The input was made of the run as it stood at this `seq`, and is refused if anything has come since. */
  readonly onlyAt?: number;
  /** From the call's `idempotencyKey`. See `Run.receipts`. */
  readonly receipt?: string;
}

export interface CancelEntry {
  readonly kind: 'cancel';
  readonly by?: string;
}

/** Closes requests at their deadline, or fires a timer early. An answer and this entry cannot both get their place in the inbox. */
export interface TimeoutEntry {
  readonly kind: 'timeout';
  readonly requestIds: readonly string[];
}

export interface Circumstances {
  readonly runId: string;
  readonly queueInputs: boolean;
  /** Whether another call works on the run. */
  readonly isBusy: boolean;
  /** What a caller who finds the run busy should do, if not the usual. */
  readonly busyAdvice?: string;
}

export type Verdict =
  /** The run has taken this entry before. */
  | 'repeat'
  /** The entry is an input that can begin at once, in the record that starts the call. */
  | 'begin'
  /** The entry goes to the inbox, whose order decides between rivals. */
  | 'post'
  /** The entry brings nothing, and only asks that the run go on. */
  | 'continue';

/** Decides how the run takes `entry`, or throws the refusal. */
export function judge(
  run: Run,
  unread: readonly InboxEntry[],
  entry: ResumeEntry,
  { runId, queueInputs, isBusy, busyAdvice }: Circumstances,
): Verdict {
  if (isRepeat(runId, run, unread, entry)) return 'repeat';
  const { input, answers } = entry;
  if (entry.onlyAt !== undefined && (isBusy || unread.length > 0 || entry.onlyAt !== run.seq))
    throw runBusy(runId);
  if (entry.signal) return (checkSignal(runId, run, unread, entry), 'post');
  if (isBusy && !mayJoin(entry, queueInputs)) throw runBusy(runId, busyAdvice);
  if (input?.rejectsApprovals && run.hasFailedCall && answers.length === 0) return 'post';
  const hasBacklog =
    input !== undefined && (hasWorkAhead(run, unread) || isPausedFor(run, unread, entry));
  if (hasBacklog && !queueInputs) throw runUnfinished(runId, run.status);
  requestsFor(runId, run, unread, answers, entry.at);
  if (answers.length > 0) return 'post';
  if (!input) return 'continue';
  const { requests, queued } = run.flow;
  if (run.refusal ?? (input.rejectsApprovals && requests.size > 0)) return 'post';
  const mustWait = isBusy || hasBacklog || requests.size > 0 || queued.length > 0;
  return queueInputs && mustWait ? 'post' : 'begin';
}

/** The entry that fires a timer ahead of its time. Refuses one that is not pending. */
export function entryOfTimer(
  runId: string,
  run: Run,
  unread: readonly InboxEntry[],
  timerId: string,
): TimeoutEntry {
  if (!openRequests(run, unread).get(timerId)?.isTimer) throw unknownTimer(runId, timerId);
  return { kind: 'timeout', requestIds: [timerId] };
}

function checkSignal(runId: string, run: Run, unread: readonly InboxEntry[], entry: ResumeEntry) {
  const hasEnded = isOver(run) || (upToCancel(unread).length > 0 && !run.undos && !run.undoing);
  if (hasEnded && inputsIn(unread).length === 0) throw runFinished(runId);
  const isNearLimit = (run.signals?.length ?? 0) + unread.length >= MOST_SIGNALS;
  if (isNearLimit && keptSignals(run, [...unread, entry]).length > MOST_SIGNALS)
    throw tooManySignals(runId, MOST_SIGNALS);
}

/** The request that the entry's signal would answer now. If there is none, the signal is to be kept. */
export function requestForSignal(run: Run, unread: readonly InboxEntry[], entry: ResumeEntry) {
  const signals = signalsIn(run, [...unread, entry]);
  const last = matchSignals(signals, unansweredIn(run, unread).values()).at(-1);
  return last?.position === signals.length - 1 ? last.request : undefined;
}

/** The requests that kept and unread signals are about to answer. */
export function signalMatches(run: Run, unread: readonly InboxEntry[]): Match[] {
  return matchSignals(signalsIn(run, unread), unansweredIn(run, unread).values());
}

/** The signals that no open request is about to take. */
export function keptSignals(run: Run, unread: readonly InboxEntry[]): Signal[] {
  const signals = signalsIn(run, unread);
  const taken = new Set(signalMatches(run, unread).map(({ position }) => position));
  return signals.filter((_, position) => !taken.has(position));
}

/** The kept signals, and after them those of `unread`. */
export function signalsIn(run: Pick<Run, 'signals'>, unread: readonly InboxEntry[]): Signal[] {
  const posted = unread.flatMap((one) =>
    one.kind === 'resume' && one.signal ? { ...one.signal, at: one.at! } : [],
  );
  return [...(run.signals ?? []), ...posted];
}

/** The entry as it is posted. Without `queueInputs`, an input waits only for the answers beside it. */
export function toPost(entry: ResumeEntry, queueInputs: boolean): ResumeEntry {
  return entry.input && !queueInputs
    ? { ...entry, input: { ...entry.input, isUrgent: true } }
    : entry;
}

/** Whether a run that another call works on can take the entry. */
export function mayJoin({ input, answers, signal }: ResumeEntry, queueInputs: boolean): boolean {
  return input ? queueInputs : answers.length > 0 || signal !== undefined;
}

/** Whether the run has taken the entry before. Refuses a key that came with other content then. */
export function isRepeat(
  runId: string,
  run: Run,
  unread: readonly InboxEntry[],
  { receipt }: Pick<ResumeEntry, 'receipt'>,
): boolean {
  if (receipt === undefined) return false;
  const earlier = [...run.receipts, ...receiptsIn(unread)].find((one) => isSameKey(one, receipt));
  if (earlier !== undefined && earlier !== receipt) throw keyReused(runId);
  return earlier !== undefined;
}

/**
 * The changes that apply `unread`, for a run that is not going to work. Each list ends a checkpoint,
 * and must be recorded before the next is asked for.
 */
export function* readInbox(run: Run, unread: readonly InboxEntry[]): Generator<Change[]> {
  if (run.openingAnswers) yield [{ op: 'answer', answers: run.openingAnswers }];
  for (const entry of unread) yield changesOfEntry(run, entry);
}

/** Applies the first unread entry. A cancel gets here only if the run is undoing already. */
export function changesOfEntry(run: Run, entry: InboxEntry): Change[] {
  const changes: Change[] = [{ op: 'inbox', read: run.inboxRead + 1 }];
  if (entry.kind === 'cancel') return changes;
  if (entry.kind === 'timeout') return [...changes, ...firingOf(run.flow, entry.requestIds)];
  const { input, answers, signal, receipt, at } = entry;
  if (receipt !== undefined) {
    // Two calls with one key may both have been stored, if one of them began its input directly.
    if (run.receipts.some((one) => isSameKey(one, receipt))) return changes;
    changes.push({ op: 'receipt', receipt });
  }
  if (input) changes.push({ ...input, op: 'queue' });
  if (signal) changes.push({ ...signal, at: at!, op: 'signal' });
  const open = answers.filter(([id]) => run.flow.requests.has(id));
  if (open.length > 0) changes.push({ op: 'answer', answers: open });
  const late = answers.filter(([id]) => !run.flow.requests.has(id));
  if (late.length > 0 && run.status !== 'CANCELLED')
    changes.push({ op: 'warn', fault: lateAnswers(late) });
  return changes;
}

/** The entries up to the last cancel among `unread`. That cancel drops them, and spares the rest. */
export function upToCancel(unread: readonly InboxEntry[]): readonly InboxEntry[] {
  return unread.slice(0, unread.map(({ kind }) => kind).lastIndexOf('cancel') + 1);
}

/** Whether a call with this verdict only reports how the run stands, and starts no work. */
export function leavesAsItIs(
  run: Run,
  unread: readonly InboxEntry[],
  verdict: Verdict,
  now: number,
): boolean {
  if (verdict === 'begin' || verdict === 'post') return false;
  const hasNews = !unread.every(resumesNothing);
  // A repeat learns of a failure, and does not try the failed work again.
  if (verdict === 'repeat' && hasFailed(run)) return !hasNews;
  if (isOver(run)) return !hasWorkAhead(run, unread);
  const hasDeadline = unread.some(({ kind }) => kind === 'timeout');
  if (!isResting(run.status) || hasNews || hasDeadline || (wakesAt(run) ?? Infinity) <= now)
    return false;
  return matchSignals(signalsIn(run, unread), run.flow.requests.values()).length === 0;
}

/** Whether the run has failed or been stopped, and has only signals and deadlines to read. */
export function onlyKeepsSignals(run: Run, unread: readonly InboxEntry[]): boolean {
  const hasStopped = !isResting(run.status) && !isOver(run) && !isUnderWay(run);
  return hasStopped && unread.length > 0 && unread.every(resumesNothing);
}

function resumesNothing(entry: InboxEntry): boolean {
  return entry.kind === 'timeout' || (entry.kind === 'resume' && entry.signal !== undefined);
}

export function inputsIn(unread: readonly InboxEntry[]): QueuedInput[] {
  return afterCancel(unread).flatMap(({ input }) => input ?? []);
}

export function receiptsIn(entries: readonly InboxEntry[]): string[] {
  return entries.flatMap((entry) => (entry.kind === 'resume' && entry.receipt) || []);
}

/** The requests and timers that neither the run, its inbox nor a kept signal has settled. */
export function openRequests(
  run: Run,
  unread: readonly InboxEntry[],
): ReadonlyMap<string, Request> {
  const unanswered = unansweredIn(run, unread);
  const matches = matchSignals(signalsIn(run, unread), unanswered.values());
  if (matches.length === 0) return unanswered;
  const open = new Map(unanswered);
  for (const { request } of matches) open.delete(request.id);
  return open;
}

function unansweredIn(run: Run, unread: readonly InboxEntry[]): ReadonlyMap<string, Request> {
  const { flow } = run;
  const isRejecting =
    flow.requests.size > 0 &&
    [...flow.queued, ...inputsIn(unread)].some((one) => one.rejectsApprovals);
  if (unread.length === 0 && !run.openingAnswers && !isRejecting) return flow.requests;
  if (upToCancel(unread).length > 0 && !run.undoing) return new Map();
  const open = new Map(flow.requests);
  if (isRejecting) for (const one of open.values()) if (isToolRequest(one)) open.delete(one.id);
  for (const id of answeredIn(run, unread)) open.delete(id);
  for (const one of unread)
    if (one.kind === 'timeout') one.requestIds.forEach((id) => open.delete(id));
  return open;
}

/** The request for each of `answers`. Refuses them all unless every one is open, and was so `at` that time. */
export function requestsFor(
  runId: string,
  run: Run,
  unread: readonly InboxEntry[],
  answers: Answers,
  at = -Infinity,
): Request[] {
  if (answers.length === 0) return [];
  const open = openRequests(run, unread);
  const takesAnswer = (one: Request | undefined) => one && !one.isTimer && !isOverdue(one, at);
  const unknown = answers.map(([id]) => id).filter((id) => !takesAnswer(open.get(id)));
  if (unknown.length === 0) return answers.map(([id]) => open.get(id)!);
  const answered = new Set([...run.answered, ...answeredIn(run, unread)]);
  const wereAllAnswered = answers.every(([id]) => answered.has(id));
  const waiting = [...open.values()].filter(takesAnswer).map(({ id }) => id);
  throw unknownRequests(runId, unknown, wereAllAnswered, waiting);
}

/** A state graph that waits is in the middle of a superstep, which an input can end only by rejecting approvals. */
function isPausedFor(run: Run, unread: readonly InboxEntry[], { input }: ResumeEntry): boolean {
  if (run.shape.end === undefined || run.refusal || upToCancel(unread).length > 0) return false;
  const requests = [...run.flow.requests.values()];
  return requests.length > 0 && !(input!.rejectsApprovals && requests.some(isToolRequest));
}

/** Whether the run or its inbox has messages in flight that no cancel will drop. */
function hasWorkAhead(run: Run, unread: readonly InboxEntry[]): boolean {
  if (inputsIn(unread).length > 0 || run.undoing) return true;
  if (upToCancel(unread).length > 0) return run.undos !== undefined;
  const { flow, shape, refusal } = run;
  if (answeredIn(run, unread).some((id) => flow.requests.has(id))) return true;
  return !refusal && hasWork(topologyOf(shape), flow);
}

function afterCancel(unread: readonly InboxEntry[]): ResumeEntry[] {
  return unread.slice(upToCancel(unread).length).filter((one) => one.kind === 'resume');
}

function answeredIn({ openingAnswers = [] }: Run, unread: readonly InboxEntry[]): string[] {
  const posted = unread.flatMap((one) => (one.kind === 'resume' ? one.answers : []));
  return [...openingAnswers, ...posted].map(([id]) => id);
}

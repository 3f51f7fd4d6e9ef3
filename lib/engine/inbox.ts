import { quoteAll } from '../errors/phrases';
import { keyReused, runBusy, runUnfinished, unknownRequests } from '../errors/run-errors';
import type { Answers, Change } from './change';
import { hasWork } from './dispatch';
import type { Input, QueuedInput, Request } from './flow';
import { hasFailed, isOver, isResting, isSameKey, type Run } from './run';
import { topologyOf } from './topology';

/* What an arrival does to a run. `judge` accepts or refuses it, and `readInbox` applies it. */

/** Something that reaches a run from outside. Once stored it counts, though it is not applied yet. */
export type InboxEntry = ResumeEntry | CancelEntry;

export interface ResumeEntry {
  readonly kind: 'resume';
  readonly answers: Answers;
  readonly input?: QueuedInput;
  /** From the call's `idempotencyKey`. See `Run.receipts`. */
  readonly receipt?: string;
}

export interface CancelEntry {
  readonly kind: 'cancel';
  readonly by?: string;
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
  if (isBusy && !mayJoin(entry, queueInputs)) throw runBusy(runId, busyAdvice);
  const hasBacklog = input !== undefined && hasWorkAhead(run, unread);
  if (hasBacklog && !queueInputs) throw runUnfinished(runId, run.status);
  requestsFor(runId, run, unread, answers);
  if (answers.length > 0) return 'post';
  if (!input) return 'continue';
  const { requests, queued } = run.flow;
  const mustWait = isBusy || hasBacklog || requests.size > 0 || queued.length > 0;
  return queueInputs && mustWait ? 'post' : 'begin';
}

/** The entry as it is posted. Without `queueInputs`, an input waits only for the answers beside it. */
export function toPost(entry: ResumeEntry, queueInputs: boolean): ResumeEntry {
  return entry.input && !queueInputs
    ? { ...entry, input: { ...entry.input, isUrgent: true } }
    : entry;
}

/** Whether a run that another call works on can take the entry. */
export function mayJoin({ input, answers }: ResumeEntry, queueInputs: boolean): boolean {
  return input ? queueInputs : answers.length > 0;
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
 * The changes that apply `unread`, which holds no cancel. Each list ends a checkpoint, and must be
 * recorded before the next is asked for.
 */
export function* readInbox(run: Run, unread: readonly InboxEntry[]): Generator<Change[]> {
  if (run.openingAnswers) yield [{ op: 'answer', answers: run.openingAnswers }];
  for (const entry of unread) {
    yield [{ op: 'inbox', read: run.inboxRead + 1 }, ...changesOf(run, entry as ResumeEntry)];
  }
}

function changesOf(run: Run, { input, answers, receipt }: ResumeEntry): Change[] {
  const changes: Change[] = [];
  if (receipt !== undefined) {
    // Two calls with one key may both have been stored, if one of them began its input directly.
    if (run.receipts.some((one) => isSameKey(one, receipt))) return changes;
    changes.push({ op: 'receipt', receipt });
  }
  if (input) changes.push({ ...input, op: 'queue' });
  const open = answers.filter(([id]) => run.flow.requests.has(id));
  if (open.length > 0) changes.push({ op: 'answer', answers: open });
  if (open.length < answers.length && !isOver(run)) {
    const late = answers.map(([id]) => id).filter((id) => !run.flow.requests.has(id));
    const message = `The answer to ${quoteAll(late)} was dropped: a cancel or a failed map element closed the request first.`;
    changes.push({ op: 'warn', fault: { code: 'UNKNOWN_REQUEST', message } });
  }
  return changes;
}

/** The entries up to the last cancel among `unread`. That cancel drops them, and spares the rest. */
export function upToCancel(unread: readonly InboxEntry[]): readonly InboxEntry[] {
  return unread.slice(0, unread.map(({ kind }) => kind).lastIndexOf('cancel') + 1);
}

/** Whether a call with this verdict only reports how the run stands, and starts no work. */
export function leavesAsItIs(run: Run, unread: readonly InboxEntry[], verdict: Verdict): boolean {
  if (verdict === 'begin' || verdict === 'post') return false;
  // A repeat learns of a failure, and does not try the failed work again.
  if (verdict === 'repeat' && hasFailed(run)) return unread.length === 0;
  return isOver(run) ? !hasWorkAhead(run, unread) : isResting(run.status) && unread.length === 0;
}

export function inputsIn(unread: readonly InboxEntry[]): Input[] {
  return afterCancel(unread).flatMap(({ input }) => input ?? []);
}

export function receiptsIn(entries: readonly InboxEntry[]): string[] {
  return entries.flatMap((entry) => (entry.kind === 'resume' && entry.receipt) || []);
}

/** The requests that neither the run nor its inbox has settled. */
export function openRequests(
  run: Run,
  unread: readonly InboxEntry[],
): ReadonlyMap<string, Request> {
  const { flow } = run;
  if (unread.length === 0 && !run.openingAnswers) return flow.requests;
  if (upToCancel(unread).length > 0) return new Map();
  const open = new Map(flow.requests);
  for (const id of answeredIn(run, unread)) open.delete(id);
  return open;
}

/** The request for each of `answers`. Refuses them all unless every one is open. */
export function requestsFor(
  runId: string,
  run: Run,
  unread: readonly InboxEntry[],
  answers: Answers,
): Request[] {
  if (answers.length === 0) return [];
  const open = openRequests(run, unread);
  const unknown = answers.map(([id]) => id).filter((id) => !open.has(id));
  if (unknown.length === 0) return answers.map(([id]) => open.get(id)!);
  const answered = new Set([...run.answered, ...answeredIn(run, unread)]);
  const wereAllAnswered = answers.every(([id]) => answered.has(id));
  throw unknownRequests(runId, unknown, wereAllAnswered, open.keys());
}

/** Whether the run or its inbox has messages in flight that no cancel will drop. */
function hasWorkAhead(run: Run, unread: readonly InboxEntry[]): boolean {
  if (inputsIn(unread).length > 0) return true;
  if (upToCancel(unread).length > 0) return false;
  const { flow, shape } = run;
  return (
    answeredIn(run, unread).some((id) => flow.requests.has(id)) || hasWork(topologyOf(shape), flow)
  );
}

function afterCancel(unread: readonly InboxEntry[]): ResumeEntry[] {
  return unread.slice(upToCancel(unread).length) as ResumeEntry[];
}

function answeredIn({ openingAnswers = [] }: Run, unread: readonly InboxEntry[]): string[] {
  const posted = unread.flatMap((one) => (one.kind === 'resume' ? one.answers : []));
  return [...openingAnswers, ...posted].map(([id]) => id);
}

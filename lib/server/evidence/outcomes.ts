import type { Answers, Change } from '../../engine/change';
import { openRequests, requestForSignal, type InboxEntry } from '../../engine/inbox';
import type { Run } from '../../engine/run';
import type { Codec } from '../../messages/codec';
import type { FailureView } from '../../runtime/events/failure-view';
import type { Evidence } from '../../runtime/runs/evidence';
import type { RequestOutcome } from './bodies';

/** Whoever asks has mostly just seen the request close, so the search begins at the log's end. */
const FIRST_REACH = 64;
const REACH_GROWTH = 16;

export async function outcomeOf(
  evidence: Evidence,
  runId: string,
  requestId: string,
  view: FailureView,
): Promise<RequestOutcome> {
  const { run, unread } = await evidence.now(runId);
  if (openRequests(run, unread).has(requestId)) return { state: 'open' };
  const [{ seq }, wasAnswered] = [run, run.answered.includes(requestId)];
  let outcome = run.flow.requests.has(requestId) ? inInbox(run, unread, requestId) : undefined;
  for (let reach = FIRST_REACH, upTo = Infinity; !outcome && upTo > 0; reach *= REACH_GROWTH) {
    const after = Math.max(0, seq - reach);
    outcome = await inLog(evidence, runId, requestId, [after, upTo]);
    upTo = after;
  }
  if (!outcome) return { state: wasAnswered ? 'answered' : 'closed' };
  return { ...outcome, response: shownAnswer(evidence.program.codec, outcome.response, view) };
}

function inInbox(run: Run, unread: readonly InboxEntry[], id: string): RequestOutcome | undefined {
  for (const [position, entry] of unread.entries()) {
    if (entry.kind === 'cancel') return { state: 'withdrawn', by: entry.by };
    if (entry.kind === 'timeout') {
      if (entry.requestIds.includes(id)) return { state: 'timed_out' };
      continue;
    }
    const { signal, answers, input } = entry;
    if (signal && requestForSignal(run, unread.slice(0, position), entry)?.id === id)
      return { state: 'answered', response: signal.value, by: signal.by };
    const outcome = among(answers, id);
    if (outcome) return outcome;
    if (input?.rejectsApprovals) return { state: 'withdrawn', by: input.by };
  }
  return undefined;
}

async function inLog(evidence: Evidence, runId: string, id: string, span: [number, number]) {
  let outcome: RequestOutcome | undefined;
  let last: { change: Change; at: number | undefined } | undefined;
  await evidence.retrace(runId, span, (run, change, at) => {
    const isOpen = run.flow.requests.has(id);
    if (last && !isOpen) outcome = { ...closedBy(last.change, id), closedAt: last.at };
    last = isOpen && change ? { change, at } : undefined;
  });
  return outcome;
}

function closedBy(change: Change, id: string): RequestOutcome {
  const by = change.op === 'stop' || change.op === 'unwind' ? change.fault?.by : undefined;
  return (change.op === 'answer' && among(change.answers, id)) || { state: 'withdrawn', by };
}

function among(answers: Answers, id: string): RequestOutcome | undefined {
  const [found, response, { by, endedBy } = {}] = answers.find(([other]) => other === id) ?? [];
  if (found === undefined) return undefined;
  if (!endedBy) return { state: 'answered', response, by };
  return { state: endedBy === 'clock' ? 'timed_out' : 'withdrawn' };
}

/** An answer is one of the run's messages, which `authorize` may keep from those who only answer. */
function shownAnswer(codec: Codec, encoded: unknown, view: FailureView): unknown {
  const answer = codec.viewIfPossible(encoded);
  if (view !== 'causes' || typeof answer === 'boolean') return answer;
  const { approved } = Object(answer) as { approved?: unknown };
  return typeof approved === 'boolean' ? { approved } : undefined;
}

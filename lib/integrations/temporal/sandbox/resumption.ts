import type { Answers } from '../../../engine/change';
import { hasReportedRest, mustQueue } from '../../../engine/inputs';
import { requestsFor } from '../../../engine/mail';
import { isOver, isResting } from '../../../engine/run';
import { startOf } from '../../../engine/settle';
import { graphChanged, runBusy } from '../../../errors/run-errors';
import { differences } from '../../../graph/signature';
import { bytesOf, fromRefusal } from './payloads';
import type { Resumed, Resumption } from './protocol';
import type { RunBook } from './run-book';
import { siteOf } from './stage';
import type { Traffic } from './traffic';

/** Takes input or answers, and sets the run going. What it throws leaves the run untouched. */
export async function resume(
  book: RunBook,
  traffic: Traffic,
  resumption: Resumption,
  isClosing: () => boolean,
): Promise<Resumed> {
  const { run, inbox, from } = book;
  const { entry, responses } = resumption;
  const changes = differences(run.shape, resumption.shape);
  if (changes.length > 0) throw graphChanged(from.runId, changes);
  await traffic.add(bytesOf(resumption));
  const answers = responses.length > 0 ? await admit(book, traffic, responses) : undefined;
  if (isClosing()) return { again: true };
  const after = run.seq;
  const isWorking = run.status === 'IN_PROGRESS';
  const { queueInputs } = resumption.rules;
  if (isWorking && (entry ? !queueInputs : !answers))
    throw runBusy(from.runId, 'Temporal carries it on by itself');
  const isQueued = entry && mustQueue(from.runId, run, queueInputs, isWorking || inbox.length > 0);
  if (answers) inbox.push(answers);
  if (isQueued) book.record({ op: 'queue', value: entry.value, handler: entry.handler });
  if (isWorking) return { after, isIdle: false };
  if (!entry && inbox.length === 0 && (isOver(run) || isResting(run.status)))
    return { after, isIdle: true };
  book.rules = resumption.rules;
  book.cause = undefined;
  book.hadReportedRest = hasReportedRest(run);
  book.record(startOf(run, resumption.maxIterations));
  if (entry && !isQueued) book.record(entry);
  book.publishStatus();
  return { after, isIdle: false };
}

/** The workflow has none of the users' classes, so a worker checks the answers. */
async function admit(book: RunBook, traffic: Traffic, responses: Answers): Promise<Answers> {
  const { runId } = book.from;
  const asked = () => requestsFor(runId, book.run, book.unread, responses);
  const outcome = await traffic.locally('admit', siteOf(book), asked(), responses);
  if ('refusal' in outcome) throw fromRefusal(outcome.refusal, runId);
  // Another answer may have come first in the meantime.
  asked();
  return outcome.value;
}

import type { Inbox } from '../../checkpoints/record';
import { hasWork } from '../../engine/dispatch';
import { dequeueOf, isInputDue } from '../../engine/inputs';
import { checkRest, restOf } from '../../engine/settle';
import { cancelled } from '../../errors/run-errors';
import { andThen, type MaybeAsync } from '../../messages/maybe-async';
import type { Scope } from '../supersteps/scope';
import type { Call } from './call';

/** Between supersteps of the top level: applies the inbox, saves, and says whether there is more to do. */
export function boundary(call: Call, scope: Scope, isFirst = false): MaybeAsync<boolean> {
  const { requests, queued } = scope.flow;
  // A resumed run may hold input from a program that queued it, even if this one would not.
  const expectsMail = requests.size > 0 || scope.plan.queueInputs || (isFirst && call.isResumed);
  if (!expectsMail && queued.length === 0) return saveProgress(call, scope);
  return call.journal.inbox().then(async (inbox) => {
    await applyInbox(call, inbox);
    if (isInputDue(call.run)) {
      await closeCheckpoint(call);
      call.record(dequeueOf(scope, isFirst && call.hadReportedRest));
      scope.hasCommitted = false;
    }
    return saveProgress(call, scope);
  });
}

async function applyInbox(call: Call, { unread }: Inbox): Promise<void> {
  const { run } = call;
  if (unread.some(({ kind }) => kind === 'cancel')) call.halt.stop(cancelled(call.runId));
  for (const mail of unread) {
    await closeCheckpoint(call);
    if (mail.kind === 'cancel') continue;
    call.record({ op: 'inbox', read: run.inboxRead + 1 });
    if (mail.input) call.record({ ...mail.input, op: 'queue' });
    const answers = mail.answers.filter(([id]) => run.flow.requests.has(id));
    if (answers.length > 0) call.record({ op: 'answer', answers });
  }
}

/** Each answer and each input has a checkpoint of its own, after that of the superstep. */
async function closeCheckpoint(call: Call): Promise<void> {
  await call.save();
  call.halt.check();
}

function saveProgress(call: Call, scope: Scope): MaybeAsync<boolean> {
  const { topology, flow } = scope;
  call.halt.check();
  const more = hasWork(topology, flow);
  if (!more) {
    checkRest(scope);
    call.record(restOf(flow));
  }
  return andThen(call.save(), () => more);
}

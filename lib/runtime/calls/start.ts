import type { Change } from '../../engine/change';
import { isRepeat } from '../../engine/inbox';
import { openingOf } from '../../engine/lifecycle';
import { newRun } from '../../engine/run';
import { runExists } from '../../errors/run-errors';
import { hasCode } from '../../errors/superstep-error';
import { mayRunUsersCode } from '../../messages/message-type';
import { waveOfRun } from '../../time/event-loop';
import type { Host } from '../host';
import { loadCheckpoint } from '../runs/logged-checkpoints';
import { admitInput } from './admission';
import { Arrival } from './arrival';
import type { Caller } from './caller';
import { follow } from './follow';
import { HeldRun } from './held-run';
import { idOfNewRun, prepareReplay, type NewRun } from './new-run';
import { receiptOfStart } from './receipts';
import { arrive } from './resume';
import type { ReplayFrom } from './resume-from';
import type { RunResult } from './run-result';
import { checkUnlessStopped } from './unless-stopped';
import { work } from './work';

export async function startRun(host: Host, given: unknown, caller: Caller): Promise<RunResult> {
  const { by } = caller.options;
  const wave = waveOfRun();
  const admitting = admitInput(host, given, { by });
  const input = await (mayRunUsersCode(host.plan.start.handlers.messages.accepts)
    ? checkUnlessStopped(admitting, caller.halt, host.patience)
    : admitting);
  const receipt = receiptOfStart(caller.options, given);
  if (wave) await wave;
  const run = newRun(host.shape, host.store.durable, host.time.now(), caller.metadata);
  const begins: Change = { op: 'input', to: host.plan.start.id, ...input };
  return create(host, caller, { run, begins, receipt });
}

export async function replayRun(host: Host, from: ReplayFrom, caller: Caller): Promise<RunResult> {
  const load = (id: string) => loadCheckpoint(host, id);
  if (caller.options.runtime) caller.id = host.time.uuid();
  return create(host, caller, await prepareReplay(host, from, caller, host.time.now(), load));
}

async function create(host: Host, caller: Caller, made: NewRun): Promise<RunResult> {
  const runId = idOfNewRun(caller, host.time);
  caller.receipt = made.receipt;
  for (let holder; (holder = host.held.get(runId)); await holder.ended()) {
    await holder.begun();
    if (!holder.isEnding) return repeat(host, runId, caller);
  }
  const held = new HeldRun(host, runId, caller);
  let result;
  try {
    held.attach(host.store.create(runId, made.run, made.replayOf));
    if (made.begins.op === 'replay')
      held.ownAnswers = new Set(made.begins.answers?.map(([id]) => id));
    await held.begin(openingOf(made.begins, made.receipt), true);
    result = await work(held);
  } catch (error) {
    if (held.hasBegun || !hasCode(error, 'RUN_EXISTS')) throw error;
  } finally {
    await held.close();
  }
  return result ?? (held.hasBegun ? follow(host, runId, caller) : repeat(host, runId, caller));
}

/** The run exists. That is a refusal, unless an earlier try of this very call has made it. */
async function repeat(host: Host, runId: string, caller: Caller) {
  const { receipt } = caller;
  if (receipt === undefined) throw runExists(runId);
  const { run } = await host.store.peek(runId);
  if (!isRepeat(runId, run, [], { receipt })) throw runExists(runId);
  return arrive(
    host,
    new Arrival(host, runId, { kind: 'resume', answers: [], receipt }, caller),
    caller,
  );
}

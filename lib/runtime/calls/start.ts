import { newRun } from '../../engine/run';
import { runExists } from '../../errors/run-errors';
import { waveOfRun } from '../event-loop';
import type { Host } from '../host';
import { loadCheckpoint } from '../runs/checkpoints';
import { admitInput } from './admission';
import { Call } from './call';
import type { Caller } from './caller';
import { prepareReplay, type NewRun } from './replay';
import type { ReplayFrom } from './resume-from';
import { newRunId } from './run-id';
import type { RunResult } from './run-result';

export async function startRun(host: Host, input: unknown, caller: Caller): Promise<RunResult> {
  const wave = waveOfRun();
  const opening = [await admitInput(host, input)];
  if (wave) await wave;
  const run = newRun(host.shape, host.store.durable, Date.now(), caller.metadata);
  return create(host, caller, { run, opening });
}

export async function replayRun(host: Host, from: ReplayFrom, caller: Caller): Promise<RunResult> {
  const replay = await prepareReplay(host, from, caller, (id) => loadCheckpoint(host, id));
  return create(host, caller, replay);
}

async function create(host: Host, caller: Caller, { run, opening, replayOf }: NewRun) {
  const runId = caller.options.runId ?? newRunId();
  if (host.calls.has(runId)) await host.settled(runId);
  if (host.calls.has(runId)) throw runExists(runId);
  const call = new Call(host, runId, caller);
  try {
    call.attach(host.store.create(runId, run, replayOf));
    await call.begin(opening[0]);
    return await call.work(opening[1]);
  } finally {
    await call.close();
  }
}

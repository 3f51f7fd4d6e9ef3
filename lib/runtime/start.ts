import type { Change } from '../engine/change';
import { newRun, type Run } from '../engine/run';
import { kindOf, quote, reasonOf } from '../errors/phrases';
import { runExists } from '../errors/run-errors';
import { SuperstepError } from '../errors/superstep-error';
import { isPlainObject } from '../messages/object-kind';
import {
  admitAnswers,
  admitInput,
  checkResumable,
  takeResponses,
  type Responses,
  type Typed,
} from './admission';
import { Call } from './call';
import type { Caller } from './caller';
import { loadCheckpoint } from './checkpoints';
import type { Host } from './host';
import { newRunId } from './run-id';
import type { RunResult } from './run-result';

/** Starts a new run from any checkpoint, and leaves the old run as it is. */
export interface ReplayFrom {
  readonly replayFrom: string;
  readonly responses?: Responses;
  /** Keys to set in the checkpoint's state. `undefined` deletes one. */
  readonly state?: Readonly<Record<string, unknown>>;
}

export async function startRun(host: Host, input: unknown, caller: Caller): Promise<RunResult> {
  const entry = await admitInput(host, input);
  return create(host, caller, newRun(host.shape, host.store.durable, Date.now()), entry);
}

export async function replayRun(host: Host, from: ReplayFrom, caller: Caller): Promise<RunResult> {
  const responses = takeResponses(host, from.responses);
  const state = takeState(host, from.state ?? {});
  const { runId, run: source } = await loadCheckpoint(host, from.replayFrom);
  checkResumable(host, runId, source);
  const answers = await admitAnswers(host, runId, source.flow.requests, responses);
  const run = newRun(source.shape, true, Date.now(), { ...source.flow, outputs: [] });
  run.notes.push(...source.notes);
  const next: Change | undefined = answers.length > 0 ? { op: 'answer', answers } : undefined;
  return create(host, caller, run, { op: 'replay', state }, from.replayFrom, next);
}

async function create(
  host: Host,
  caller: Caller,
  run: Run,
  opening: Change,
  replayOf?: string,
  next?: Change,
): Promise<RunResult> {
  const runId = caller.options.runId ?? newRunId();
  if (host.calls.has(runId)) await host.settled(runId);
  if (host.calls.has(runId)) throw runExists(runId);
  const call = new Call(host, runId, caller);
  try {
    call.attach(host.store.create(runId, run, replayOf));
    await call.begin(opening);
    return await call.work(next);
  } finally {
    await call.close();
  }
}

export function takeState({ codec }: Typed, state: unknown): [string, unknown?][] {
  try {
    if (!isPlainObject(state)) throw new TypeError(`it is ${kindOf(state)}, not an object.`);
    return Object.entries(state).map(([key, value]) =>
      value === undefined ? [key] : [key, codec.encode(value, `state[${quote(key)}]`)],
    );
  } catch (cause) {
    const message = `The state for the replay was refused: ${reasonOf(cause)}`;
    throw new SuperstepError('INVALID_INPUT', message, { cause });
  }
}

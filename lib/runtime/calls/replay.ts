import type { Change } from '../../engine/change';
import { requestsFor } from '../../engine/mail';
import { newRun, type Run } from '../../engine/run';
import { kindOf, quote, reasonOf } from '../../errors/phrases';
import { SuperstepError } from '../../errors/superstep-error';
import { isPlainObject } from '../../messages/object-kind';
import { admitAnswers, checkResumable, takeResponses, type Program } from './admission';
import type { Caller } from './caller';
import type { ReplayFrom } from './resume-from';

/** A run that is not stored yet, and the changes that open it, each with a checkpoint of its own. */
export interface NewRun {
  readonly run: Run;
  readonly opening: readonly Change[];
  readonly replayOf?: string;
}

/** Checks a replay, and copies the run from its checkpoint. */
export async function prepareReplay(
  program: Program,
  from: ReplayFrom,
  { metadata }: Caller,
  load: (checkpointId: string) => Promise<{ runId: string; run: Run }>,
): Promise<NewRun> {
  const responses = takeResponses(program, from.responses);
  const opening: Change[] = [{ op: 'replay', state: takeState(program, from.state ?? {}) }];
  const { runId, run: source } = await load(from.replayFrom);
  checkResumable(program, runId, source);
  const requests = requestsFor(runId, source, [], responses);
  const answers = await admitAnswers(program, runId, requests, responses);
  const flow = { ...source.flow, outputs: [] };
  const run = newRun(source.shape, true, Date.now(), metadata ?? source.metadata, flow);
  run.answered = source.answered;
  run.notes.push(...source.notes);
  if (answers.length > 0) opening.push({ op: 'answer', answers });
  return { run, opening, replayOf: from.replayFrom };
}

function takeState({ codec, plan }: Program, state: unknown): [string, unknown?][] {
  try {
    if (!isPlainObject(state)) throw new TypeError(`it is ${kindOf(state)}, not an object.`);
    return Object.entries(state).map(([key, value]) => {
      if (value === undefined) return [key];
      const [issue] = plan.stateRules?.issuesOf({ [key]: value }) ?? [];
      if (issue) throw new RangeError(`${quote(key)} ${issue.message}.`);
      return [key, codec.encode(value, `state[${quote(key)}]`)];
    });
  } catch (cause) {
    const message = `The state for the replay was refused: ${reasonOf(cause)}`;
    throw new SuperstepError('INVALID_INPUT', message, { cause });
  }
}

import type { Answers } from '../../../engine/change';
import type { Fault } from '../../../engine/faults';
import type { Input } from '../../../engine/flow';
import { upgradeSnapshot } from '../../../engine/snapshot';
import { FORMAT, type Carried, type ResumeUpdate } from './protocol';

/* Histories keep their payloads as they were written, so those of format 1 are migrated as they are read. */

interface CarriedOfFormat1 extends Omit<Carried, 'inbox'> {
  readonly inbox: readonly Answers[];
  readonly cause?: Fault['cause'];
}

interface UpdateOfFormat1 extends Pick<ResumeUpdate, 'shape' | 'rules' | 'maxIterations'> {
  readonly format?: undefined;
  readonly entry?: Input;
  readonly responses: Answers;
}

export function migrateCarried(stored: Carried | CarriedOfFormat1): Carried {
  if (stored.format === FORMAT) return stored as Carried;
  // In the workflow this fails the task, which then waits for a worker that is new enough.
  if (stored.format !== 1)
    throw new Error(`The run has format ${stored.format}. Upgrade superstep.`);
  const { run, inbox, cause, ...rest } = stored as CarriedOfFormat1;
  return {
    ...rest,
    format: FORMAT,
    run: upgradeSnapshot({ ...run, fault: run.fault && { ...run.fault, cause } }),
    inbox: inbox.map((answers) => ({ kind: 'resume', answers })),
  };
}

/** The result still says which format the update came in. */
export function migrateUpdate(stored: ResumeUpdate | UpdateOfFormat1): ResumeUpdate {
  if (stored.format !== undefined) return stored;
  const { entry, responses: answers, ...rest } = stored;
  const input = entry && { value: entry.value, handler: entry.handler };
  return { ...rest, format: 1, entry: { kind: 'resume', answers, input } };
}

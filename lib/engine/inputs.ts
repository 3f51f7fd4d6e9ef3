import { runUnfinished } from '../errors/run-errors';
import type { Change } from './change';
import { hasWork } from './dispatch';
import type { Flow, Input } from './flow';
import type { Run } from './run';
import { checkRest, type Stage } from './settle';
import { topologyOf } from './topology';

/** Whether the run has finished with every input that it has begun. */
function isBetweenInputs({ shape, flow }: Run): boolean {
  return flow.requests.size === 0 && !hasWork(topologyOf(shape), flow);
}

/** Whether it is the turn of the first queued input. */
export function isInputDue(run: Run): boolean {
  return run.flow.queued.length > 0 && isBetweenInputs(run);
}

/** The change that begins it. The input before it ends as it would have with nothing behind it. */
export function dequeueOf(stage: Stage, hasReportedRest: boolean): Change {
  if (!hasReportedRest) checkRest(stage);
  return { op: 'dequeue' };
}

/**
 * Whether a new input waits its turn rather than beginning now. Refuses one that can do neither.
 * `isBehind` says that there is work which `run` does not show, such as unread mail.
 */
export function mustQueue(runId: string, run: Run, queueInputs: boolean, isBehind: boolean) {
  if (queueInputs) return isBehind || run.flow.queued.length > 0 || !isBetweenInputs(run);
  if (isBehind || hasWork(topologyOf(run.shape), run.flow)) throw runUnfinished(runId, run.status);
  return false;
}

/** Those that are stored, and whose delivery to the start executor is not committed yet. */
export function pendingInputs({ superstep, messages, queued }: Flow): Input[] {
  const inFlight = superstep ? superstep.messages.concat(messages) : messages;
  return [...inFlight.filter((message) => message.kind === 'input'), ...queued];
}

/** Whether the run's last input has had its incomplete joins reported, as a failure or a warning. */
export function hasReportedRest({ status, fault }: Run): boolean {
  return status === 'IDLE' || status === 'CANCELLED' || fault?.code === 'JOIN_INCOMPLETE';
}

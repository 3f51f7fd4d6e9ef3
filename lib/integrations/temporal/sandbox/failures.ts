import { TemporalFailure } from '@temporalio/workflow';
import { reasonOf } from '../../../errors/phrases';
import { SuperstepError } from '../../../errors/superstep-error';

/** Any other error is a fault of this code. It fails the workflow task, which Temporal tries again. */
export function asFailure(error: unknown): SuperstepError {
  if (error instanceof SuperstepError) return error;
  if (!(error instanceof TemporalFailure)) throw error;
  const message = `A condition, a reducer or a check did not finish on its worker: ${reasonOf(error.cause ?? error)}`;
  return new SuperstepError('ROUTING_FAILED', message);
}

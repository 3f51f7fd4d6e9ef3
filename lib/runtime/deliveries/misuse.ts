import { SuperstepError } from '../../errors/superstep-error';

export function misuse(message: string): SuperstepError {
  return new SuperstepError('CONTEXT_MISUSE', message);
}

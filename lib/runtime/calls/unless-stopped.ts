import type { Halt } from '../../engine/halt';
import { stoppedBeforeStored } from '../../errors/run-errors';
import type { SuperstepError } from '../../errors/superstep-error';
import { eventLoopTurn } from '../../time/event-loop';

/**
 * Awaits a check that runs the user's schemas, which may never end. After a stop it gets one more
 * turn of the event loop, so that a call is refused only if its check really waits for something.
 */
export function checkUnlessStopped<T>(check: Promise<T>, ...halts: Halt[]): Promise<T> {
  return new Promise((resolve, reject) => {
    const refuse = (reason: SuperstepError) =>
      void eventLoopTurn().then(() => reject(stoppedBeforeStored(reason)));
    const undo = halts.map((halt) => halt.onStop(refuse));
    const end = () => undo.forEach((stopListening) => stopListening());
    check.then(resolve, reject).then(end, end);
  });
}

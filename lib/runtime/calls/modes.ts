import { interrupted } from '../../errors/run-errors';
import { hasCode } from '../../errors/superstep-error';
import { EventStream } from '../events/event-stream';
import type { WorkflowEvent } from '../events/events';
import { Caller, type CallOptions } from './caller';
import { isReplay, type ReplayFrom, type ResumeFrom } from './resume-from';
import type { Driver } from '../driver';

/* The three ways to make one and the same call: awaited, streamed, or detached. */

export type Action = (caller: Caller) => Promise<unknown>;

/** The action of a `resume`, which carries a run on or replays a checkpoint. */
export function resuming(driver: Driver, from: ResumeFrom | ReplayFrom) {
  return (caller: Caller) =>
    isReplay(from, caller.options) ? driver.replay(from, caller) : driver.resume(from, caller);
}

export function awaited<T>(
  options: CallOptions,
  action: (caller: Caller) => Promise<T>,
): Promise<T> {
  return new Caller(options).perform(action);
}

/** Each subscription makes the call anew, and unsubscribing stops it. */
export function streamed<Output>(
  options: CallOptions,
  action: Action,
): EventStream<WorkflowEvent<Output>> {
  const stopping = new Set<Promise<unknown>>();
  return new EventStream<WorkflowEvent<Output>>(
    (subscriber) => {
      const caller = new Caller(options, (event) =>
        subscriber.next(event as WorkflowEvent<Output>),
      );
      let isOver = false;
      const ended = caller.perform(action).then(
        () => ((isOver = true), subscriber.complete()),
        (error: unknown) => {
          isOver = true;
          const isStop = hasCode(error, 'INTERRUPTED') || hasCode(error, 'CANCELLED');
          // A call that was stopped before it was stored has been refused.
          if (isStop && caller.place) subscriber.complete();
          else subscriber.error(error);
        },
      );
      return () => {
        if (isOver) return;
        caller.halt.stop(interrupted('its subscriber leaving'));
        stopping.add(ended);
        void ended.then(() => stopping.delete(ended));
      };
    },
    () => Promise.all(stopping),
  );
}

/** Resolves once the call is stored. How the run ends is then a matter of its status and events. */
export function detached(options: CallOptions, action: Action): Promise<{ runId: string }> {
  return new Promise((resolve, reject) => {
    const caller = new Caller(options);
    caller.onAccepted = (runId) => resolve({ runId });
    caller.perform(action).catch(reject);
  });
}

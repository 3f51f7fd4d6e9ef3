import { checkKeys, invalidOption } from '../errors/options';
import { interrupted } from '../errors/run-errors';
import { hasCode } from '../errors/superstep-error';
import { Caller, type CallOptions } from './caller';
import { EventStream } from './event-stream';
import type { WorkflowEvent } from './events';
import type { Host } from './host';
import { resumeRun, type ResumeFrom } from './resume';
import type { RunResult } from './run-result';
import { replayRun, startRun, type ReplayFrom } from './start';

/* The three ways to make one and the same call: awaited, streamed, or detached. */

export type Action = (caller: Caller) => Promise<unknown>;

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
          if (hasCode(error, 'INTERRUPTED') || hasCode(error, 'CANCELLED')) subscriber.complete();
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

export function start(host: Host, input: unknown, caller: Caller): Promise<RunResult> {
  return host.track(startRun(host, input, caller));
}

export function resumeOrReplay(
  host: Host,
  from: ResumeFrom | ReplayFrom,
  caller: Caller,
): Promise<RunResult> {
  if (isReplay(from)) {
    checkKeys('A replay', from, ['replayFrom', 'responses', 'state']);
    return host.track(replayRun(host, from, caller));
  }
  checkKeys('The first argument of resume', from, ['runId', 'responses', 'input', 'replayFrom']);
  const { runId = from.runId } = caller.options;
  if (runId !== from.runId)
    throw invalidOption('The runId option', 'left out when resuming', runId);
  return host.track(resumeRun(host, from, caller));
}

export function isReplay(from: ResumeFrom | ReplayFrom): from is ReplayFrom {
  const fields = Object(from) as Partial<ReplayFrom>;
  return fields.replayFrom !== undefined || ('replayFrom' in fields && !('runId' in fields));
}

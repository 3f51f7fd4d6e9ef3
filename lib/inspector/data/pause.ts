import { refresh, revision } from './http';

document.addEventListener('visibilitychange', () => document.hidden || refresh());

/** Waits for `ms`, or for a revision after `seen`. A hidden page waits until it is shown. */
export function pause(ms: number | undefined, seen: number, signal: AbortSignal): Promise<void> {
  if (revision.value !== seen || signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      unsubscribe();
      signal.removeEventListener('abort', end);
      resolve();
    };
    const timer = ms === undefined ? undefined : setTimeout(() => document.hidden || end(), ms);
    const unsubscribe = revision.subscribe(end);
    signal.addEventListener('abort', end);
  });
}

export const DEFAULT_TIMEOUT_MS = 10_000;

export class TimeLimitError extends Error {}

/** Rejects after `ms` even if `pending` never settles, and aborts `controller` to stop the work. */
export function withinTime<T>(
  pending: T | PromiseLike<T>,
  ms: number,
  controller?: AbortController,
): Promise<T> {
  let timer: NodeJS.Timeout;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      const error = new TimeLimitError(`it gave no answer within ${ms} ms`);
      reject(error);
      controller?.abort(error);
    }, ms);
  });
  return Promise.race([pending, late]).finally(() => clearTimeout(timer));
}

import { SuperstepError } from '../../../errors/superstep-error';
import { reasonOf } from '../../../errors/phrases';
import type { Refusal } from './protocol';

/** Temporal refuses a payload over 2 MiB. The rest is room for its own wrapping. */
export const LARGEST_PAYLOAD = 1_900_000;

/** The results of local activities travel together, in one message of at most 4 MB. */
export const LARGEST_CHEAP_RESULT = 128_000;

/** As UTF-8. The sandbox's `TextEncoder` is written in JavaScript, and too slow for megabytes. */
export function bytesOf(value: unknown): number {
  const text = JSON.stringify(value);
  const wide = text.replace(/[ -~]+/g, '');
  // These take two bytes, as does each half of a surrogate pair. The rest take three.
  const widest = wide.replace(/[\x7f-\u07ff\ud800-\udfff]+/g, '');
  return text.length + wide.length + widest.length;
}

export function tooLarge(what: string, bytes: number, limit = LARGEST_PAYLOAD): SuperstepError {
  return new SuperstepError(
    'PAYLOAD_TOO_LARGE',
    `${what} takes ${bytes} bytes, and on Temporal it may take ${limit}. ` +
      'Keep large data in a store of your own, and pass its key.',
  );
}

export function checkSize<T>(what: string, value: T, limit = LARGEST_PAYLOAD): T {
  const bytes = bytesOf(value);
  if (bytes > limit) throw tooLarge(what, bytes, limit);
  return value;
}

export function toRefusal({
  code,
  message,
  executorId,
  path,
  issues,
  alreadyAnswered,
  cause,
}: SuperstepError): Refusal {
  const inner = (cause as { code?: unknown } | undefined)?.code;
  return {
    ...{ code, message, executorId, path, issues: issues?.slice(0, 1000), alreadyAnswered },
    cause:
      cause === undefined
        ? undefined
        : {
            code: typeof inner === 'string' ? inner : undefined,
            message: reasonOf(cause).slice(0, 20_000),
          },
  };
}

export function fromRefusal(
  { code, message, cause, ...details }: Refusal,
  runId: string,
): SuperstepError {
  const inner =
    cause && Object.assign(new Error(cause.message), cause.code && { code: cause.code });
  return new SuperstepError(code, message, { ...details, runId, cause: inner });
}

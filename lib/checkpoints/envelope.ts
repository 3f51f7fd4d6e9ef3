import { crc32 } from 'node:zlib';
import { reasonOf } from '../errors/phrases';
import { SuperstepError } from '../errors/superstep-error';

/** The one format that is written. Every format from 1 up to it is read. */
export const FORMAT = 2;

const ENVELOPE = /^\{"format":(\d+),"sum":(\d+),"body":/;

/** Adds a field, given as JSON text, to the text of an object. */
export function withField(object: string, key: string, json: string | undefined): string {
  return json === undefined ? object : `${object.slice(0, -1)},"${key}":${json}}`;
}

/** Wraps JSON text with the format's version and a checksum. The result is JSON too. */
export function seal(body: string): string {
  return `{"format":${FORMAT},"sum":${crc32(body)},"body":${body}}`;
}

/** `what` names the text in an error, such as `Record 3 of run "a"`. */
export function unseal(text: string, what: string): { format: number; body: unknown } {
  const format = Number(/^\{"format":(\d+)/.exec(text)?.[1]);
  if (format > FORMAT) {
    throw new SuperstepError(
      'CHECKPOINT_CORRUPT',
      `${what} has format ${format}, and this version of superstep reads up to format ${FORMAT}. ` +
        'Upgrade superstep to open it.',
    );
  }
  const [opening, , sum] = ENVELOPE.exec(text) ?? [];
  const body = text.slice(opening?.length, -1);
  if (!(format >= 1) || !text.endsWith('}') || Number(sum) !== crc32(body)) {
    throw corrupt(what, 'does not match its checksum');
  }
  try {
    return { format, body: JSON.parse(body) };
  } catch (cause) {
    throw corrupt(what, 'is not JSON', cause);
  }
}

/** Whatever `read` throws is put down to the stored text. */
export function orCorrupt<T>(what: () => string, problem: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw corrupt(what(), `${problem} (${reasonOf(cause)})`, cause);
  }
}

export function corrupt(what: string, problem: string, cause?: unknown): SuperstepError {
  return new SuperstepError(
    'CHECKPOINT_CORRUPT',
    `${what} ${problem}. Restore the store from a backup, or delete the run.`,
    { cause },
  );
}

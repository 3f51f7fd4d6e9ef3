import type { IncomingMessage } from 'node:http';
import { invalidOption, isStorableId, LONGEST_ID } from '../errors/options';
import { kindOf } from '../errors/phrases';
import type { RunMetadata } from '../index';
import { digestOf } from '../messages/digest';

/* Who makes a request, and the idempotency key that is theirs alone. */

/** No space is allowed, so two headers, which Node joins with ", ", are refused. */
export const KEY_PATTERN = `^[!-~]{1,${LONGEST_ID}}$`;
const KEY = new RegExp(KEY_PATTERN);
/** A whole SHA-256 in base64url. */
const DIGEST_LENGTH = 43;

/** A bad name is the server's fault and not the client's, so it is no `SuperstepError`. */
export async function nameOf(
  request: IncomingMessage,
  identify: ((request: IncomingMessage) => unknown) | undefined,
): Promise<string | undefined> {
  const name: unknown = (await identify?.(request)) ?? '';
  if (name === '') return undefined;
  if (isStorableId(name)) return name;
  throw new TypeError(
    `identify must give well-formed text of at most ${LONGEST_ID} characters, or nothing, but it gave ${kindOf(name)}.`,
  );
}

/**
 * The call option for a request's `Idempotency-Key`. The caller's name and metadata are part of it,
 * so a key matches neither another caller's nor one that the application's own code has used.
 */
export function idempotencyKeyOf(
  { headers }: IncomingMessage,
  name: string | undefined,
  metadata: RunMetadata | undefined,
): string | undefined {
  const header = headers['idempotency-key'];
  if (header === undefined) return undefined;
  // The IETF's draft puts the key in quotes, and most clients do not.
  const key = String(header).replace(/^"(.*)"$/, '$1');
  if (!KEY.test(key)) {
    const expected = `1 to ${LONGEST_ID} printable ASCII characters without spaces`;
    throw invalidOption('The header Idempotency-Key', expected);
  }
  const entries = Object.entries(metadata ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  return `http:${digestOf(JSON.stringify([name ?? null, key, ...entries]), DIGEST_LENGTH)}`;
}

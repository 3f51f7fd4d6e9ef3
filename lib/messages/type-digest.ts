import { isDeepStrictEqual } from 'node:util';
import { digestOf } from './digest';
import { schemaOf } from './json-schema';
import { fits } from './matching';
import { storedNameOf } from './message-decorator';
import type { MessageType, Variant } from './message-type';
import { isPlainObject } from './object-kind';
import { parse, type Parsed } from './outside-data';

const DIGEST_LENGTH = 6;
/** Opens the stamp of a value that a schema has changed, and so may not take a second time. */
const RESHAPED = '~';

const digests = new WeakMap<MessageType, string>();

/** Changes when the token does. Empty if the token has a schema that offers no description. */
export function typeDigest(type: MessageType): string {
  let digest = digests.get(type);
  if (digest === undefined) {
    const parts = type.map(describe);
    digest = parts.includes('') ? '' : digestOf(parts.join('|'), DIGEST_LENGTH);
    digests.set(type, digest);
  }
  return digest;
}

/** What to store with `parsed`, which `type` has made of `given`. */
export function stampOfParsed(type: MessageType, given: unknown, parsed: unknown): string {
  const isReshaped = hasSchema(type) && !isDeepStrictEqual(given, parsed);
  return isReshaped ? RESHAPED + typeDigest(type) : typeDigest(type);
}

/** Whether a value with this stamp is known to have been parsed by this very token. */
export function isParsedBy(type: MessageType, stamp: string | undefined): boolean {
  const digest = typeDigest(type);
  return digest !== '' && stamp !== undefined && stamp.replace(RESHAPED, '') === digest;
}

/** Checks a stored input or answer against a token that may have changed since it was parsed. */
export async function parseAgain(
  type: MessageType,
  value: unknown,
  stamp: string | undefined,
): Promise<Parsed> {
  const asItIs = { ok: true, value, variant: 0 } as const;
  const plainTypes = type.filter((one) => !hasSchema([one]));
  if (isParsedBy(type, stamp) || (await fits(plainTypes, value))) return asItIs;
  if (plainTypes.length === type.length) return parse(type, value);
  // Nothing shows whether such a schema has changed, or only refuses what it has made itself.
  if (stamp === undefined || (stamp === RESHAPED && typeDigest(type) === '')) return asItIs;
  const parsed = await parse(type, value);
  if (!parsed.ok || !stamp.startsWith(RESHAPED)) return parsed;
  return { ...asItIs, value: withAddedFields(value, parsed.value) };
}

/** A transform must not be applied twice, so of a second parse only the new fields are taken. */
function withAddedFields(stored: unknown, parsed: unknown): unknown {
  if (Array.isArray(stored) && Array.isArray(parsed) && stored.length === parsed.length) {
    return stored.map((item, at) => withAddedFields(item, parsed[at]));
  }
  if (!isPlainObject(stored) || !isPlainObject(parsed)) return stored;
  const kept = Object.entries(stored).map(([key, one]) => [key, withAddedFields(one, parsed[key])]);
  return { ...parsed, ...Object.fromEntries(kept) };
}

function hasSchema(type: MessageType): boolean {
  return type.some(
    (one) => one.kind === 'schema' || (one.kind === 'list' && hasSchema(one.element)),
  );
}

function describe(variant: Variant): string {
  switch (variant.kind) {
    case 'anything':
      return variant.kind;
    case 'primitive':
      return variant.name;
    case 'class':
      return `class ${storedNameOf(variant.type)}`;
    case 'list':
      return typeDigest(variant.element) && `[${typeDigest(variant.element)}]`;
    case 'schema':
      return JSON.stringify(schemaOf([variant])) ?? '';
  }
}

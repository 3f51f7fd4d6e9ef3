import { objectKind } from '../messages/object-kind';

/** A value as a model reads it: text as it is, and anything else as JSON. */
export function toText(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value, readable) ?? 'null');
}

/** JSON would throw on a `BigInt`, and show a map or a set as `{}`. */
function readable(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  const kind = typeof value === 'object' && value !== null && objectKind(value);
  return kind === 'Map' || kind === 'Set' ? [...(value as Iterable<unknown>)] : value;
}

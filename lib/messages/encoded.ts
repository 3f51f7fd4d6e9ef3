import type { ChatRef } from './chat/chat-table';

/**
 * A value as the codec holds it: a JSON tree that shares nothing with the original. Whatever JSON
 * cannot say is an object with a `$` tag; a user's own `$` key is wrapped, so tags are never
 * ambiguous.
 */
export type Encoded = null | boolean | number | string | Encoded[] | Fields | Tagged;

export interface Fields {
  [key: string]: Encoded;
}

export type Tagged =
  | { $: 'undefined' }
  | { $: 'number' | 'bigint' | 'url'; v: string }
  | { $: 'date'; v: number | null }
  | { $: 'regexp'; v: string; flags: string }
  | { $: 'bytes'; type: string; v: string }
  | { $: 'set'; v: Encoded[] }
  | { $: 'map'; v: [Encoded, Encoded][] }
  | { $: 'object' | 'bare'; v: Entries }
  | { $: 'array'; length: number; v: Entries }
  /** `stamp` describes the class as it was. See `stampOf`. */
  | { $: 'class'; type: StoredClass; v: Entries; hidden?: Entries; stamp?: string }
  /** What the class's own `encode` gave. */
  | { $: 'custom'; type: StoredClass; version: number; v: Encoded }
  | { $: 'error'; type: StoredClass; v: Entries; hidden: Entries }
  /** The nth object of this value, counted in the order of writing. */
  | { $: 'ref'; v: number }
  /** Frozen, so it is the value itself and no copy. */
  | ChatRef
  /** What cannot be copied, as it is. Only in runs without storage. */
  | { $: 'live'; v: unknown };

export type Entries = [string, Encoded][];

/** A stored name; in runs without storage, the prototype itself. */
export type StoredClass = string | object;

/** Room for 16 MiB of content and whatever wraps it. */
export const LARGEST_VALUE = 17_000_000;
export const DEEPEST_NESTING = 256;

/** Plain assignment would run inherited setters, `__proto__` above all. */
export function defineField(target: object, key: string, value: unknown, enumerable = true): void {
  Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });
}

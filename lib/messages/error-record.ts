import { reasonOf } from '../errors/phrases';
import type { Codec } from './codec';
import { rememberErrorClasses } from './error-classes';
import { HIDDEN, isSecretField, type Mask } from './error-masking';
import { isPlainObject, objectKind } from './object-kind';

/** Something that was thrown, as a run stores it. */
export interface ErrorRecord {
  readonly message: string;
  readonly name?: string;
  readonly code?: string | number;
  readonly stack?: string;
  /** The stored names of the error's class and its ancestors, the nearest first. */
  readonly classes?: readonly string[];
  /** The error's other fields, encoded. With `isValue`, all that was thrown. */
  readonly data?: unknown;
  /** What was thrown is no error, but a text or a plain object, say. */
  readonly isValue?: true;
  readonly cause?: ErrorRecord;
  /** Those of an `AggregateError`. */
  readonly errors?: readonly ErrorRecord[];
}

const MOST_ERRORS = 20;
const MOST_CHARACTERS = 100_000;
const LONGEST_TEXT = 20_000;
const DEEPEST_DATA = 8;
/** What a value costs of `MOST_CHARACTERS`, apart from its text. */
const VALUE_SIZE = 10;

/** Never throws, and gives a record of bounded size: what cannot be stored is left out. */
export function recordError(thrown: unknown, codec: Codec, mask: Mask): ErrorRecord {
  return new ErrorRecorder(codec, mask).record(thrown);
}

export function isErrorLike(value: unknown): value is Error {
  if (typeof value !== 'object' || value === null || isPlainObject(value)) return false;
  const { message, stack } = value as Partial<Error>;
  return typeof message === 'string' && typeof stack === 'string';
}

class ErrorRecorder {
  private readonly seen = new Set<unknown>();
  private room = MOST_CHARACTERS;

  constructor(
    private readonly codec: Codec,
    private readonly mask: Mask,
  ) {}

  record(thrown: unknown): ErrorRecord {
    this.seen.add(thrown);
    try {
      const message = this.text(isErrorLike(thrown) ? thrown.message : reasonOf(thrown));
      if (isErrorLike(thrown)) return { message, ...this.detailsOf(thrown) };
      return { message, isValue: true, data: this.encode(this.data(thrown, DEEPEST_DATA)) };
    } catch {
      return { message: 'an error that could not be read' };
    }
  }

  private detailsOf(error: Error & { code?: unknown; errors?: unknown }): Partial<ErrorRecord> {
    const { name, code, stack, cause, errors } = error;
    const hasCode = typeof code === 'string' || Number.isFinite(code);
    const isAggregate = Array.isArray(errors) && errors.length > 0 && errors.every(isErrorLike);
    const apart = ['name', 'message', 'stack', 'cause', hasCode && 'code', isAggregate && 'errors'];
    const fields: [string, unknown][] = [];
    // Inherited fields count, since a masked error inherits from its original.
    for (const key in error) {
      if (!apart.includes(key) && !/^[A-Z_]+_ERR$/.test(key))
        fields.push([key, Reflect.get(error, key)]);
    }
    const own = {
      name: this.text(String(name)),
      code: typeof code === 'string' ? this.text(code) : hasCode ? (code as number) : undefined,
      stack: this.text(stack!),
      classes: rememberErrorClasses(error),
    };
    const inner = {
      cause: cause === undefined ? undefined : this.inner(cause),
      errors: isAggregate ? errors.flatMap((one) => this.inner(one) ?? []) : undefined,
    };
    const data = this.fields(fields, DEEPEST_DATA);
    return { ...own, ...inner, data: Object.keys(data).length > 0 ? this.encode(data) : undefined };
  }

  private inner(error: unknown): ErrorRecord | undefined {
    return this.seen.has(error) || this.seen.size >= MOST_ERRORS ? undefined : this.record(error);
  }

  /** A masked copy of plain data. A live object gives nothing: a socket holds the request's headers. */
  private data(value: unknown, depth: number): unknown {
    if ((this.room -= VALUE_SIZE) < 0) return undefined;
    if (typeof value === 'string') return this.text(value);
    if (typeof value === 'function' || typeof value === 'symbol') return undefined;
    if (typeof value !== 'object' || value === null || objectKind(value) === 'Date') return value;
    if (depth === 0) return undefined;
    if (Array.isArray(value)) {
      return value.slice(0, this.room / VALUE_SIZE).map((item) => this.data(item, depth - 1));
    }
    const prototype = Object.getPrototypeOf(value) as object | null;
    if (isPlainObject(value)) return this.fields(Object.entries(value), depth - 1);
    if (objectKind(value) !== 'instance' || !this.codec.classes.nameOf(prototype!))
      return undefined;
    return Object.setPrototypeOf(this.fields(Object.entries(value), depth - 1), prototype);
  }

  private fields(entries: [string, unknown][], depth: number): object {
    const kept = entries.flatMap(([key, value]) => {
      this.room -= key.length;
      const isSecret = isSecretField(key) && value && typeof value !== 'boolean';
      const copy = isSecret && this.room > 0 ? HIDDEN : this.data(value, depth);
      return copy === undefined ? [] : [[this.mask(key), copy] as const];
    });
    return Object.fromEntries(kept);
  }

  private text(text: string): string {
    const masked = this.mask(text.slice(0, 2 * LONGEST_TEXT));
    const kept = masked.slice(0, Math.max(200, Math.min(LONGEST_TEXT, this.room)));
    this.room -= kept.length;
    return kept.length < masked.length ? `${kept}…` : kept;
  }

  private encode(data: unknown): unknown {
    return this.codec.encode(data, 'error');
  }
}

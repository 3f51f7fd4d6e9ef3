import { reasonOf } from '../errors/phrases';
import type { Codec } from './codec';
import { rememberErrorClasses } from './error-classes';
import { HIDDEN, isSecretField, type Mask } from './error-masking';
import { customFormOf, type Declaration } from './message-decorator';
import { isPlainObject, objectKind } from './object-kind';

/** Something that was thrown, as a run stores it. */
export interface ErrorRecord {
  readonly message: string;
  readonly name?: string;
  readonly code?: string | number;
  readonly stack?: string;
  /** The error's class and its ancestors, the nearest first. See `rememberErrorClasses`. */
  readonly classes?: readonly string[];
  /** The error's other fields, encoded. With `isValue`, all that was thrown. */
  readonly data?: unknown;
  /** What was thrown is no error, but a text or a plain object, say. */
  readonly isValue?: true;
  /** Something of the error or its causes was left out or hidden. */
  readonly isPartial?: true;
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
const TELLING_FIELDS = ['status', 'statusCode', 'statusText', 'ok', 'code'];

/** Never throws, and gives a record of bounded size: what cannot be stored is left out. */
export function recordError(thrown: unknown, codec: Codec, mask: Mask): ErrorRecord {
  const recorder = new ErrorRecorder(codec, mask);
  const record = recorder.record(thrown);
  return recorder.isPartial ? { ...record, isPartial: true } : record;
}

export function isErrorLike(value: unknown): value is Error {
  if (typeof value !== 'object' || value === null || isPlainObject(value)) return false;
  const { message, stack } = value as Partial<Error>;
  return typeof message === 'string' && typeof stack === 'string';
}

class ErrorRecorder {
  isPartial = false;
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
      this.leaveOut();
      return { message: 'an error that could not be read' };
    }
  }

  private detailsOf(error: Error & { code?: unknown; errors?: unknown }): Partial<ErrorRecord> {
    const { name, code, stack, cause, errors } = error;
    const hasCode = typeof code === 'string' || Number.isFinite(code);
    const isAggregate = Array.isArray(errors) && errors.length > 0 && errors.every(isErrorLike);
    const apart = ['name', 'message', 'stack', 'cause', hasCode && 'code', isAggregate && 'errors'];
    const keys = fieldsOf(error).filter((key) => !apart.includes(key));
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
    const data = this.fields(error, keys, DEEPEST_DATA);
    return { ...own, ...inner, data: Object.keys(data).length > 0 ? this.encode(data) : undefined };
  }

  private inner(error: unknown): ErrorRecord | undefined {
    return this.seen.has(error) || this.seen.size >= MOST_ERRORS
      ? this.leaveOut()
      : this.record(error);
  }

  /** A masked copy of a value, or nothing. */
  private data(value: unknown, depth: number): unknown {
    if ((this.room -= VALUE_SIZE) < 0 || depth < 0) return this.leaveOut();
    if (typeof value === 'string') return this.text(value);
    if (typeof value === 'function' || typeof value === 'symbol') return this.leaveOut();
    if (typeof value !== 'object' || value === null) return value;
    const items = (all: Iterable<unknown>) => this.items([...all], depth - 1);
    const kind = objectKind(value);
    if (kind === 'Date') return value;
    if (kind === 'Array') return items(value as unknown[]);
    if (kind === 'Set') return new Set(items(value as Set<unknown>));
    if (kind === 'Map') return new Map(this.entries([...(value as Map<unknown, unknown>)], depth));
    if (isPlainObject(value)) return this.fields(value, Object.keys(value), depth);
    const prototype = Object.getPrototypeOf(value) as object;
    const form = customFormOf(prototype);
    if (form && !isErrorLike(value)) return this.custom(value, form, depth);
    if (kind === 'instance' && this.codec.classes.nameOf(prototype)) {
      return Object.setPrototypeOf(this.fields(value, Object.keys(value), depth), prototype);
    }
    this.leaveOut();
    // A live object keeps only what handlers branch on, since a socket holds the request's headers.
    const keys = isErrorLike(value) ? ['name', 'message', ...Object.keys(value)] : TELLING_FIELDS;
    const fields = this.fields(value, keys, depth);
    return Object.keys(fields).length > 0 ? fields : undefined;
  }

  /** The instance is made again from its masked data, unless masking has spoilt that. */
  private custom(value: object, { encode, decode }: Declaration, depth: number): unknown {
    try {
      const copy = decode!(this.data(encode!(value), depth));
      this.encode(copy);
      return copy;
    } catch {
      return this.leaveOut();
    }
  }

  private items(all: readonly unknown[], depth: number): unknown[] {
    const kept = all.slice(0, this.room / VALUE_SIZE);
    if (kept.length < all.length) this.leaveOut();
    return kept.map((item) => this.data(item, depth));
  }

  private fields(owner: object, keys: readonly string[], depth: number): object {
    const entries = keys.flatMap((key): [string, unknown][] => {
      try {
        return [[key, Reflect.get(owner, key)]];
      } catch {
        return this.leaveOut() ?? [];
      }
    });
    return Object.fromEntries(this.entries(entries, depth) as [string, unknown][]);
  }

  private entries(all: readonly [unknown, unknown][], depth: number): [unknown, unknown][] {
    return all.flatMap(([key, value]): [unknown, unknown][] => {
      if (value === undefined) return [];
      const isSecret = isSecretField(String(key)) && value && typeof value !== 'boolean';
      if (isSecret) this.leaveOut();
      const copy = this.data(isSecret ? HIDDEN : value, depth - 1);
      return copy === undefined ? [] : [[this.data(key, depth - 1) ?? '…', copy]];
    });
  }

  private leaveOut(): undefined {
    this.isPartial = true;
  }

  private text(text: string): string {
    const masked = this.mask(text.slice(0, 2 * LONGEST_TEXT));
    const kept = masked.slice(0, Math.max(200, Math.min(LONGEST_TEXT, this.room)));
    this.room -= kept.length;
    if (kept !== text) this.leaveOut();
    return kept.length < masked.length ? `${kept}…` : kept;
  }

  private encode(data: unknown): unknown {
    return this.codec.encode(data, 'error');
  }
}

/** The error's fields. Inherited ones count, since a masked error inherits from its original. */
function fieldsOf(error: object): string[] {
  const keys = new Set<string>();
  for (const key in error) keys.add(key);
  // A class may keep its fields private, behind getters.
  for (let link: unknown = error; (link = Object.getPrototypeOf(link));) {
    for (const [key, field] of Object.entries(Object.getOwnPropertyDescriptors(link))) {
      if (field.get !== undefined && key !== '__proto__') keys.add(key);
    }
  }
  return [...keys].filter((key) => !/^[A-Z_]+_ERR$/.test(key));
}

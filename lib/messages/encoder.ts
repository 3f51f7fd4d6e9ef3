import { formatPath, kindOf } from '../errors/phrases';
import { SuperstepError } from '../errors/superstep-error';
import { ChatRef } from './chat/chat-table';
import { isChat } from './chat/conversation';
import type { ClassRegistry } from './class-registry';
import { stampOf } from './class-versions';
import {
  DEEPEST_NESTING,
  LARGEST_VALUE,
  type Encoded,
  type Entries,
  type Fields,
  type StoredClass,
} from './encoded';
import { builtInName, objectKind } from './object-kind';

const KEEP_ON_RUNTIME = 'Use plain data, and pass live objects through the `runtime` option';

/** Encodes one value. Without `classes` the result stays in memory, so it may name any class. */
export class Encoder {
  private readonly seen = new Map<object, number>();
  private readonly path: PropertyKey[] = [];
  private size = 0;

  constructor(
    private readonly label: string,
    private readonly classes: ClassRegistry | undefined,
  ) {}

  encode(value: unknown): Encoded {
    this.count(typeof value === 'string' ? value.length + 1 : 1);
    switch (typeof value) {
      case 'string':
      case 'boolean':
        return value;
      case 'number':
        if (Object.is(value, -0)) return { $: 'number', v: '-0' };
        return Number.isFinite(value) ? value : { $: 'number', v: String(value) };
      case 'undefined':
        return { $: 'undefined' };
      case 'bigint':
        return { $: 'bigint', v: String(value) };
      case 'object':
        return value === null ? null : this.object(value);
      default:
        if (this.classes) throw this.refusal(`is ${kindOf(value)}. ${KEEP_ON_RUNTIME}`);
        return { $: 'live', v: value };
    }
  }

  private object(value: object): Encoded {
    const earlier = this.seen.get(value);
    if (earlier !== undefined) return { $: 'ref', v: earlier };
    this.seen.set(value, this.seen.size);
    if (this.path.length >= DEEPEST_NESTING) {
      this.path.length = 8;
      throw this.refusal(
        `and below is nested more than ${DEEPEST_NESTING} levels deep. Flatten it`,
      );
    }
    switch (objectKind(value)) {
      case 'plain':
        return this.plain(value as Record<string, unknown>);
      case 'Array':
        return this.array(value as unknown[]);
      case 'bare':
        return { $: 'bare', v: this.entries(value) };
      case 'instance':
        if (isChat(value)) return new ChatRef(value);
        return this.instance(value);
      case 'error':
        return this.error(value);
      case 'Date': {
        const time = (value as Date).getTime();
        return { $: 'date', v: Number.isNaN(time) ? null : time };
      }
      case 'RegExp':
        return { $: 'regexp', v: (value as RegExp).source, flags: (value as RegExp).flags };
      case 'URL':
        return { $: 'url', v: (value as URL).href };
      case 'Set':
        return { $: 'set', v: Array.from(value as Set<unknown>, (item, at) => this.at(at, item)) };
      case 'Map':
        return { $: 'map', v: this.pairs(value as Map<unknown, unknown>) };
      case 'bytes':
        return this.bytes(value as ArrayBuffer | ArrayBufferView);
      case 'sealed':
        if (isChat(value)) return new ChatRef(value);
        throw this.refusal(
          `is ${kindOf(value)}, whose content is hidden in #private fields or in a built-in. ` +
            KEEP_ON_RUNTIME,
        );
    }
  }

  private instance(value: object): Encoded {
    const type = this.classOf(value);
    const stamp = typeof type === 'string' ? stampOf(this.classes!.typeOf(type)!) : undefined;
    return { $: 'class', type, v: this.entries(value), stamp };
  }

  private plain(value: Record<string, unknown>): Encoded {
    if (Object.hasOwn(value, '$') || Object.hasOwn(value, '__proto__')) {
      return { $: 'object', v: this.entries(value) };
    }
    const fields: Fields = {};
    for (const key of this.keys(value)) fields[key] = this.field(key, value[key]);
    return fields;
  }

  private array(value: unknown[]): Encoded {
    // Holes and named properties, which a JSON array would lose.
    if (Object.values(value).length !== value.length || hasHole(value)) {
      return { $: 'array', length: value.length, v: this.entries(value) };
    }
    const items: Encoded[] = [];
    for (let index = 0; index < value.length; index++) items.push(this.at(index, value[index]));
    return items;
  }

  private pairs(value: Map<unknown, unknown>): [Encoded, Encoded][] {
    return Array.from(value, ([key, item], index) => [
      this.at(index, key),
      this.at(typeof key === 'string' ? key : index, item),
    ]);
  }

  private error(value: object): Encoded {
    const hidden = Object.getOwnPropertyNames(value).filter((key) => !isEnumerable(value, key));
    const type = this.classOf(value);
    return { $: 'error', type, v: this.entries(value), hidden: this.entries(value, hidden) };
  }

  private bytes(value: ArrayBuffer | ArrayBufferView): Encoded {
    this.count(value.byteLength);
    const bytes = ArrayBuffer.isView(value)
      ? Buffer.from(value.buffer, value.byteOffset, value.byteLength)
      : Buffer.from(value);
    const type = builtInName(Object.getPrototypeOf(value) as object)!;
    return { $: 'bytes', type, v: bytes.toString('base64') };
  }

  private classOf(value: object): StoredClass {
    const prototype = Object.getPrototypeOf(value) as object;
    const stored = this.classes ? this.classes.nameOf(prototype) : prototype;
    if (stored !== undefined) return stored;
    throw this.refusal(
      `is ${kindOf(value)}, which a checkpoint could not restore. ` +
        "Give the class a name of its own with @Message('a.stable.name'), or use plain data",
    );
  }

  private entries(value: object, keys = this.keys(value)): Entries {
    return keys.map((key) => [key, this.field(key, (value as Record<string, unknown>)[key])]);
  }

  private keys(value: object): string[] {
    for (const symbol of Object.getOwnPropertySymbols(value)) {
      if (!isEnumerable(value, symbol)) continue;
      throw this.refusal(`has the symbol key ${String(symbol)}. ${KEEP_ON_RUNTIME}`);
    }
    return Object.keys(value);
  }

  private field(key: string, value: unknown): Encoded {
    this.size += key.length;
    return this.at(key, value);
  }

  private at(key: PropertyKey, value: unknown): Encoded {
    this.path.push(key);
    const encoded = this.encode(value);
    this.path.pop();
    return encoded;
  }

  private count(size: number): void {
    this.size += size;
    if (this.size <= LARGEST_VALUE || !this.classes) return;
    this.path.length = 0;
    throw this.refusal(
      `is larger than ${LARGEST_VALUE / 1e6} MB. Keep it in a file or a bucket and pass its address`,
    );
  }

  private refusal(problem: string): SuperstepError {
    const where = this.label + formatPath(['_', ...this.path]).slice(1);
    return new SuperstepError('NOT_SERIALIZABLE', `${where} ${problem}.`);
  }
}

function isEnumerable(value: object, key: PropertyKey): boolean {
  return Object.prototype.propertyIsEnumerable.call(value, key);
}

function hasHole(list: unknown[]): boolean {
  return list.includes(undefined) && list.findIndex((_, index) => !(index in list)) >= 0;
}

import { quote } from '../errors/phrases';
import { SuperstepError } from '../errors/superstep-error';
import { isChat } from './chat/conversation';
import type { ClassRegistry } from './class-registry';
import {
  defineField,
  type Encoded,
  type Entries,
  type Fields,
  type StoredClass,
  type Tagged,
} from './encoded';
import { BYTE_VIEWS } from './object-kind';

/** Builds one fresh value from its encoding. No user's constructor or setter runs. */
export class Decoder {
  private readonly seen: object[] = [];

  constructor(private readonly classes: ClassRegistry) {}

  decode(encoded: Encoded): unknown {
    if (typeof encoded !== 'object' || encoded === null) return encoded;
    if (Array.isArray(encoded)) {
      const list = this.remember<unknown[]>([]);
      for (const item of encoded) list.push(this.decode(item));
      return list;
    }
    if (encoded.$ !== undefined) return this.tagged(encoded as Tagged);
    const object = this.remember<Record<string, unknown>>({});
    for (const key of Object.keys(encoded)) {
      if (key === '__proto__') throw damaged('an unwrapped __proto__ key');
      object[key] = this.decode((encoded as Fields)[key]!);
    }
    return object;
  }

  private tagged(encoded: Tagged): unknown {
    switch (encoded.$) {
      case 'undefined':
        return undefined;
      case 'number':
        return Number(encoded.v);
      case 'bigint':
        return BigInt(encoded.v);
      case 'live':
        return encoded.v;
      case 'chat':
        if (isChat(encoded.v)) return this.remember(encoded.v);
        throw damaged('a reference to a chat message that is missing');
      case 'ref':
        if (Object.hasOwn(this.seen, encoded.v)) return this.seen[encoded.v];
        throw damaged('a reference to nothing');
      case 'date':
        return this.remember(new Date(encoded.v ?? NaN));
      case 'regexp':
        return this.remember(new RegExp(encoded.v, encoded.flags));
      case 'url':
        return this.remember(new URL(encoded.v));
      case 'bytes':
        return this.remember(decodeBytes(encoded.type, encoded.v));
      case 'set': {
        const set = this.remember(new Set());
        for (const item of encoded.v) set.add(this.decode(item));
        return set;
      }
      case 'map': {
        const map = this.remember(new Map());
        for (const [key, item] of encoded.v) map.set(this.decode(key), this.decode(item));
        return map;
      }
      case 'object':
        return this.fill({}, encoded.v);
      case 'bare':
        return this.fill(Object.create(null) as object, encoded.v);
      case 'array':
        return this.fill(new Array(encoded.length), encoded.v);
      case 'class':
        return this.fill(Object.create(this.prototypeOf(encoded.type)) as object, encoded.v);
      case 'error': {
        const blank = Object.setPrototypeOf(new Error(), this.prototypeOf(encoded.type)) as Error;
        const error = this.fill(blank, encoded.v);
        for (const [key, item] of encoded.hidden) defineField(error, key, this.decode(item), false);
        return error;
      }
      default:
        throw damaged(`the unknown tag ${JSON.stringify((encoded as Fields).$)}`);
    }
  }

  private fill(target: object, entries: Entries): object {
    this.remember(target);
    for (const [key, item] of entries) {
      if (key in target) defineField(target, key, this.decode(item));
      else (target as Record<string, unknown>)[key] = this.decode(item);
    }
    return target;
  }

  private remember<T extends object>(value: T): T {
    this.seen.push(value);
    return value;
  }

  private prototypeOf(type: StoredClass): object {
    if (typeof type !== 'string') return type;
    const prototype = this.classes.typeOf(type)?.prototype as object | undefined;
    if (prototype) return prototype;
    throw new SuperstepError(
      'CHECKPOINT_CORRUPT',
      `The run holds an instance of ${quote(type)}, and this program has no class of that name. ` +
        `If the class was renamed, decorate it with @Message(${quote(type)}).`,
    );
  }
}

function decodeBytes(type: string, base64: string): object {
  const bytes = Buffer.from(base64, 'base64');
  if (type === 'Buffer') return bytes;
  // A copy, because a small Buffer is a window on a shared pool.
  const { buffer } = new Uint8Array(bytes);
  if (type === 'ArrayBuffer') return buffer;
  if (!Object.hasOwn(BYTE_VIEWS, type)) throw damaged(`bytes of the unknown type ${quote(type)}`);
  const View = BYTE_VIEWS[type as keyof typeof BYTE_VIEWS] as new (buffer: ArrayBuffer) => object;
  return new View(buffer);
}

export function damaged(problem: string, cause?: unknown): SuperstepError {
  return new SuperstepError('CHECKPOINT_CORRUPT', `A stored value is damaged: ${problem}.`, {
    cause,
  });
}

import { SuperstepError } from '../errors/superstep-error';
import type { Codec } from './codec';
import { digestOf } from './digest';
import { defineField } from './encoded';
import type { ErrorRecord } from './error-record';
import { storedNameOf } from './message-decorator';
import type { Class } from './type-token';

/*
 * A stored error names each of its classes as `<name>#<digest of its source>`, since many libraries
 * have a `TimeoutError`. A handler may test for one of them with `instanceof`.
 */

const DIGEST = /#[^#]*$/;

/** The classes of the errors that this process has stored. */
const thrownHere = new Map<string, object>();
/** Keys that several classes share, because their source is the same. */
const ambiguous = new Set<string>();
const keys = new WeakMap<object, string>();

/** Gives the keys of the error's class and its ancestors below `Error`. */
export function rememberErrorClasses(error: object): string[] | undefined {
  const lineage: Class[] = [];
  for (let link: unknown = error; (link = Object.getPrototypeOf(link));) {
    const type = Object.getOwnPropertyDescriptor(link, 'constructor')?.value as Class | undefined;
    if (typeof type !== 'function') continue;
    if (['Error', 'Object'].includes(storedNameOf(type))) break;
    lineage.push(type);
  }
  return lineage.length > 0 ? lineage.map((_, at) => keyOf(lineage.slice(at))) : undefined;
}

function keyOf(lineage: readonly Class[]): string {
  const type = lineage[0]!;
  const prototype = type.prototype as object;
  let key = keys.get(type);
  if (key === undefined) {
    keys.set(type, (key = `${storedNameOf(type)}#${digestOf(lineage.map(String).join(), 6)}`));
    if (thrownHere.has(key)) ambiguous.add(key);
  }
  thrownHere.set(key, prototype);
  return key;
}

/** The name of the error's class, if this process cannot tell which class that is. */
export function missingClassOf({ classes = [] }: ErrorRecord, codec: Codec): string | undefined {
  const [key] = classes;
  if (key === undefined || registered(key, codec)) return undefined;
  return thrownHere.has(key) && !ambiguous.has(key) ? undefined : key.replace(DIGEST, '');
}

/** Makes a stored error again, of its own class or else of its nearest ancestor that is known. */
export function restoreError(record: ErrorRecord, codec: Codec): unknown {
  const data = codec.viewIfPossible(record.data);
  if (record.isValue) return data;
  const { message, name, code, stack, classes = [], cause, errors } = record;
  const prototype = classes
    .map((key) => registered(key, codec) ?? thrownHere.get(key))
    .find(Boolean);
  const error = Object.setPrototypeOf(new Error(message), prototype ?? Error.prototype) as Error;
  const hidden = {
    ...{ name, stack, cause: cause && restoreError(cause, codec) },
    errors: errors?.map((one) => restoreError(one, codec)),
  };
  for (const [key, value] of Object.entries(hidden)) {
    if (value !== undefined) defineField(error, key, value, false);
  }
  for (const [key, value] of Object.entries({ code, ...(data as object) })) {
    if (value !== undefined) defineField(error, key, value);
  }
  return error;
}

function registered(key: string, { classes }: Codec): object | undefined {
  const name = key.replace(DIGEST, '');
  const type = name === 'SuperstepError' ? SuperstepError : classes.typeOf(name);
  return type?.prototype as object | undefined;
}

import { SuperstepError } from '../errors/superstep-error';
import type { Codec } from './codec';
import { defineField } from './encoded';
import type { ErrorRecord } from './error-record';
import { storedNameOf } from './message-decorator';
import type { Class } from './type-token';

/** The classes of the errors that this process has stored. A handler may test for one with `instanceof`. */
const thrownHere = new Map<string, object>([['SuperstepError', SuperstepError.prototype]]);

/** Gives the stored names of the error's class and its ancestors below `Error`. */
export function rememberErrorClasses(error: object): string[] | undefined {
  const names: string[] = [];
  for (let link: unknown = error; (link = Object.getPrototypeOf(link));) {
    const type = Object.getOwnPropertyDescriptor(link, 'constructor')?.value as Class | undefined;
    if (typeof type !== 'function') continue;
    const name = storedNameOf(type);
    if (name === 'Error' || name === 'Object') break;
    names.push(name);
    thrownHere.set(name, link);
  }
  return names.length > 0 ? names : undefined;
}

/** The name of the error's class, if this process cannot find that class. */
export function missingClassOf({ classes }: ErrorRecord, codec: Codec): string | undefined {
  return classes?.[0] !== undefined && !prototypeOf(classes[0], codec) ? classes[0] : undefined;
}

/** Makes a stored error again, of its own class or else of its nearest ancestor that is known. */
export function restoreError(record: ErrorRecord, codec: Codec): unknown {
  const data = codec.viewIfPossible(record.data);
  if (record.isValue) return data;
  const { message, name, code, stack, classes = [], cause, errors } = record;
  const prototype = classes.map((one) => prototypeOf(one, codec)).find(Boolean);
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

function prototypeOf(name: string, { classes }: Codec): object | undefined {
  return thrownHere.get(name) ?? (classes.typeOf(name)?.prototype as object | undefined);
}

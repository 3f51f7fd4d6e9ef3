import { kindOf, quote, reasonOf } from '../errors/phrases';
import { customFormOf, isSameMessage, type Declaration } from './message-decorator';
import type { Class } from './type-token';

/* Classes that say with `@Message(name, { encode, decode })` how they are stored. */

/** Why `instance` would not come back as one of its class. */
export function lossInRoundTrip(form: Declaration, instance: object): string | undefined {
  const decode = `the decode of ${quote(form.name)}`;
  let data;
  try {
    data = form.encode!(instance);
  } catch (error) {
    return `the encode of ${quote(form.name)} throws for it: ${reasonOf(error)}`;
  }
  try {
    const back = form.decode!(data);
    const [ours, theirs] = [instance, back].map((one) =>
      Reflect.getPrototypeOf(Object(one) as object),
    );
    if (ours === theirs) return undefined;
    if (theirs && isSameMessage(ours!.constructor as Class, theirs.constructor as Class))
      return undefined;
    return `${decode} gives ${kindOf(back)} for it. Have it give the same class, at once`;
  } catch (error) {
    return `${decode} throws for what its encode gave: ${reasonOf(error)}`;
  }
}

/** Makes the instance for data that was stored at version `from`, or says why it cannot. */
export function fromCustomForm(
  type: Class,
  data: unknown,
  from: number,
): { value: unknown } | { problem: string } {
  const form = customFormOf(type.prototype as object);
  if (!form) return { problem: 'it was stored through encode, and its class has no decode' };
  if (from > form.version) {
    return { problem: `it has version ${from}, and the class has ${form.version}` };
  }
  try {
    const current = from < form.version && form.upgrade ? form.upgrade(data, from) : data;
    return { value: form.decode!(current) };
  } catch (error) {
    return { problem: `its upgrade or decode threw: ${reasonOf(error)}` };
  }
}

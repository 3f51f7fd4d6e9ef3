import { sharedByCopies } from '../errors/copies';
import { checkCount, checkFunction, checkKeys, invalidOption } from '../errors/options';
import type { Class } from './type-token';

/** What data from outside gets for a field that its class has no rule for. */
export type UnknownFields = 'refuse' | 'strip';

export interface MessageOptions<Instance = unknown, Stored = Record<string, unknown>> {
  /** Raise it when stored instances need `upgrade`; 1 by default. */
  readonly version?: number;
  /** Gives today's fields, or data for `decode`, for what was stored at version `from`. */
  upgrade?(this: void, old: Stored, from: number): unknown;
  /** Gives the data to store for an instance, in place of its fields. It serves subclasses too. */
  encode?(this: void, instance: Instance): Stored;
  /** Makes the instance again from what `encode` gave. */
  decode?(this: void, data: Stored): Instance;
  /** For this class and those in its fields; `refuse` by default. */
  readonly unknownFields?: UnknownFields;
}

/** What `@Message` has recorded for one class. */
export interface Declaration extends MessageOptions<unknown, unknown> {
  readonly name: string;
  readonly type: Class;
  readonly version: number;
}

const byPrototype = sharedByCopies('message classes', () => new WeakMap<object, Declaration>());
/** The latest declaration of a name wins, so that a reloaded module replaces its classes. */
const byName = sharedByCopies('message names', () => new Map<string, Class>());

/** Lets checkpoints hold instances of the class, under a name that survives renaming and minifying. */
export function Message<Instance = unknown, Stored = Record<string, unknown>>(
  name: string,
  options: MessageOptions<Instance, Stored> = {},
): (type: { readonly prototype: Instance }, context?: ClassDecoratorContext) => void {
  checkOptions(name, options);
  return (given) => {
    const type = given as unknown as Class;
    if (typeof type !== 'function') throw invalidOption('What @Message marks', 'a class', type);
    const { version = 1 } = options;
    byPrototype.set(type.prototype as object, { ...options, name, type, version });
    byName.set(name, type);
  };
}

function checkOptions(name: string, options: MessageOptions<unknown, unknown>): void {
  if (typeof name !== 'string' || name === '') {
    throw invalidOption('The name given to @Message', 'text that is not empty', name);
  }
  checkKeys('@Message', options, ['version', 'upgrade', 'encode', 'decode', 'unknownFields']);
  const { version = 1, upgrade, encode, decode, unknownFields } = options;
  checkCount('version of @Message', version);
  for (const [key, value] of Object.entries({ upgrade, encode, decode })) {
    checkFunction(`${key} of @Message`, value);
  }
  checkUnknownFields('unknownFields of @Message', unknownFields);
  if (upgrade && version === 1) {
    throw invalidOption('Beside upgrade, the version of @Message', '2 or more', options.version);
  }
  if (!encode !== !decode) throw invalidOption('encode and decode of @Message', 'given together');
}

export function checkUnknownFields(name: string, value: unknown): void {
  if (value === undefined || value === 'refuse' || value === 'strip') return;
  throw invalidOption(name, "'refuse' or 'strip'", value);
}

/** The class's own declaration, and not that of an ancestor. */
export function declarationOf(prototype: object): Declaration | undefined {
  return byPrototype.get(prototype);
}

export function storedNameOf(type: Class): string {
  return declarationOf(type.prototype as object)?.name ?? type.name;
}

export function declaredMessages(): Iterable<Class> {
  return byName.values();
}

/** The nearest declaration, from `prototype` upwards, that passes `test`. */
function nearest(prototype: object | null, test: (one: Declaration) => unknown) {
  for (let link = prototype; link; link = Reflect.getPrototypeOf(link)) {
    const declaration = byPrototype.get(link);
    if (declaration && test(declaration)) return declaration;
  }
  return undefined;
}

const hasEncode = ({ encode }: Declaration) => encode;
const hasPolicy = ({ unknownFields }: Declaration) => unknownFields;

/** The declaration whose `encode` stores instances of this prototype. A subclass's own one hides it. */
export function customFormOf(prototype: object): Declaration | undefined {
  const own = byPrototype.get(prototype);
  return own && !own.encode ? undefined : nearest(prototype, hasEncode);
}

/** Whether the class drops unknown fields. Unless it says, it does as its handler or the class around it. */
export function stripsFields(type: Class, byDefault: boolean): boolean {
  const policy = nearest(type.prototype as object, hasPolicy)?.unknownFields;
  return policy ? policy === 'strip' : byDefault;
}

/** Whether both are one class of the source, whose module was evaluated twice. */
export function isSameMessage(a: Class, b: Class): boolean {
  // Only the library's own classes, of two copies, recognise each other in both directions.
  if (a.prototype instanceof b && b.prototype instanceof a) return true;
  const [first, second] = [a, b].map(({ prototype }) => declarationOf(prototype as object));
  return first !== undefined && first.name === second?.name && a.name === b.name;
}

/** Whether `value` is an instance of `type` as another evaluation of its module has declared it. */
export function isOfReloaded(value: object, type: Class): boolean {
  if (!byPrototype.has(type.prototype as object)) return false;
  return (
    nearest(Reflect.getPrototypeOf(value), (one) => isSameMessage(one.type, type)) !== undefined
  );
}

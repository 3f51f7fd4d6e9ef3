import { checkKeys, invalidOption } from '../errors/options';
import { quote } from '../errors/phrases';
import { WorkflowValidationError } from '../errors/validation-errors';
import { Executor } from '../executors/executor';
import { parameterTypes, sharedMetadata } from '../messages/metadata';
import type { Class } from '../messages/type-token';

/** What a dependency is asked for by. */
export type InjectionToken<Value = unknown> = Class<Value> | string | symbol;

// Nest's keys and shapes, so that each injector reads what the other's decorators record.
const DECLARED = 'self:paramtypes';
const PROPERTIES = 'self:properties_metadata';
const DECORATED = '__injectable__';
/** Marks a class whose parameter types were written here, and not by its compiler. */
const UNRECORDED = 'superstep:unrecorded';

interface Declared {
  readonly index: number;
  readonly param: unknown;
}

type ForwardRef = { forwardRef?(): unknown } | undefined;

/** Nest would pass `undefined` for a parameter of unknown type. It cannot resolve this, and says so. */
const UNKNOWN = Symbol.for('unknown parameter type: write @Injectable({ inject: [...] })');

/** What compilers record for interfaces, unions, primitives and `import type`. */
const VAGUE = new Set<unknown>([Object, Function, Array, String, Number, Boolean, Symbol, Promise]);

export function isToken(value: unknown): value is InjectionToken {
  return ['function', 'string', 'symbol'].includes(typeof value);
}

export function nameOf(token: InjectionToken): string {
  if (typeof token === 'function') return token.name || 'an unnamed class';
  return typeof token === 'string' ? quote(token) : String(token);
}

/** Asks for `token` in a constructor parameter, whatever its type; under Nest, in a property too. */
export function Inject(token: InjectionToken) {
  return (type: object, property: string | symbol | undefined, index?: number): void => {
    if (index === undefined) {
      const earlier = (sharedMetadata.inherited(PROPERTIES, type.constructor) ?? []) as object[];
      const all = [...earlier, { key: property, type: token ?? UNKNOWN }];
      return sharedMetadata.define(PROPERTIES, all, type.constructor);
    }
    const declared = [...declaredBy(type), { index, param: token ?? UNKNOWN }];
    sharedMetadata.define(DECLARED, declared, type);
  };
}

export interface InjectableOptions {
  /** The constructor's dependencies, in order, for compilers that record no parameter types. */
  readonly inject?: readonly InjectionToken[];
}

/** Needed on any class that has dependencies, since compilers record them only under a decorator. */
export function Injectable(options: InjectableOptions = {}) {
  checkKeys('@Injectable', options, ['inject']);
  const { inject } = options;
  if (!Array.isArray(inject ?? [])) throw invalidOption('inject', 'a list of tokens', inject);
  return (type: Class, _context?: ClassDecoratorContext): void => {
    sharedMetadata.define(DECORATED, true, type);
    if (!inject && mayInherit(type)) {
      const { owner, isKnown } = constructorOf(type);
      const inherited = tokensOf(owner);
      if (isKnown && inherited.every(Boolean)) return;
      // Nest would take the base's parameters in any case, and must stop at these instead.
      const gaps = inherited.map((_, index) => ({ index, param: UNKNOWN }));
      return sharedMetadata.define(DECLARED, gaps, type);
    }
    if (!parameterTypes(type)) sharedMetadata.define(UNRECORDED, true, type);
    if (inject) {
      // Parameters with defaults keep them, as they do where no types are recorded.
      const required = parameterTypes(type)?.slice(0, type.length) ?? [];
      sharedMetadata.define('design:paramtypes', required, type);
    }
    const listed = (inject ?? []).map((param, index) => ({ index, param: param ?? UNKNOWN }));
    sharedMetadata.define(DECLARED, [...listed, ...declaredBy(type)], type);
    const gaps = tokensOf(type).flatMap((token, index) => (token ? [] : { index, param: UNKNOWN }));
    sharedMetadata.define(DECLARED, [...declaredBy(type), ...gaps], type);
    // Nest would otherwise take the parameters of a base class.
    if (!parameterTypes(type)) sharedMetadata.define('design:paramtypes', [], type);
  };
}

/** The tokens of a class's constructor. `where` says, for the error, who wants the class. */
export function dependenciesOf(type: Class, where: () => string): InjectionToken[] {
  const { owner, isKnown } = constructorOf(type);
  if (!isKnown) throw unknownConstructor(type, owner, where());
  // Nest's `forwardRef(() => Token)` is the only object among them.
  const tokens = tokensOf(owner).map((token) => (token as ForwardRef)?.forwardRef?.() ?? token);
  const position = tokens.findIndex((token) => !isToken(token) || token === UNKNOWN);
  if (position < 0) return tokens as InjectionToken[];
  const cause = parameterTypes(owner)?.length
    ? 'Its type is an interface, a primitive, an `import type` or part of a circular import. ' +
      'Give it @Inject(token), or list the tokens in @Injectable({ inject: [...] }).'
    : 'Add @Injectable() to the class. Where the compiler records no parameter types (tsx, ' +
      'esbuild, standard decorators), write @Injectable({ inject: [...] }).';
  throw new WorkflowValidationError(
    'MISSING_METADATA',
    `${where()}: nothing says what to inject as parameter ${position + 1} of ${nameOf(owner)}. ${cause}`,
  );
}

/** The names of properties that carry `@Inject`. */
export function injectedProperties(type: Class): string[] {
  const properties = sharedMetadata.inherited(PROPERTIES, type) as { key: string }[] | undefined;
  return properties?.map(({ key }) => key) ?? [];
}

/** One entry for each parameter: its token, or `undefined`. */
function tokensOf(type: Class): unknown[] {
  const recorded = parameterTypes(type) ?? [];
  const tokens = Array.from({ length: Math.max(type.length, recorded.length) }, (_, index) =>
    VAGUE.has(recorded[index]) ? undefined : recorded[index],
  );
  for (const { index, param } of declaredBy(type)) tokens[index] = param;
  return [...tokens];
}

function declaredBy(type: object): readonly Declared[] {
  return (sharedMetadata.own(DECLARED, type) as Declared[] | undefined) ?? [];
}

class Independent {}

/**
 * The class whose constructor says what `type` depends on. A subclass has a `length` of 0 both without a
 * constructor and with one that needs no arguments, so only a compiler's records tell that it inherits.
 */
function constructorOf(type: Class): { owner: Class; isKnown: boolean } {
  const heirs: Class[] = [];
  let owner = type;
  for (; mayInherit(owner); owner = Object.getPrototypeOf(owner) as Class) heirs.push(owner);
  // An executor's id and options are no dependencies, nor are those of a base like EventEmitter.
  const isOldStyleBase = !isDescribed(owner) && !isClassSyntax(owner) && isClassSyntax(type);
  if (isBaseOfExecutors(owner) || isOldStyleBase) return { owner: Independent, isKnown: true };
  // Such a compiler records types for each decorated class that has a constructor of its own.
  const isRecorded = parameterTypes(owner) !== undefined && !sharedMetadata.own(UNRECORDED, owner);
  const inherits = (heir: Class) => isRecorded && sharedMetadata.own(DECORATED, heir) === true;
  return { owner, isKnown: tokensOf(owner).length === 0 || heirs.every(inherits) };
}

function mayInherit(type: Class): boolean {
  return (
    type.length === 0 && Object.getPrototypeOf(type) !== Function.prototype && !isDescribed(type)
  );
}

/** Whether it is `Executor` itself, of any copy of this package. */
function isBaseOfExecutors(type: Class): boolean {
  return type.prototype instanceof Executor && Object.getPrototypeOf(type) === Function.prototype;
}

function isClassSyntax(type: Class): boolean {
  return Object.getOwnPropertyDescriptor(type, 'prototype')?.writable === false;
}

function unknownConstructor(type: Class, owner: Class, where: string): WorkflowValidationError {
  const tokens = tokensOf(owner).map((one) =>
    isToken(one) && one !== UNKNOWN ? nameOf(one) : '…',
  );
  return new WorkflowValidationError(
    'MISSING_METADATA',
    `${where}: nothing says whether ${nameOf(type)} has the constructor of ${nameOf(owner)}. If it has, ` +
      `write @Injectable({ inject: [${tokens.join(', ')}] }) on it. If its own needs no arguments, ` +
      'write @Injectable({ inject: [] }).',
  );
}

function isDescribed(type: Class): boolean {
  return !!parameterTypes(type) || declaredBy(type).some(({ param }) => param !== UNKNOWN);
}

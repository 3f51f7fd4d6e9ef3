import { checkKeys, invalidOption } from '../errors/options';
import { quote } from '../errors/phrases';
import { WorkflowValidationError } from '../errors/validation-errors';
import { Executor } from '../executors/executor';
import { parameterTypes, sharedMetadata } from '../messages/metadata';
import type { Class } from '../messages/type-token';
import { forwardsArguments, isClassSyntax } from './constructor-source';

/** What a dependency is asked for by. */
export type InjectionToken<Value = unknown> = Class<Value> | string | symbol;

// Nest's keys and shapes, so that each injector reads what the other's decorators record.
const DECLARED = 'self:paramtypes';
const PROPERTIES = 'self:properties_metadata';

interface Declared {
  readonly index: number;
  readonly param: unknown;
}

type ForwardRef = { forwardRef?(): unknown } | undefined;

/** Nest would pass `undefined` for a parameter of unknown type. It cannot resolve this, and says so. */
const UNKNOWN = Symbol('unknown parameter type: write @Injectable({ inject: [...] })');

/** What compilers record for interfaces, unions, primitives and `import type`. */
const VAGUE = new Set<unknown>([Object, Function, Array, String, Number, Boolean, Symbol, Promise]);

class Independent {}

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
    if (!inject && inheritsConstructor(type)) {
      const inherited = tokensOf(constructorOwner(type));
      if (inherited.every(Boolean)) return;
      // The base has no decorator that could have marked its gaps.
      const gaps = inherited.map((_, index) => ({ index, param: UNKNOWN }));
      return sharedMetadata.define(DECLARED, gaps, type);
    }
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
  const owner = constructorOwner(type);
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

/** The class whose constructor says what `type` depends on. */
function constructorOwner(type: Class): Class {
  let owner = type;
  while (inheritsConstructor(owner)) owner = Object.getPrototypeOf(owner) as Class;
  // An executor's id and options are no dependencies, nor are those of a base like EventEmitter.
  const isOldStyleBase = !isDescribed(owner) && !isClassSyntax(owner) && isClassSyntax(type);
  return owner === Executor || isOldStyleBase ? Independent : owner;
}

function inheritsConstructor(type: Class): boolean {
  if (type.length > 0 || Object.getPrototypeOf(type) === Function.prototype) return false;
  return !isDescribed(type) && forwardsArguments(type);
}

function isDescribed(type: Class): boolean {
  return !!parameterTypes(type) || declaredBy(type).some(({ param }) => param !== UNKNOWN);
}

import { quote } from '../errors/phrases';
import { WorkflowValidationError } from '../errors/validation-errors';
import { typeDecorations } from './lazy-libraries';
import { declaredMessages, storedNameOf } from './message-decorator';
import { BUILT_IN_ERRORS, builtInName } from './object-kind';
import type { Class } from './type-token';

/** The only classes that one workflow stores, and that it ever constructs from stored data. */
export class ClassRegistry {
  private readonly types = new Map<string, Class>(BUILT_IN_ERRORS.map((type) => [type.name, type]));
  private readonly names = new Map<object, string>();

  constructor(namedByTokens: Iterable<Class>) {
    for (const type of withNestedClasses(namedByTokens)) {
      const name = storedNameOf(type);
      if (this.types.has(name)) {
        throw new WorkflowValidationError(
          'INVALID_EXECUTOR',
          `Two different classes would be stored under the name ${quote(name)}. ` +
            "Give each its own with @Message('a.stable.name').",
        );
      }
      this.types.set(name, type);
    }
  }

  /** The name under which instances are stored, if it leads back to their class. */
  nameOf(prototype: object): string | undefined {
    const known = this.names.get(prototype);
    if (known !== undefined) return known;
    const type = prototype.constructor as Class | undefined;
    if (typeof type !== 'function') return undefined;
    const name = builtInName(prototype) ?? storedNameOf(type);
    if (!builtInName(prototype) && this.typeOf(name)?.prototype !== prototype) return undefined;
    this.names.set(prototype, name);
    return name;
  }

  typeOf(name: string): Class | undefined {
    const known = this.types.get(name);
    if (known) return known;
    // A class with @Message needs no token, and may be declared after the workflow was built.
    const found = [...withNestedClasses(declaredMessages())].filter(
      (type) => storedNameOf(type) === name,
    );
    const [type] = found;
    if (!type || found.length > 1) return undefined;
    this.types.set(name, type);
    return type;
  }
}

/** `roots` and all that they reach through `@Type`, less the built-ins. */
function withNestedClasses(roots: Iterable<Class>): Set<Class> {
  const found = new Set(roots);
  for (const type of found) for (const nested of nestedClasses(type)) found.add(nested);
  for (const type of found) if (builtInName(type.prototype as object)) found.delete(type);
  return found;
}

function nestedClasses(type: Class): Class[] {
  const nested: unknown[] = [];
  for (let owner: unknown = type; owner; owner = Object.getPrototypeOf(owner)) {
    for (const { typeFunction, reflectedType, options } of typeDecorations(owner)) {
      nested.push(typeFunction ? staticResult(typeFunction) : reflectedType);
      nested.push(...(options?.discriminator?.subTypes.map(({ value }) => value) ?? []));
    }
  }
  return nested.filter((candidate): candidate is Class => typeof candidate === 'function');
}

/** A `@Type` function that looks at the data names no class in advance. */
export function staticResult(typeFunction: () => unknown): unknown {
  try {
    return typeFunction();
  } catch {
    return undefined;
  }
}

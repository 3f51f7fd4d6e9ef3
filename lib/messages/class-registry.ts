import { quote } from '../errors/phrases';
import { WorkflowValidationError } from '../errors/validation-errors';
import { nestedClasses } from './class-decorations';
import { declarationOf, declaredMessages, isSameMessage, storedNameOf } from './message-decorator';
import { BUILT_IN_ERRORS, builtInName } from './object-kind';
import type { Class } from './type-token';

/** The only classes that one workflow stores, and that it ever constructs from stored data. */
export class ClassRegistry {
  private readonly types = new Map<string, Class>(BUILT_IN_ERRORS.map((type) => [type.name, type]));
  private readonly names = new Map<object, string>();
  /** The workflow keeps these, even if a hot reload declares them again. */
  private readonly declaredAtBuild = [...declaredMessages()];

  constructor(namedByTokens: Iterable<Class>) {
    for (const type of withNestedClasses(namedByTokens)) {
      const name = storedNameOf(type);
      const namesake = this.types.get(name);
      if (!namesake) this.types.set(name, type);
      else if (!isSameMessage(namesake, type)) {
        throw new WorkflowValidationError(
          'INVALID_EXECUTOR',
          `Two different classes would be stored under the name ${quote(name)}. ` +
            "Give each its own with @Message('a.stable.name').",
        );
      }
    }
  }

  /** The name under which instances are stored, if it leads back to their class. */
  nameOf(prototype: object): string | undefined {
    const name = this.names.get(prototype) ?? builtInName(prototype) ?? this.findName(prototype);
    if (name !== undefined) this.names.set(prototype, name);
    return name;
  }

  typeOf(name: string): Class | undefined {
    const known = this.types.get(name);
    if (known) return known;
    // A class with @Message needs no token, and may be declared after the workflow was built.
    const type = soleNamed(name, this.declaredAtBuild) ?? soleNamed(name, declaredMessages());
    if (type) this.types.set(name, type);
    return type;
  }

  private findName(prototype: object): string | undefined {
    const type = classOf(prototype);
    if (typeof type !== 'function' || type.prototype !== prototype) return undefined;
    const name = storedNameOf(type);
    const restored = this.typeOf(name);
    return restored && (restored === type || isSameMessage(restored, type)) ? name : undefined;
  }
}

/** An old-style class may not have set its prototype's `constructor`. */
export function classOf(prototype: object): Class {
  return declarationOf(prototype)?.type ?? (prototype.constructor as Class);
}

function soleNamed(name: string, roots: Iterable<Class>): Class | undefined {
  const [type, ...others] = [...withNestedClasses(roots)].filter(
    (one) => storedNameOf(one) === name,
  );
  return type && others.every((other) => isSameMessage(type, other)) ? type : undefined;
}

/** `roots` and all that their fields are turned into, less the built-ins. */
function withNestedClasses(roots: Iterable<Class>): Set<Class> {
  const found = new Set(roots);
  for (const type of found) for (const nested of nestedClasses(type)) found.add(nested);
  for (const type of found) if (builtInName(type.prototype as object)) found.delete(type);
  return found;
}

import { checkCount, checkFunction, checkKeys, invalidOption } from '../errors/options';
import { defineMetadata, getOwnMetadata } from './metadata';
import type { Class } from './type-token';

const STORED_NAME = 'superstep:message';
const VERSIONING = 'superstep:message-version';

export interface MessageOptions {
  /** Raise it when stored instances need `upgrade`; 1 by default. */
  readonly version?: number;
  /** Gives the fields of today's class for those of an instance that was stored at version `from`. */
  upgrade?(this: void, old: Record<string, unknown>, from: number): object;
}

/** The latest declaration of a name wins, so that a reloaded module replaces its classes. */
const declared = new Map<string, Class>();

/** Lets checkpoints hold instances of the class, under a name that survives renaming and minifying. */
export function Message(
  name: string,
  options: MessageOptions = {},
): (type: Class, context?: ClassDecoratorContext) => void {
  if (typeof name !== 'string' || name === '') {
    throw invalidOption('The name given to @Message', 'text that is not empty', name);
  }
  checkKeys('@Message', options, ['version', 'upgrade']);
  const { version = 1, upgrade } = options;
  checkCount('version of @Message', version);
  checkFunction('upgrade of @Message', upgrade);
  if (upgrade && version === 1) {
    throw invalidOption('Beside upgrade, the version of @Message', '2 or more', options.version);
  }
  return (type) => {
    defineMetadata(STORED_NAME, name, type);
    defineMetadata(VERSIONING, { version, upgrade }, type);
    declared.set(name, type);
  };
}

export function storedNameOf(type: Class): string {
  return (getOwnMetadata(STORED_NAME, type) as string | undefined) ?? type.name;
}

export function versioningOf(type: Class): MessageOptions & { readonly version: number } {
  return { version: 1, ...(getOwnMetadata(VERSIONING, type) as MessageOptions | undefined) };
}

export function declaredMessages(): Iterable<Class> {
  return declared.values();
}

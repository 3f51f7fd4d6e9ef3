import { invalidOption } from '../errors/options';
import { defineMetadata, getOwnMetadata } from './metadata';
import type { Class } from './type-token';

const STORED_NAME = 'superstep:message';

/** The latest declaration of a name wins, so that a reloaded module replaces its classes. */
const declared = new Map<string, Class>();

/** Lets checkpoints hold instances of the class, under a name that survives renaming and minifying. */
export function Message(name: string): (type: Class, context?: ClassDecoratorContext) => void {
  if (typeof name !== 'string' || name === '') {
    throw invalidOption('The name given to @Message', 'text that is not empty', name);
  }
  return (type) => {
    defineMetadata(STORED_NAME, name, type);
    declared.set(name, type);
  };
}

export function storedNameOf(type: Class): string {
  return (getOwnMetadata(STORED_NAME, type) as string | undefined) ?? type.name;
}

export function declaredMessages(): Iterable<Class> {
  return declared.values();
}

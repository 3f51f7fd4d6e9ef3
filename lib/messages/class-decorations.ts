import type { TypeHelpOptions, TypeMetadata } from 'class-transformer';
import type { MetadataStorage } from 'class-validator';
import { classValidator, isValidatorLoaded, transformerStorage } from './lazy-libraries';
import { propertyType } from './metadata';
import { prototypeKind } from './object-kind';
import type { Class } from './type-token';

/* Reads what decorators and the compiler have recorded about a class. */

export type Rule = ReturnType<MetadataStorage['getTargetValidationMetadatas']>[number];

/** The class and its ancestors, the nearest first. */
export function lineage(type: Class): Class[] {
  const parent = Object.getPrototypeOf(type) as Class;
  return parent.prototype ? [type, ...lineage(parent)] : [type];
}

/** The class's rules for class-validator, inherited ones included. */
export function rulesOf(type: Class): Rule[] {
  if (!isValidatorLoaded()) return [];
  return classValidator().getMetadataStorage().getTargetValidationMetadatas(type, '', false, false);
}

export function isNestedRule({ type }: Rule): boolean {
  return type === 'nestedValidation';
}

/** Every `@Type` of the class, its own before those that it inherits. */
export function typeDecorations(type: Class): TypeMetadata[] {
  const { _typeMetadatas: byClass } = transformerStorage() as unknown as {
    _typeMetadatas: Map<unknown, Map<string, TypeMetadata>>;
  };
  return lineage(type).flatMap((owner) => [...(byClass.get(owner)?.values() ?? [])]);
}

/** The class of a field's type annotation, where the compiler emits that. */
export function declaredType(type: Class, field: string): unknown {
  return lineage(type)
    .map((owner) => propertyType(owner.prototype as object, field))
    .find(Boolean);
}

/** The class that a `@Type` names. A function that looks at the data names none without `help`. */
export function namedType({ typeFunction, reflectedType }: TypeMetadata, help?: TypeHelpOptions) {
  try {
    return (typeFunction ? typeFunction(help) : reflectedType) as unknown;
  } catch {
    return undefined;
  }
}

/** Whether it is a class of the user's, which a plain object can become. */
export function isOrdinary(type: unknown): type is Class {
  const prototype = typeof type === 'function' && (type.prototype as object | undefined);
  return Boolean(prototype) && prototypeKind(prototype as object) === 'instance';
}

/** Whether an annotation is enough to turn a field's data into its class, without `@Type`. */
export function isImplied(declared: unknown, rulesOfField: readonly Rule[]): declared is Class {
  return isOrdinary(declared) && (rulesOfField.some(isNestedRule) || rulesOf(declared).length > 0);
}

/** The classes that the fields of `type` are turned into. */
export function nestedClasses(type: Class): Class[] {
  const named = typeDecorations(type).flatMap((decoration) => [
    namedType(decoration),
    ...(decoration.options?.discriminator?.subTypes.map(({ value }) => value) ?? []),
  ]);
  const implied = rulesOf(type).flatMap((rule) => {
    const declared = declaredType(type, rule.propertyName);
    return isImplied(declared, [rule]) ? [declared] : [];
  });
  return [...named, ...implied].filter((one): one is Class => typeof one === 'function');
}

/** A new instance's fields. They show initial values, and fields that have no decorator. */
export function blankInstance(type: Class): Record<string, unknown> {
  try {
    return { ...new (type as new () => object)() };
  } catch {
    return {};
  }
}

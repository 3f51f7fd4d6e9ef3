import { isOrdinary, rulesOf } from './class-decorations';
import { andThen, findIndex, type MaybeAsync } from './maybe-async';
import { customFormOf, isOfReloaded } from './message-decorator';
import type { MessageType, Variant } from './message-type';
import { builtInName, isPlainObject, prototypeKind } from './object-kind';
import type { Class } from './type-token';

/** With `loosely`, a plain object passes for a class, because it is about to be turned into one. */
export function fits(type: MessageType, value: unknown, loosely = false): MaybeAsync<boolean> {
  return type.length === 1 ? fitsVariant(type[0]!, value, loosely) : fitsAny(type, value, loosely);
}

export function fitsVariant(
  variant: Variant,
  value: unknown,
  loosely = false,
): MaybeAsync<boolean> {
  switch (variant.kind) {
    case 'primitive':
      return typeof value === variant.name;
    case 'anything':
      return true;
    case 'class':
      return isInstance(value, variant.type) || (loosely && canBecome(value, variant.type));
    case 'schema':
      return andThen(variant.schema['~standard'].validate(value), (result) => !result.issues);
    case 'list':
      return Array.isArray(value) && allFit(variant.element, value, loosely);
  }
}

// These two stand apart, since a function that makes a closure pays for it on every path.

function fitsAny(type: MessageType, value: unknown, loosely: boolean): MaybeAsync<boolean> {
  const found = findIndex(type, (variant) => fitsVariant(variant, value, loosely));
  return andThen(found, (index) => index >= 0);
}

function allFit(type: MessageType, items: unknown[], loosely: boolean): MaybeAsync<boolean> {
  const misfit = findIndex(items, (item) => fits(type, item, loosely), false);
  return andThen(misfit, (index) => index < 0);
}

export function canBecome(value: unknown, type: Class): value is Record<string, unknown> {
  return isPlainObject(value) && takesPlainData(type);
}

/** A class with `encode` is not made of its fields, unless it has rules for them. */
export function takesPlainData(type: Class): boolean {
  if (!isOrdinary(type)) return false;
  return !customFormOf(type.prototype as object) || rulesOf(type).length > 0;
}

export function isInstance(value: unknown, type: Class): value is object {
  if (value instanceof type) return true;
  if (typeof value !== 'object' || value === null) return false;
  if (isOfReloaded(value, type)) return true;
  if (prototypeKind(type.prototype as object) === 'instance') return false;
  // A built-in from another realm has only its name in common with ours.
  const name = builtInName(type.prototype as object);
  return name !== undefined && Object.prototype.toString.call(value) === `[object ${name}]`;
}

import { isOrdinary } from './class-decorations';
import { settledFieldsOf } from './class-fields';
import { schemaOf } from './json-schema';
import type { MessageType, Variant } from './message-type';
import { isPlainObject } from './object-kind';
import type { Class } from './type-token';

/**
 * Whether `variant` may try to turn `value` into its class, beside the other variants of `type`. A class
 * without rules can refuse nothing, so it would take in whatever the others have refused.
 */
export function mayClaim(variant: Variant, value: unknown, type: MessageType): boolean {
  if (type.length === 1) return true;
  if (variant.kind === 'list' && Array.isArray(value)) {
    const rivals = type.flatMap((one) => (one.kind === 'list' ? one.element : []));
    return value.every((item) => variant.element.some((one) => mayClaim(one, item, rivals)));
  }
  if (variant.kind !== 'class' || !isPlainObject(value) || !isOrdinary(variant.type)) return true;
  if (settledFieldsOf(variant.type).hasRules) return true;
  const keys = Object.keys(value);
  const showsAll = (one: Class) => keys.every((key) => settledFieldsOf(one).fields.has(key));
  const checked = type.flatMap((one) => (one !== variant && checkedKeysOf(one)) || []);
  if (checked.length > 0) {
    return showsAll(variant.type) && keys.some((key) => !checked.some((one) => one.has(key)));
  }
  const isBetter = (one: Variant) =>
    one.kind === 'class' && isOrdinary(one.type) && showsAll(one.type);
  return showsAll(variant.type) || !type.some(isBetter);
}

const keysOfSchemas = new WeakMap<object, ReadonlySet<string> | undefined>();

/** The fields of a variant that checks objects. A schema without a description counts, with none. */
function checkedKeysOf(variant: Variant): { has(key: string): boolean } | undefined {
  if (variant.kind === 'class' && isOrdinary(variant.type)) {
    const { hasRules, fields } = settledFieldsOf(variant.type);
    const isChecked = hasRules || [...fields.values()].some(({ shape }) => shape.kind !== 'any');
    return isChecked ? fields : undefined;
  }
  if (variant.kind !== 'schema') return undefined;
  if (!keysOfSchemas.has(variant.schema)) {
    const { type = 'object', properties = {} } = schemaOf([variant]) ?? {};
    keysOfSchemas.set(
      variant.schema,
      type === 'object' ? new Set(Object.keys(properties)) : undefined,
    );
  }
  return keysOfSchemas.get(variant.schema);
}

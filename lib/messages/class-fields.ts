import type { TransformationType, TransformMetadata } from 'class-transformer';
import {
  blankInstance,
  declaredType,
  isNestedRule,
  rulesOf,
  typeDecorations,
  type Rule,
} from './class-decorations';
import { shapeOf, type Shape } from './field-shape';
import { transformerStorage } from './lazy-libraries';
import type { Class } from './type-token';

/** class-transformer's `PLAIN_TO_CLASS`. */
export const TO_CLASS = 0 as TransformationType;

/** A field that data from outside may set. */
export interface Field {
  readonly name: string;
  /** Its name in that data, which `@Expose` may change. */
  readonly key: string;
  /** Those that hold without a condition of their own. */
  readonly rules: readonly Rule[];
  readonly shape: Shape;
  readonly isRequired: boolean;
  /** For a nested object under `@ValidateIf`. */
  readonly isRequiredIn: ((instance: object) => boolean) | undefined;
  readonly isNullable: boolean;
  /** Whether class-validator goes on into the field's objects by itself. */
  readonly isFollowed: boolean;
  readonly hasType: boolean;
  /** Its transforms run even if the data lacks it. */
  readonly isExposed: boolean;
  readonly transforms: readonly TransformMetadata[];
}

/** What a class takes from outside. */
export interface ClassFields {
  /** A class with rules takes only the fields that have one. Any other takes all. */
  readonly hasRules: boolean;
  /** `@Exclude` on the class asks for all but its exposed fields to be dropped. */
  readonly dropsOthers: boolean;
  /** By key, in the order of their declaration, inherited ones first. */
  readonly fields: ReadonlyMap<string, Field>;
  /** Names that the class keeps from outside data, whether or not it has rules. */
  readonly withheld: ReadonlySet<string>;
}

export function fieldsOf(type: Class): ClassFields {
  const storage = transformerStorage();
  const allRules = rulesOf(type);
  const decorations = typeDecorations(type);
  const blank = blankInstance(type);
  const dropsOthers = storage.getStrategy(type) === 'excludeAll';
  const exposed = storage.getExposedProperties(type, TO_CLASS);
  const withheld = new Set(storage.getExcludedProperties(type, TO_CLASS));
  const decorated = [...allRules, ...decorations].map(({ propertyName }) => propertyName);
  const fields = new Map<string, Field>();

  for (const name of new Set([...Object.keys(blank), ...decorated, ...exposed])) {
    const own = allRules.filter(({ propertyName }) => propertyName === name);
    const isExposed = exposed.includes(name);
    const exposure = isExposed ? storage.findExposeMetadata(type, name).options : undefined;
    const isKept =
      (own.length === 0 && allRules.length > 0) ||
      (dropsOthers && !isExposed) ||
      own.some((rule) => rule.name === 'isEmpty') ||
      exposure?.groups?.length ||
      isComputed(type, name);
    if (isKept) withheld.add(name);
    if (withheld.has(name)) continue;
    const rules = own.filter(({ validateIf }) => !validateIf);
    const decoration = decorations.find(({ propertyName }) => propertyName === name);
    const conditions = own.filter(({ type }) => type === 'conditionalValidation');
    const isOptional = own.length === 0 || conditions.length > 0;
    const isFollowed = rules.some(isNestedRule);
    const isChecked = rules.some(({ type }) => type !== 'whitelistValidation');
    const transforms = transformsOf(type, name);
    const declared = declaredType(type, name);
    const key = exposure?.name ?? name;
    if (key !== name) withheld.add(name);
    fields.set(key, {
      ...{ name, key, rules, isExposed, transforms },
      shape: shapeOf({ rules, declared, decoration, isTransformed: transforms.length > 0 }),
      isRequired: isChecked && !isOptional && blank[name] === undefined,
      isRequiredIn:
        isFollowed && isOptional ? (instance) => allHold(conditions, instance) : undefined,
      isNullable: isOptional,
      isFollowed,
      hasType: decoration !== undefined,
    });
  }
  return { hasRules: allRules.length > 0, dropsOthers, fields, withheld };
}

/** Those of a group are for calls that name it. */
export function transformsOf(type: Class, name: string): TransformMetadata[] {
  const all = transformerStorage().findTransformMetadatas(type, name, TO_CLASS);
  return all.filter(({ options }) => !options?.groups?.length);
}

/** A condition that throws is reported when class-validator meets it. */
function allHold(conditions: readonly Rule[], instance: object): boolean {
  try {
    return conditions.every(({ constraints }) =>
      (constraints[0] as (one: object) => unknown)(instance),
    );
  } catch {
    return false;
  }
}

/** Whether the name is that of a getter without a setter. */
function isComputed(type: Class, name: string): boolean {
  for (let link = type.prototype as object | null; link; link = Reflect.getPrototypeOf(link)) {
    const descriptor = Object.getOwnPropertyDescriptor(link, name);
    if (descriptor) return descriptor.get !== undefined && descriptor.set === undefined;
  }
  return false;
}

const known = new WeakMap<Class, ClassFields>();

/** For parsing. By then, every class that a `@Type` names has been declared. */
export function settledFieldsOf(type: Class): ClassFields {
  let fields = known.get(type);
  if (!fields) known.set(type, (fields = fieldsOf(type)));
  return fields;
}

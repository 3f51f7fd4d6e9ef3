import type { TypeMetadata } from 'class-transformer';
import type { MetadataStorage } from 'class-validator';
import { staticResult } from './class-registry';
import { classValidator, typeDecorations } from './lazy-libraries';
import { propertyType } from './metadata';
import type { Class } from './type-token';

export type Rule = ReturnType<MetadataStorage['getTargetValidationMetadatas']>[number];

/** What the decorators and the compiler have recorded about one field of a class. */
export interface Field {
  readonly name: string;
  readonly rules: readonly Rule[];
  readonly isRequired: boolean;
  /** The class of its type annotation, where the compiler emits that. */
  readonly declared: unknown;
  /** The class that `@Type` names. */
  readonly nested: unknown;
  readonly discriminator: TypeMetadata['options']['discriminator'];
}

/** In the order of their declaration, inherited ones first, as far as an instance shows it. */
export function fieldsOf(type: Class): Field[] {
  const { getMetadataStorage, ValidationTypes } = classValidator();
  const allRules = getMetadataStorage().getTargetValidationMetadatas(type, '', false, false);
  const owners = lineage(type);
  const decorations = owners.flatMap((owner) => [...typeDecorations(owner)]);
  const blank = blankInstance(type);
  const decorated = [...allRules, ...decorations].map(({ propertyName }) => propertyName);

  // A field that must stay empty is nothing to ask for.
  const forbidden = allRules
    .filter(({ name }) => name === 'isEmpty')
    .map(({ propertyName }) => propertyName);
  const names = [...new Set([...Object.keys(blank), ...decorated])];

  return names
    .filter((name) => !forbidden.includes(name))
    .map((name) => {
      const rules = allRules.filter(({ propertyName }) => propertyName === name);
      const decoration = decorations.find(({ propertyName }) => propertyName === name);
      const isChecked = rules.some((rule) => rule.type !== ValidationTypes.WHITELIST);
      const isOptional = rules.some((rule) => rule.type === ValidationTypes.CONDITIONAL_VALIDATION);
      return {
        name,
        rules: rules.filter(({ validateIf }) => !validateIf),
        isRequired: isChecked && !isOptional && blank[name] === undefined,
        declared: owners
          .map((owner) => propertyType(owner.prototype as object, name))
          .find(Boolean),
        nested: decoration?.typeFunction && staticResult(decoration.typeFunction),
        discriminator: decoration?.options.discriminator,
      };
    });
}

export function lineage(type: Class): Class[] {
  const parent = Object.getPrototypeOf(type) as Class;
  return parent.prototype ? [type, ...lineage(parent)] : [type];
}

/** What class-transformer starts from. It shows defaults, and fields that have no decorator. */
export function blankInstance(type: Class): Record<string, unknown> {
  try {
    return { ...new (type as new () => object)() };
  } catch {
    return {};
  }
}

import type { TypeMetadata } from 'class-transformer';
import { isImplied, isNestedRule, isOrdinary, namedType, type Rule } from './class-decorations';
import { keywordsOf } from './rule-keywords';
import type { Class } from './type-token';

/** What a field holds. Both its JSON Schema and its parsing follow from this. */
export type Shape =
  | { readonly kind: 'any' | 'object' | 'date' | 'bytes' }
  /** With `isConverted`, `@Type` asks for it to be read from another primitive. */
  | { readonly kind: 'primitive'; readonly name: string; readonly isConverted: boolean }
  | { readonly kind: 'class'; readonly type: Class }
  /** One of several classes, picked by a discriminator or by a function of the data. */
  | { readonly kind: 'choice'; readonly decoration: TypeMetadata }
  /** It must be checked as a class, and nothing says as which. */
  | { readonly kind: 'unnamed class' }
  | { readonly kind: 'list' | 'set' | 'map'; readonly item: Shape };

export interface FieldFacts {
  readonly rules: readonly Rule[];
  /** The class of its type annotation. */
  readonly declared: unknown;
  readonly decoration: TypeMetadata | undefined;
  readonly isTransformed: boolean;
}

const ANY: Shape = { kind: 'any' };

const PRIMITIVES = new Map<unknown, string>([
  [String, 'string'],
  [Number, 'number'],
  [Boolean, 'boolean'],
]);

export function shapeOf(facts: FieldFacts): Shape {
  const { rules, declared } = facts;
  const own = rules.filter(({ each }) => !each);
  const each = rules.filter(({ each }) => each);
  const item = () => shapeOfValue({ ...facts, declared: undefined }, each);
  if (declared === Map) return { kind: 'map', item: item() };
  const isList =
    keywordsOf(own).type === 'array' ||
    declared === Array ||
    declared === Set ||
    // `each` on one nested object is common, and harmless to class-validator.
    (each.length > 0 && !isOrdinary(declared));
  if (!isList) return shapeOfValue(facts, own);
  const holdsLists = keywordsOf(each).type === 'array';
  const kind = declared === Set ? 'set' : 'list';
  return { kind, item: holdsLists ? { kind: 'list', item: item() } : item() };
}

/** The field's value or, in a collection, each of them. `applying` are the rules for that value. */
function shapeOfValue(facts: FieldFacts, applying: readonly Rule[]): Shape {
  const { rules, declared, decoration, isTransformed } = facts;
  if (decoration?.options?.discriminator || decoration?.typeFunction?.length) {
    return { kind: 'choice', decoration };
  }
  const named = decoration && namedType(decoration);
  if (named) return shapeOfNamed(named);
  if (applying.some(({ name }) => name === 'isDate')) return { kind: 'date' };
  if (isImplied(declared, rules)) return { kind: 'class', type: declared };
  if (rules.some(isNestedRule) && !isTransformed) return { kind: 'unnamed class' };
  // A rule that names a type checks it too, and overrules the annotation.
  if (keywordsOf(applying).type !== undefined) return ANY;
  if (declared === Date) return { kind: 'date' };
  const name = PRIMITIVES.get(declared);
  if (name) return { kind: 'primitive', name, isConverted: false };
  return isOrdinary(declared) && !isTransformed ? { kind: 'object' } : ANY;
}

/** For a class that `@Type` names. */
export function shapeOfNamed(type: unknown): Shape {
  const name = PRIMITIVES.get(type);
  if (name) return { kind: 'primitive', name, isConverted: true };
  if (type === Date) return { kind: 'date' };
  if (type === Buffer) return { kind: 'bytes' };
  return isOrdinary(type) ? { kind: 'class', type } : ANY;
}

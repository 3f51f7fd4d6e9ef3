import { fieldsOf, type Field } from './class-fields';
import type { Shape } from './field-shape';
import type { JsonSchema } from './json-schema';
import { takesPlainData } from './matching';
import { stripsFields } from './message-decorator';
import { keywordsOf } from './rule-keywords';
import type { Class } from './type-token';

/* The JSON Schema of a class. It says what `InstanceBuilder` and the class's rules accept. */

interface Place {
  /** Where this stands in the whole schema, as a JSON pointer. */
  readonly pointer: string;
  /** The classes and discriminators around it, each with its pointer. */
  readonly enclosing: ReadonlyMap<object, string>;
  readonly strips: boolean;
  /** Where each class has been written out so far. */
  readonly written: Map<Class, { readonly pointer: string; readonly strips: boolean }[]>;
}

/** Providers prefer a schema without references, but classes that hold each other would multiply. */
const MOST_REPEATS = 8;
const NOTHING: JsonSchema = { not: {} };

const below = (place: Place, step: string) => ({ ...place, pointer: `${place.pointer}/${step}` });

export function schemaOfClass(
  { type, strips = false }: { readonly type: Class; readonly strips?: boolean },
  pointer: string,
): JsonSchema {
  return ofClass(type, { pointer, enclosing: new Map(), strips, written: new Map() });
}

function ofClass(type: Class, place: Place): JsonSchema {
  if (place.enclosing.has(type)) return { $ref: place.enclosing.get(type) };
  const earlier = place.written.get(type) ?? [];
  const twin =
    earlier.length >= MOST_REPEATS && earlier.find(({ strips }) => strips === place.strips);
  if (twin) return { $ref: twin.pointer };
  place.written.set(type, [...earlier, place]);
  return ofFields(type, { ...place, enclosing: new Map(place.enclosing).set(type, place.pointer) });
}

function ofFields(type: Class, place: Place): JsonSchema {
  const { fields, hasRules, dropsOthers } = fieldsOf(type);
  const strips = stripsFields(type, place.strips);
  const properties = Array.from(fields, ([key, field]) => {
    const step = encodeURIComponent(key.replaceAll('~', '~0').replaceAll('/', '~1'));
    return [key, ofField(field, below({ ...place, strips }, `properties/${step}`))] as const;
  });
  const required = [...fields.values()].filter(({ isRequired }) => isRequired);
  return {
    type: 'object',
    title: type.name,
    ...(properties.length > 0 && { properties: Object.fromEntries(properties) }),
    ...(required.length > 0 && { required: required.map(({ key }) => key) }),
    ...(hasRules && !strips && !dropsOthers && { additionalProperties: false }),
  };
}

function ofField(field: Field, place: Place): JsonSchema {
  const { shape, rules, isNullable } = field;
  // A reference to a class must not lead to a schema that also takes null.
  const isWrapped = isNullable && ['class', 'choice', 'unnamed class'].includes(shape.kind);
  const schema = withRules(
    ofShape(shape, isWrapped ? below(place, 'anyOf/0') : place),
    rules,
    false,
  );
  const inner = shape.kind === 'map' ? 'additionalProperties' : 'item' in shape && 'items';
  const whole: JsonSchema = inner
    ? { ...schema, [inner]: withRules(schema[inner] as JsonSchema, rules, true) }
    : schema;
  if (isWrapped) return { anyOf: [whole, { type: 'null' }] };
  if (!isNullable) return whole;
  return {
    ...whole,
    ...(whole.type && { type: [whole.type as string, 'null'] }),
    ...(whole.enum && { enum: [...new Set([...whole.enum, null])] }),
  };
}

function withRules(schema: JsonSchema, rules: Field['rules'], forItems: boolean): JsonSchema {
  const applying = rules.filter(({ each }) => Boolean(each) === forItems);
  const merged: JsonSchema = { ...schema, ...keywordsOf(applying) };
  const needsText = merged.type === 'string' && applying.some(({ name }) => name === 'isNotEmpty');
  return needsText ? { ...merged, minLength: merged.minLength || 1 } : merged;
}

function ofShape(shape: Shape, place: Place): JsonSchema {
  switch (shape.kind) {
    case 'any':
    case 'bytes':
      return {};
    case 'object':
      return { type: 'object' };
    case 'date':
      return { type: 'string', format: 'date-time' };
    case 'primitive':
      return { type: shape.name };
    case 'class':
      return takesPlainData(shape.type) ? ofClass(shape.type, place) : {};
    case 'unnamed class':
      return NOTHING;
    case 'choice':
      return ofChoice(shape, place);
    case 'map':
      return {
        type: 'object',
        additionalProperties: ofShape(shape.item, below(place, 'additionalProperties')),
      };
    case 'list':
    case 'set':
      return { type: 'array', items: ofShape(shape.item, below(place, 'items')) };
  }
}

function ofChoice({ decoration }: Shape & { kind: 'choice' }, place: Place): JsonSchema {
  const { discriminator } = decoration.options ?? {};
  if (!discriminator) return {};
  if (place.enclosing.has(decoration)) return { $ref: place.enclosing.get(decoration) };
  const { property, subTypes } = discriminator;
  const inner = { ...place, enclosing: new Map(place.enclosing).set(decoration, place.pointer) };
  // Each is written out, since here it has one property more than the class has elsewhere.
  const anyOf = subTypes.map(({ name, value }, index) => {
    const schema = ofFields(value, below(inner, `anyOf/${index}`));
    return {
      ...schema,
      properties: { ...schema.properties, [property]: { type: 'string', const: name } },
      required: [...new Set([property, ...(schema.required ?? [])])],
    };
  });
  return { anyOf };
}

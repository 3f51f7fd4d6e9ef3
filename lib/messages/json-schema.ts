import { fieldsOf, type Field } from './class-fields';
import { toMessageType, type MessageType, type Variant } from './message-type';
import { prototypeKind } from './object-kind';
import { keywordsOf } from './rule-keywords';
import type { StandardSchema } from './standard-schema';
import type { Class, TypeToken } from './type-token';

/** A JSON Schema of draft 7. */
export interface JsonSchema {
  readonly type?: string | readonly string[];
  readonly title?: string;
  readonly description?: string;
  readonly properties?: Readonly<Record<string, JsonSchema>>;
  readonly required?: readonly string[];
  readonly items?: JsonSchema;
  readonly anyOf?: readonly JsonSchema[];
  readonly enum?: readonly unknown[];
  readonly [keyword: string]: unknown;
}

/** The classes that enclose a place in the schema, each with its JSON pointer. */
type Enclosing = ReadonlyMap<unknown, string>;

/** What class-transformer makes these from, in a field. */
const FIELD_TYPES = new Map<unknown, JsonSchema>([
  [String, { type: 'string' }],
  [Number, { type: 'number' }],
  [Boolean, { type: 'boolean' }],
  [Date, { type: 'string', format: 'date-time' }],
]);

/**
 * Describes the JSON that a token accepts from outside. Gives `undefined` if any part of the token
 * has no such description: a `BigInt`, a `Date`, or a schema that does not offer one.
 */
export function toJsonSchema(token: TypeToken): JsonSchema | undefined {
  return ofType(toMessageType(token), '#');
}

/** For a form: leaves out the members of a union that JSON cannot say. */
export function schemaOf(type: MessageType): JsonSchema | undefined {
  const sayable = type.filter((variant) => ofVariant(variant, '#'));
  return sayable.length > 0 ? ofType(sayable, '#') : undefined;
}

function ofType(type: MessageType, pointer: string): JsonSchema | undefined {
  if (type.length === 1) return ofVariant(type[0]!, pointer);
  const anyOf = type.map((variant, index) => ofVariant(variant, `${pointer}/anyOf/${index}`));
  return anyOf.every((schema) => schema !== undefined) ? { anyOf } : undefined;
}

function ofVariant(variant: Variant, pointer: string): JsonSchema | undefined {
  switch (variant.kind) {
    case 'anything':
      return {};
    case 'primitive':
      return variant.name === 'bigint' ? undefined : { type: variant.name };
    case 'list': {
      const items = ofType(variant.element, `${pointer}/items`);
      return items && { type: 'array', items };
    }
    case 'class':
      return isOrdinary(variant.type) ? ofClass(variant.type, pointer, new Map()) : undefined;
    case 'schema':
      return ofStandardSchema(variant.schema, pointer);
  }
}

function ofStandardSchema(schema: StandardSchema, pointer: string): JsonSchema | undefined {
  const { jsonSchema } = schema['~standard'] as {
    jsonSchema?: { input(options: { target: string }): JsonSchema };
  };
  let described: JsonSchema | undefined;
  try {
    described = jsonSchema?.input({ target: 'draft-07' });
  } catch {
    // The standard has a library throw for what JSON Schema cannot express.
  }
  if (!described) return undefined;
  // Its references start from its own root, which may now lie inside a list or a union.
  const moved = (key: string, value: unknown) =>
    key === '$ref' && typeof value === 'string' ? value.replace(/^#/, () => pointer) : value;
  return JSON.parse(JSON.stringify({ ...described, $schema: undefined }, moved)) as JsonSchema;
}

function ofClass(type: Class, pointer: string, enclosing: Enclosing): JsonSchema {
  if (enclosing.has(type)) return { $ref: enclosing.get(type) };
  const inner = new Map(enclosing).set(type, pointer);
  const fields = fieldsOf(type);
  const properties = fields.map((field) => {
    const key = encodeURIComponent(field.name.replaceAll('~', '~0').replaceAll('/', '~1'));
    return [field.name, ofField(field, `${pointer}/properties/${key}`, inner)] as const;
  });
  const required = fields.filter(({ isRequired }) => isRequired).map(({ name }) => name);
  return {
    type: 'object',
    title: type.name,
    ...(properties.length > 0 && { properties: Object.fromEntries(properties) }),
    ...(required.length > 0 && { required }),
  };
}

function ofField(field: Field, pointer: string, enclosing: Enclosing): JsonSchema {
  const own = keywordsOf(field.rules.filter(({ each }) => !each));
  const each = keywordsOf(field.rules.filter(({ each }) => each));
  if (field.declared === Map) {
    const values = ofValue(field, `${pointer}/additionalProperties`, enclosing);
    return { type: 'object', additionalProperties: { ...values, ...each } };
  }
  const isList =
    own.type === 'array' ||
    field.declared === Array ||
    field.declared === Set ||
    // `each` on one nested object is common, and harmless to class-validator.
    (field.rules.some(({ each }) => each) && !isOrdinary(field.declared));
  if (!isList) return { ...ofValue(field, pointer, enclosing), ...own };
  const items = { ...ofValue(field, `${pointer}/items`, enclosing), ...each };
  return { ...own, type: 'array', items };
}

/** The field's value or, in a collection, each of them. */
function ofValue(field: Field, pointer: string, enclosing: Enclosing): JsonSchema {
  const { discriminator, nested, declared } = field;
  if (discriminator) {
    const { property, subTypes } = discriminator;
    const anyOf = subTypes.map(({ name, value }, index) => {
      const schema = ofClass(value, `${pointer}/anyOf/${index}`, enclosing);
      return {
        ...schema,
        properties: { ...schema.properties, [property]: { type: 'string', const: name } },
        required: [...new Set([property, ...(schema.required ?? [])])],
      };
    });
    return { anyOf };
  }
  const type = nested ?? declared;
  return isOrdinary(type) ? ofClass(type, pointer, enclosing) : { ...FIELD_TYPES.get(type) };
}

/** Whether it is a class of the user's, which a plain object can become. */
function isOrdinary(type: unknown): type is Class {
  return typeof type === 'function' && prototypeKind(type.prototype as object) === 'instance';
}

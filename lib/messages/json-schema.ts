import { schemaOfClass } from './class-schema';
import { takesPlainData } from './matching';
import { toMessageType, type MessageType, type Variant } from './message-type';
import type { StandardSchema } from './standard-schema';
import type { TypeToken } from './type-token';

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

interface ZodPart {
  readonly zodSchema: { readonly _zod: { readonly def: { type: string; coerce?: boolean } } };
  readonly jsonSchema: object;
}

/** By vendor: the options that leave only a part undescribed, where JSON Schema cannot express it. */
const LENIENT: Readonly<Record<string, object>> = {
  zod: {
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }: ZodPart) {
      const { type, coerce } = zodSchema._zod.def;
      if (type === 'date' && coerce)
        Object.assign(jsonSchema, { type: 'string', format: 'date-time' });
    },
  },
  valibot: { errorMode: 'ignore' },
  arktype: { fallback: ({ base }: { base: object }) => base },
};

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
      return takesPlainData(variant.type) ? schemaOfClass(variant, pointer) : undefined;
    case 'schema':
      return ofStandardSchema(variant.schema, pointer);
  }
}

function ofStandardSchema(schema: StandardSchema, pointer: string): JsonSchema | undefined {
  const { jsonSchema, vendor } = schema['~standard'] as StandardSchema['~standard'] & {
    jsonSchema?: { input(options: object): JsonSchema };
  };
  const describe = (libraryOptions?: object) => {
    try {
      return jsonSchema?.input({ target: 'draft-07', libraryOptions });
    } catch {
      // The standard has a library throw for what JSON Schema cannot express.
    }
  };
  const whole = describe();
  const described = whole ?? describe(LENIENT[vendor]);
  if (!described || (!whole && Object.keys(described).every((key) => key === '$schema'))) return;
  // Its references start from its own root, which may now lie inside a list or a union.
  const moved = (key: string, value: unknown) =>
    key === '$ref' && typeof value === 'string' ? value.replace(/^#/, () => pointer) : value;
  return JSON.parse(JSON.stringify({ ...described, $schema: undefined }, moved)) as JsonSchema;
}

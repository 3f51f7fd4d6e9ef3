import type { JsonSchema } from '../../index';
import type { WorkflowDetail } from '../../server/api';

/** What a form shows for a schema. */
export type Field = {
  readonly title?: string;
  readonly hint?: string;
  readonly initial?: unknown;
  readonly isNullable?: boolean;
} & (
  | { readonly kind: 'text'; readonly format?: string }
  | { readonly kind: 'number' | 'json' }
  | { readonly kind: 'choice'; readonly options: readonly unknown[] }
  | { readonly kind: 'object'; readonly members: readonly Member[] }
  | { readonly kind: 'list'; readonly item: Field }
  | { readonly kind: 'union'; readonly variants: readonly Field[] }
);

export interface Member {
  readonly name: string;
  readonly field: Field;
  readonly isRequired: boolean;
}

export const JSON_FIELD: Field = { kind: 'json' };

/** Whatever a form cannot express, such as a type that holds itself, gets a JSON editor. */
export function fieldOf(root: JsonSchema | undefined): Field {
  function convert(schema: JsonSchema | undefined, enclosing: readonly JsonSchema[]): Field {
    if (typeof schema !== 'object' || enclosing.includes(schema)) return JSON_FIELD;
    const inner = (part?: JsonSchema) => convert(part, [...enclosing, schema]);
    const field =
      typeof schema.$ref === 'string' ? inner(resolve(root!, schema.$ref)) : shapeOf(schema, inner);
    return {
      ...field,
      title: schema.title ?? field.title,
      hint: schema.description ?? field.hint,
      initial: schema.default ?? field.initial,
    };
  }
  return convert(root, []);
}

/** An agent's input has no schema, since a `Conversation` has none. But it does take text. */
export function inputFieldOf({ inputSchema, graph }: WorkflowDetail): Field {
  const accepted = graph.nodes.find(({ id }) => id === graph.start)?.accepts.split(' | ');
  return !inputSchema && accepted?.includes('string') ? { kind: 'text' } : fieldOf(inputSchema);
}

function shapeOf(schema: JsonSchema, inner: (part?: JsonSchema) => Field): Field {
  const { type, properties, required = [] } = schema;
  const options = 'const' in schema ? [schema.const] : schema.enum;
  if (options) return { kind: 'choice', options };
  const variants =
    schema.anyOf ??
    (schema.oneOf as JsonSchema[] | undefined) ??
    (typeof type === 'object' ? type.map((one) => ({ ...schema, type: one })) : undefined);
  if (variants) return unionOf(variants, inner);
  if (type === 'string') return { kind: 'text', format: schema.format as string | undefined };
  if (type === 'number' || type === 'integer') return { kind: 'number' };
  if (type === 'boolean') return { kind: 'choice', options: [true, false] };
  if (type === 'array' && schema.items && !Array.isArray(schema.items)) {
    return { kind: 'list', item: inner(schema.items) };
  }
  if (!properties) return JSON_FIELD;
  const members = Object.entries(properties).map(([name, part]) => {
    return { name, field: inner(part), isRequired: required.includes(name) };
  });
  return { kind: 'object', members };
}

function unionOf(schemas: readonly JsonSchema[], inner: (part?: JsonSchema) => Field): Field {
  const isAgentInput = schemas.some(({ title }) => title === 'ChatMessage');
  if (isAgentInput && schemas.some(({ type }) => type === 'string')) return { kind: 'text' };
  const variants = schemas.filter(({ type }) => type !== 'null').map((one) => inner(one));
  const isNullable = variants.length < schemas.length;
  if (variants.length <= 1) return { ...(variants[0] ?? JSON_FIELD), isNullable };
  if (variants.every((one) => one.kind === 'choice')) {
    return { kind: 'choice', options: variants.flatMap(({ options }) => options), isNullable };
  }
  return { kind: 'union', variants, isNullable };
}

function resolve(root: JsonSchema, pointer: string): JsonSchema | undefined {
  if (!pointer.startsWith('#')) return undefined;
  const keys = pointer.split('/').slice(1).map(decodeURIComponent);
  return keys.reduce<JsonSchema | undefined>(
    (schema, key) => schema?.[key.replaceAll('~1', '/').replaceAll('~0', '~')] as JsonSchema,
    root,
  );
}

const KIND_NAMES = {
  text: 'Text',
  number: 'Number',
  json: 'JSON',
  choice: 'Choice',
  object: 'Object',
  list: 'List',
  union: 'Other',
};

/** A variant of a union goes by its class, or else by the constant that tells it apart. */
export function nameOf(variant: Field): string {
  const members = variant.kind === 'object' ? variant.members : [];
  const [tag] = members.flatMap(({ field }) =>
    field.kind === 'choice' && field.options.length === 1 ? field.options : [],
  );
  return variant.title ?? (typeof tag === 'string' ? tag : KIND_NAMES[variant.kind]);
}

import 'reflect-metadata';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { Type } from 'class-transformer';
import * as rule from 'class-validator';
import { toJsonSchema, union } from 'superstep';
import * as v from 'valibot';
import { z } from 'zod';

/** Whether an independent validator finds that `value` fits the token's schema. */
const fits = (token, value) =>
  new AjvJsonSchemaValidator().getValidator(toJsonSchema(token))(value).valid;

/** The schema of a field that has these decorators, and no type from the compiler. */
function fieldWith(...decorators) {
  class Holder {}
  for (const decorate of decorators) decorate(Holder.prototype, 'field');
  return toJsonSchema(Holder).properties.field;
}

it.each([
  [String, { type: 'string' }],
  [Number, { type: 'number' }],
  [Boolean, { type: 'boolean' }],
  [Object, {}],
  [Array, { type: 'array', items: {} }],
  [[[Number]], { type: 'array', items: { type: 'array', items: { type: 'number' } } }],
  [union(String, union(Number)), { anyOf: [{ type: 'string' }, { type: 'number' }] }],
])('describes the token %p', (token, schema) => {
  expect(toJsonSchema(token)).toStrictEqual(schema);
});

it('gives undefined if any part has no description', () => {
  const tokens = [BigInt, Date, Map, v.string(), z.date(), [BigInt], union(String, v.string())];
  expect(tokens.map((token) => toJsonSchema(token))).toEqual(tokens.map(() => undefined));
});

it('refuses what is not a token', () => {
  expect(() => toJsonSchema('text')).toThrow('is not a type token');
});

describe('a Standard Schema', () => {
  it('is described by what it accepts, not by what it parses to', () => {
    const schema = z.object({ size: z.string().transform(Number), unit: z.string().default('m') });
    expect(toJsonSchema(schema)).toStrictEqual({
      type: 'object',
      properties: { size: { type: 'string' }, unit: { type: 'string', default: 'm' } },
      required: ['size'],
    });
  });

  it('loses only the field that JSON Schema cannot express', () => {
    const schema = z.object({ room: z.string(), from: z.coerce.date(), id: z.bigint() });
    expect(toJsonSchema(schema).properties).toStrictEqual({
      room: { type: 'string' },
      from: { type: 'string', format: 'date-time' },
      id: {},
    });
  });

  it('keeps its references inside a list or a union', () => {
    const Tree = z.object({ name: z.string(), kids: z.array(z.lazy(() => Tree)) });
    const token = union(Number, [z.object({ tree: Tree })], Tree);
    const tree = (name) => ({ name: 'a', kids: [{ name, kids: [] }] });
    expect([tree('b'), [{ tree: tree('b') }]].map((one) => fits(token, one))).toEqual([true, true]);
    expect([tree(1), [{ tree: tree(1) }]].map((one) => fits(token, one))).toEqual([false, false]);
  });
});

describe('a class', () => {
  it('leaves out a field that must be empty', () => {
    class Claim {
      @rule.IsEmpty() internal;
    }
    expect(toJsonSchema(Claim)).toEqual({
      type: 'object',
      title: 'Claim',
      additionalProperties: false,
    });
  });

  enum Level {
    Low,
    High,
  }

  it.each([
    [[rule.IsInt(), rule.Min(1), rule.Max(5)], { type: 'integer', minimum: 1, maximum: 5 }],
    [[rule.Min(0), rule.IsInt()], { type: 'integer', minimum: 0 }],
    [[rule.IsPositive()], { type: 'number', exclusiveMinimum: 0 }],
    [[rule.Length(2, 8)], { type: 'string', minLength: 2, maxLength: 8 }],
    [[rule.Length(2)], { type: 'string', minLength: 2 }],
    [[rule.IsNotEmpty(), rule.MaxLength(3)], { type: 'string', minLength: 1, maxLength: 3 }],
    [[rule.Matches(/^\d+$/)], { type: 'string', pattern: '^\\d+$' }],
    [[rule.Matches(/^a$/i)], { type: 'string' }],
    [[rule.IsEmail()], { type: 'string', format: 'email' }],
    [[rule.IsUrl()], { type: 'string', format: 'uri' }],
    [[rule.IsUUID()], { type: 'string', format: 'uuid' }],
    [[rule.IsISO8601()], { type: 'string', format: 'date-time' }],
    [[rule.Allow(), Type(() => Date)], { type: 'string', format: 'date-time' }],
    [[rule.IsIn(['a', 'b'])], { type: 'string', enum: ['a', 'b'] }],
    [[rule.IsIn(['a', 1])], { enum: ['a', 1] }],
    [[rule.IsEnum(Level)], { type: 'number', enum: [0, 1] }],
    [[rule.Equals(true)], { type: 'boolean', enum: [true] }],
    [[rule.IsCreditCard()], {}],
    [[rule.IsInt(), rule.Min(9, { validateIf: () => false })], { type: 'integer' }],
    [
      [rule.ArrayMaxSize(3), rule.ArrayNotEmpty(), rule.MinLength(2, { each: true })],
      { type: 'array', minItems: 1, maxItems: 3, items: { type: 'string', minLength: 2 } },
    ],
  ])('has keywords for its rules (%#)', (decorators, schema) => {
    expect(fieldWith(...decorators)).toStrictEqual(schema);
  });

  it('has nested classes, and inherited, optional and preset fields, but none without a rule', () => {
    class Line {
      @rule.IsPositive() amount: number;
    }
    class Entity {
      @rule.IsNotEmpty() id: string;
    }
    class Order extends Entity {
      @rule.ValidateNested() @Type(() => Line) lines: Line[];
      @rule.IsOptional() @rule.ValidateNested() @Type(() => Line) tip?: Line;
      @rule.IsOptional() @Type(() => Line) byTax?: Map<string, Line>;
      @rule.IsBoolean() urgent = false;
      note: string;
    }
    const line = toJsonSchema(Line);
    const schema = toJsonSchema(Order);
    expect(schema).toStrictEqual({
      type: 'object',
      title: 'Order',
      properties: {
        id: { type: 'string', minLength: 1 },
        lines: { type: 'array', items: line },
        tip: { anyOf: [line, { type: 'null' }] },
        byTax: { type: ['object', 'null'], additionalProperties: line },
        urgent: { type: 'boolean' },
      },
      required: ['id', 'lines'],
      additionalProperties: false,
    });
    expect(Object.keys(schema.properties).join()).toBe('id,lines,tip,byTax,urgent');
  });

  it('may hold itself', () => {
    class Topic {
      @rule.IsString() name: string;
      @rule.IsOptional() @rule.ValidateNested({ each: true }) @Type(() => Topic) parts?: Topic[];
    }
    expect(fits([Topic], [{ name: 'a', parts: [{ name: 'b' }] }])).toBe(true);
    expect(fits([Topic], [{ name: 'a', parts: [{ name: 2 }] }])).toBe(false);
  });

  it('has a choice for a discriminator', () => {
    class Card {
      @rule.IsString() number: string;
    }
    class Cash {}
    const subTypes = [
      { name: 'card', value: Card },
      { name: 'cash', value: Cash },
    ];
    class Bill {
      @Type(() => Object, { discriminator: { property: 'kind', subTypes } }) paid: Card | Cash;
    }
    const payments = [{ kind: 'card', number: '1' }, { kind: 'cash' }, { kind: 'card' }, {}];
    expect(payments.map((paid) => fits(Bill, { paid }))).toEqual([true, true, false, false]);
  });

  it('is any object if it shows no fields', () => {
    class Sized {
      constructor({ size }) {
        Object.assign(this, { size });
      }
    }
    expect(toJsonSchema(Sized)).toStrictEqual({ type: 'object', title: 'Sized' });
  });
});

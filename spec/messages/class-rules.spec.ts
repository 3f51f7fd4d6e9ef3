import 'reflect-metadata';
import Ajv from 'ajv';
import { Exclude, Expose, Transform, Type } from 'class-transformer';
import * as is from 'class-validator';
import fc from 'fast-check';
import { Approval, Executor, Handler, InMemoryCheckpointStorage, Message } from 'superstep';
import { ResponseHandler, toJsonSchema, union } from 'superstep';
import { z } from 'zod';
import { answerAll, chain, failureOf, node } from '../support/helpers';

const echo = (options) => node('echo', (message, ctx) => ctx.yieldOutput(message), options);
const stored = (...nodes) =>
  chain(nodes).withCheckpointing(new InMemoryCheckpointStorage()).build();
const through = async (input, value, options?) =>
  (await stored(echo({ input, ...options })).run(value)).getOutputs()[0];
const issuesOf = async (...args) => (await failureOf(through(...args))).issues;
const pathsOf = async (...args) => (await issuesOf(...args)).map(({ path }) => path);

class Line {
  @is.IsInt() qty: number;
}
class Card {
  @is.IsString() number: string;
}
class Cash {}
const subTypes = [
  { name: 'card', value: Card },
  { name: 'cash', value: Cash },
];

class Order {
  @is.IsNotEmpty() id: string;
  @is.ValidateNested() first: Line;
  @is.IsOptional() @Type(() => Line) tip?: Line;
  @is.ValidateNested({ each: true }) @Type(() => Line) lines: Line[] = [];
  @is.IsOptional() @is.IsIn(['a', 'b'], { each: true }) tags?: Set<string>;
  @is.IsOptional() @is.ValidateNested() @Type(() => Line) byTax?: Map<string, Line>;
  @is.IsOptional() @is.IsIn([1, 2]) level?: number;
  @is.IsOptional() @is.ValidateNested() @Type(() => Order) parent?: object;
  @is.IsOptional()
  @Type(() => Object, { discriminator: { property: 'kind', subTypes } })
  paid?: object;
  @is.Allow() note: unknown;
  approved = false;
}
const order = { id: 'o', first: { qty: 1 } };

it('accepts exactly what the JSON Schema of a class advertises', async () => {
  const isAdvertised = new Ajv({ strict: false }).compile(toJsonSchema(Order));
  const workflow = stored(echo({ input: Order }));
  const line = { qty: 1 };
  const parts = fc.constantFrom(
    ...[null, '', 'a', 1, 1.5, true, [], ['a'], [[]], [null], {}, line, [line], [[line]], order],
    ...[{ qty: 'x' }, { qty: 1, more: 1 }, { a: line }, { a: [line] }, { constructor: null }],
    ...[{ kind: 'cash', any: 1 }, { kind: 'card', number: '1' }, { kind: 'card' }, { kind: 'x' }],
  );
  const keys = fc.constantFrom(...Object.keys(toJsonSchema(Order).properties), 'approved', 'other');
  const changes = fc.dictionary(keys, fc.option(parts, { nil: undefined }), { maxKeys: 2 });
  const verdicts = new Set();
  const property = fc.asyncProperty(changes, async (changed) => {
    const body = JSON.parse(JSON.stringify({ ...order, ...changed }));
    const verdict = await workflow.run(body).then(
      () => true,
      ({ code }) => (code === 'INVALID_INPUT' ? false : code),
    );
    verdicts.add(verdict);
    expect(verdict).toBe(isAdvertised(body));
  });
  await fc.assert(property, { seed: 1, numRuns: 1500 });
  expect(verdicts.size).toBe(2);
});

it('builds nested classes and collections, and can store them', async () => {
  const more = { tags: ['a'], byTax: { vat: { qty: 2 } }, paid: { kind: 'card', number: '1' } };
  const parsed = await through(Order, { ...order, ...more });
  expect(
    [parsed.first, parsed.byTax.get('vat'), parsed.paid].map((one) => one.constructor),
  ).toEqual([Line, Line, Card]);
  expect(parsed).toMatchObject({ tags: new Set(['a']), approved: false });
});

describe('a field without a rule', () => {
  const body = { ...order, approved: true, first: { qty: 1, free: true } };

  it('is refused by name, with the fix', async () => {
    expect(await issuesOf(Order, body)).toEqual([
      { path: 'first.free', message: expect.stringMatching(/^Line has no rule.*@Allow.*'strip'/) },
      { path: 'approved', message: expect.stringContaining('Order has no rule') },
    ]);
  });

  it("is dropped by a handler with unknownFields: 'strip', whose schema says so", async () => {
    const options = { unknownFields: 'strip' };
    expect(await through([Order], [body], options)).toEqual([await through(Order, order)]);
    const schema = stored(echo({ input: Order, ...options })).inputSchema();
    expect(JSON.stringify(schema)).not.toContain('"additionalProperties":false');
    expect(() => stored(echo({ unknownFields: 'drop' }))).toThrow("'refuse' or 'strip'");
  });

  it('is dropped within a class whose @Message says so, and nowhere else', async () => {
    @Message('spec.hook', { unknownFields: 'strip' })
    class Hook {
      @is.ValidateNested() line: Line;
    }
    class Envelope {
      @is.ValidateNested() hook: Hook;
    }
    const hook = { line: { qty: 1, a: 1 }, b: 1 };
    expect(await through(Hook, hook)).toEqual({ line: { qty: 1 } });
    expect(await pathsOf(Envelope, { hook, c: 1 })).toEqual(['c']);
  });

  it("stays in the program's own instance, whose nested data is checked", async () => {
    const own = (first) => Object.assign(new Order(), order, { approved: true, first });
    expect(await through(Order, own({ qty: 1 }))).toMatchObject({
      approved: true,
      first: expect.any(Line),
    });
    expect(await pathsOf(Order, own({ qty: 'x' }))).toEqual(['first.qty']);
  });

  it.each([
    [Line, { qty: 1, note: 'x' }],
    [Approval, { approved: true, note: 'x' }],
  ])('is refused in an answer (%#)', async (response, answer) => {
    class Ask extends Executor {
      @Handler({ input: String }) ask(text, ctx) {
        ctx.requestInfo(text);
      }
      @ResponseHandler({ request: String, response }) take() {}
    }
    const workflow = stored(new Ask());
    const error = await failureOf(workflow.resume(answerAll(await workflow.run('?'), answer)));
    expect(error).toMatchObject({ code: 'INVALID_RESPONSE', issues: [{ path: 'note' }] });
  });
});

it('refuses nested data whose class nothing names, and says what to write', async () => {
  class Cart {
    @is.ValidateNested({ each: true }) lines: Line[];
  }
  expect(await issuesOf(Cart, { lines: [{ qty: 1 }] })).toEqual([
    { path: 'lines[0]', message: expect.stringContaining('@Type(() => TheClass)') },
  ]);
});

it('demands a nested object where its condition holds', async () => {
  class Payment {
    @is.IsString() how;
    @is.ValidateIf(({ how }) => how === 'card') @is.ValidateNested() card: Card;
  }
  expect(await through(Payment, { how: 'cash' })).toEqual({ how: 'cash' });
  expect(await issuesOf(Payment, { how: 'card' })).toEqual([
    { path: 'card', message: 'is required' },
  ]);
});

it('keeps the schema small for classes that all hold each other', () => {
  const all = Array.from({ length: 9 }, () => class {});
  for (const owner of all) all.forEach((held, at) => Type(() => held)(owner.prototype, `f${at}`));
  const schema = toJsonSchema(all[0]);
  expect(JSON.stringify(schema).length).toBeLessThan(200_000);
  expect(new Ajv({ strict: false }).validate(schema, { f8: { f7: { f6: 1 } } })).toBe(false);
});

describe('a date field', () => {
  class When {
    @is.IsOptional() @is.IsDate() ruled;
    @is.IsOptional() annotated: Date;
    @is.IsOptional() @Type(() => Date) typed;
    @is.IsOptional() @is.IsDate() @Transform(({ value }) => new Date(value)) transformed;
    @is.IsOptional() @is.IsDateString() text: string;
  }
  const all = (value, keys = ['ruled', 'annotated', 'typed']) =>
    Object.fromEntries(keys.map((key) => [key, value]));

  it.each(['2028-02-29', '2026-01-02T03:04:05.678Z', '2026-01-02T03:04+02:00'])(
    'takes %s',
    async (text) =>
      expect(await through(When, { ...all(text), text })).toEqual({ ...all(new Date(text)), text }),
  );

  it.each(['2026-02-30', '2026-02-29T00:00:00Z', '2026-13-01'])(
    'refuses the day %s',
    async (text) => {
      const issues = await issuesOf(When, all(text, Object.keys(new When())));
      expect(issues.map(({ message }) => message)).toEqual(
        Array(5).fill(`${text.slice(0, 10)} is a day that does not exist`),
      );
    },
  );

  it.each(['01/02/2026', '2026-01-02T03:04', '2026-01-02T25:00Z', 'May 5', 5, true])(
    'refuses %p',
    async (value) =>
      expect(await pathsOf(When, all(value))).toEqual(['ruled', 'annotated', 'typed']),
  );
});

describe("class-transformer's decorators", () => {
  it('rename, transform once, fill in and exclude', async () => {
    class Person {
      @is.IsString() @Expose({ name: 'first_name' }) @Transform(({ value }) => `${value}!`) name;
      @is.IsInt() @Expose() @Transform(({ obj }) => obj.first_name.length) size = 0;
      @is.IsOptional() @Exclude() role;
    }
    const person = await through(Person, { first_name: 'Al' });
    expect(await through(Person, person)).toEqual({ name: 'Al!', size: 2 });
    expect(await pathsOf(Person, { first_name: 'Al', role: 'root' })).toEqual(['role']);
    expect(toJsonSchema(Person).required).toEqual(['first_name']);
  });

  it('convert text only where it keeps its meaning', async () => {
    class Query {
      @is.IsNumber() @Type(() => Number) page;
      @is.IsBoolean() @Type(() => Boolean) all;
    }
    expect(await through(Query, { page: '18.50', all: 'false' })).toEqual({
      page: 18.5,
      all: false,
    });
    for (const page of ['', '0x10', '9123456789012345671', null]) {
      expect(await pathsOf(Query, { page, all: 'no' })).toEqual(['page', 'all']);
    }
  });

  it('let a transform make another type of what @Type has made', async () => {
    class Form {
      @is.IsBoolean() @Type(() => String) @Transform(({ value }) => value === 'yes') on;
      @is.Allow()
      @Type(() => Date)
      @Transform(({ value }) => value.getUTCFullYear?.() ?? value)
      year;
    }
    const form = await through(Form, { on: 'yes', year: '2030-01-31' });
    expect(await through(Form, form)).toEqual({ on: true, year: 2030 });
    expect(await pathsOf(Form, { on: 'no', year: 'soon' })).toEqual(['year']);
  });

  it('pick a class by the data', async () => {
    class Bill {
      @is.IsString() how;
      @is.IsDefined() @Type(({ object }) => (object.how === 'card' ? Card : Line)) with;
    }
    expect(await pathsOf(Bill, { how: 'card', with: { number: 1 } })).toEqual(['with.number']);
  });
});

describe('a class without rules, beside one that has some', () => {
  class Undo {
    constructor(
      readonly id,
      readonly reason,
    ) {}
  }
  const invalid = [{}, { id: 'o' }, { id: 'o', first: 1 }, { ...order, reason: 'x' }];
  const Checked = z.strictObject({ id: z.string(), first: z.object({ qty: z.number() }) });

  it.each([
    [union(Order, Undo), (one) => one],
    [union(Undo, Order), (one) => one],
    [union(Undo, Checked), (one) => one],
    [union([Undo], [Order]), (one) => [one]],
  ])('takes only what is plainly its own (%#)', async (token, wrap) => {
    const parsed = async (value) => [await through(token, wrap(value))].flat()[0];
    for (const value of invalid)
      expect((await failureOf(parsed(value))).code).toBe('INVALID_INPUT');
    expect(await parsed(order)).not.toBeInstanceOf(Undo);
    expect(await parsed({ id: 'o', reason: 'late' })).toStrictEqual(new Undo('o', 'late'));
  });

  it('does not get an invalid order that another class only holds', async () => {
    class Held {
      @Type(() => Order) id;
    }
    expect(await pathsOf(union(Held, Undo), { id: { id: 'o' } })).toEqual(['id.first']);
  });

  it('does not get an invalid order through `validate` either', async () => {
    class Desk extends Executor {
      @Handler({ input: Undo, validate: true }) undo() {}
      @Handler({ input: Order, validate: true }) order() {}
    }
    const workflow = stored(
      node('a', (body, ctx) => ctx.sendMessage(body)),
      new Desk(),
    );
    expect((await failureOf(workflow.run({ id: 'o' }))).cause.issues).toMatchObject([
      { path: 'first' },
    ]);
  });
});

describe('a wide value', () => {
  const wide = Object.fromEntries(Array.from({ length: 100_000 }, (_, at) => [`k${at}`, 1]));

  it('is taken whole', async () => {
    expect(Object.keys((await through(Order, { ...order, note: wide })).note)).toHaveLength(1e5);
  });

  it.each([
    [Order, { ...order, ...wide }],
    [[z.string()], Object.values(wide)],
  ])('is refused with 100 issues, and a count of the rest (%#)', async (token, value) => {
    const { issues, message } = await failureOf(through(token, value));
    expect(issues).toHaveLength(100);
    expect(message).toMatch(/; and 99900 more\.$/);
  });
});

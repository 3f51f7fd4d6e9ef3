import { AgentInput, ChatMessage, toJsonSchema, union, WorkflowBuilder } from 'superstep';
import { z } from 'zod';
import { draftOf, holds, placeIssues, read } from '../../lib/inspector/forms/draft';
import { fieldOf, inputFieldOf, nameOf } from '../../lib/inspector/forms/field';
import { node } from '../support/helpers';

const fieldFor = (token) => fieldOf(toJsonSchema(token));
const typed = (text) => ({ text, parts: [] });

it.each([
  ['text', String],
  ['number', z.int()],
  ['choice', Boolean],
  ['choice', z.union([z.literal('a'), z.literal(1)])],
  ['list', [String]],
  ['union', union(String, Number)],
  ['text', union(String, ChatMessage, [ChatMessage])],
  ['json', Object],
  ['json', Date],
  ['json', z.record(z.string(), z.number())],
  ['json', z.tuple([z.string(), z.number()])],
])('makes a %s field (%#)', (kind, token) => {
  expect(fieldFor(token).kind).toBe(kind);
});

it("offers text for an agent's input", () => {
  const workflow = new WorkflowBuilder({
    startExecutor: node('a', () => {}, { input: AgentInput }),
  }).build();
  const detail = {
    name: 'w',
    isDurable: false,
    graph: workflow.toJSON(),
    inputSchema: workflow.inputSchema(),
  };
  expect(inputFieldOf(detail).kind).toBe('text');
});

it('follows references, and gives JSON where a type holds itself', () => {
  const field = fieldOf({
    properties: {
      name: { $ref: '#/definitions/a~1b' },
      children: { type: 'array', items: { $ref: '#' } },
    },
    definitions: { 'a/b': { type: 'string', description: 'A hint' } },
  });
  expect(field.members.map((one) => one.field)).toMatchObject([
    { kind: 'text', hint: 'A hint' },
    { kind: 'list', item: { kind: 'json' } },
  ]);
});

it('leaves out what is optional and blank, and starts from defaults', () => {
  const field = fieldFor(
    z.object({
      name: z.string(),
      note: z.string().optional(),
      address: z.object({ city: z.string() }).optional(),
      parent: z.string().nullable(),
      count: z.number().default(3),
      isSure: z.boolean(),
    }),
  );
  expect(read(field, draftOf(field)).value).toStrictEqual({ name: '', parent: null, count: 3 });
});

it('names the variants of a union, and finds the one that a value belongs to', () => {
  const card = z.object({ by: z.literal('card'), last4: z.string() });
  const field = fieldFor(z.discriminatedUnion('by', [card, z.object({ by: z.literal('cash') })]));
  expect(field.variants.map(nameOf)).toEqual(['card', 'cash']);
  expect(read(field, draftOf(field)).value).toEqual({ by: 'card', last4: '' });
  expect(read(field, draftOf(field, { by: 'cash' })).value).toEqual({ by: 'cash' });
});

it('knows whether a form can show a value without changing it', () => {
  const field = fieldFor(z.object({ a: z.number(), b: z.array(z.boolean()) }));
  const values = [{ b: [false], a: 0 }, { a: '1', b: [] }, { a: 1, b: [], c: 1 }, null];
  expect(values.map((value) => holds(field, value))).toEqual([true, false, false, false]);
});

it('refuses what is no number or no JSON', () => {
  const field = fieldFor(z.object({ n: z.number(), 'free form': z.any() }));
  const { issues } = read(field, { text: '', parts: [typed('1,5'), typed('{')] });
  expect(issues.map(({ path }) => path)).toEqual(['n', '["free form"]']);
});

it('refuses a whole number that it would round', () => {
  const field = fieldFor(z.object({ n: z.number(), json: z.any() }));
  const readAs = (n) => read(field, { text: '', parts: [typed(n), typed(`{"id":${n}}`)] });
  for (const n of ['9123456789012345671', ' 1234567890123456789012345 ']) {
    expect(readAs(n).issues).toEqual([
      { path: 'n', message: expect.stringContaining('too large to be exact') },
      { path: 'json', message: expect.stringContaining('id: is too large to be exact') },
    ]);
  }
  expect(readAs('6.022e23').value).toEqual({ n: 6.022e23, json: { id: 6.022e23 } });
});

it('puts each issue at the nearest field on screen', () => {
  const issues = ['lines[0].price', 'extra.deep[1]', 'linesTotal', ''].map((path) => ({
    path,
    message: 'bad',
  }));
  expect(Object.fromEntries(placeIssues(issues, ['', 'lines', 'lines[0].price', 'extra']))).toEqual(
    {
      'lines[0].price': ['bad'],
      extra: ['deep[1]: bad'],
      '': ['linesTotal: bad', 'bad'],
    },
  );
});

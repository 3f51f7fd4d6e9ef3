import { diff, editsOf } from '../../lib/inspector/travel/diff';

it('finds the innermost places that differ', () => {
  const before = { same: { a: [1] }, log: ['a'], order: { total: 1, note: null }, kind: [] };
  const after = { same: { a: [1] }, log: ['a', 'b'], order: { total: 2 }, kind: {} };
  expect(diff(before, after)).toEqual([
    { path: 'log[1]', after: 'b' },
    { path: 'order.total', before: 1, after: 2 },
    { path: 'order.note', before: null },
    { path: 'kind', before: [], after: {} },
  ]);
});

it('sends only the keys that were edited, whatever their order or their name', () => {
  const before = { kept: { a: 1, b: 2 }, changed: [1], toString: 1 };
  const after = JSON.parse('{ "changed": [2], "kept": { "b": 2, "a": 1 }, "__proto__": {} }');
  expect(JSON.stringify(editsOf(before, after))).toBe(
    '{"state":{"changed":[2],"__proto__":{}},"unset":["toString"]}',
  );
});

import { crc32 } from 'node:zlib';
import fc from 'fast-check';

/* Ways to damage text, JSON and lists. Each arbitrary gives plain data, so a failure prints it. */

const place = fc.noBias(fc.nat(1e6));

export const textDamage = fc.record({
  how: fc.constantFrom('cut', 'flip', 'drop', 'splice', 'insert'),
  at: place,
  from: place,
  size: fc.integer({ min: 1, max: 60 }),
  noise: fc.constantFrom('"', '\\', '{', ']', ',', '\0', '\n', '\t', '\x1e', '9e99', '-', '\ud83d'),
});

export function damageText(text, { how, at, from, size, noise }) {
  const [head, tail] = [text.slice(0, at % text.length), text.slice(at % text.length)];
  if (how === 'cut') return head;
  if (how === 'drop') return head + tail.slice(size);
  if (how === 'insert') return head + noise + tail;
  if (how === 'splice') return head + text.slice(from % text.length).slice(0, size) + tail;
  return head + String.fromCharCode(tail.charCodeAt(0) ^ (1 << (size % 7))) + tail.slice(1);
}

export const listDamage = fc.record({
  how: fc.constantFrom('drop', 'repeat', 'swap', 'overwrite'),
  at: place,
  from: place,
});

export function damageList(list, { how, at, from }) {
  const copy = [...list];
  const [a, b] = [at % list.length, from % list.length];
  if (list.length === 0) return copy;
  if (how === 'drop') copy.splice(a, 1);
  else if (how === 'repeat') copy.splice(a, 0, list[b]);
  else copy[a] = list[b];
  if (how === 'swap') copy[b] = list[a];
  return copy;
}

const nested = (open, close, depth) => `${open.repeat(depth)}0${close.repeat(depth)}`;

/** As text, since `JSON.stringify` cannot write all of them. */
const INTRUDERS = {
  ...Object.fromEntries(
    [
      ...[
        'null',
        'true',
        'false',
        '0',
        '1',
        '2',
        '-1',
        '0.5',
        '1e999',
        '[]',
        '{}',
        '[null]',
        '[[]]',
      ],
      ...['30000000', '4000000000', '9007199254740991', '""', '"length"', '"__proto__"'],
      ...['"constructor"', '"FAILED"', '"commit"', '"answer"', '"live"', '"Buffer"'],
      '{"length":2000000000}',
      '{"__proto__":{"polluted":1}}',
      '[["__proto__",{"polluted":1}]]',
      '{"$":"nonsense"}',
      '{"$":"live","v":{}}',
      '{"$":"ref","v":99}',
      '{"$":"ref","v":"length"}',
      '{"$":"chat","v":99}',
      '{"$":"chat","v":"length"}',
      '{"$":"array","length":30000000,"v":[]}',
      '{"$":"bytes","type":"Buffer","v":{"length":2000000000}}',
      '{"$":"class","type":"Function","v":[]}',
      '{"$":"class","type":{"polluted":1},"v":[]}',
    ].map((json) => [json, json]),
  ),
  '300 lists': nested('[', ']', 300),
  '20,000 lists': nested('[', ']', 20_000),
  '20,000 graphs': nested('{"edges":[],"nodes":[{"id":"a","child":', '}]}', 20_000),
};

export const jsonDamage = fc.record({
  how: fc.constantFrom('replace', 'replace', 'borrow', 'nudge', 'remove', 'repeat', 'add'),
  at: place,
  from: place,
  intruder: fc.noBias(fc.constantFrom(...Object.keys(INTRUDERS))),
});

/** Changes one part of the JSON, and leaves it JSON. */
export function damageJson(json, { how, at, from, intruder }) {
  const root = [JSON.parse(json)];
  const parts = [...partsOf(root)];
  const [holder, key] = parts[at % parts.length];
  const old = holder[key];
  // One of the same type gets past a check of types, and so tests those of references.
  const alike = parts.filter(([other, name]) => typeof other[name] === typeof old);
  const [lender, lent] = alike[from % alike.length];
  const MARK = '<intruder>';
  if (how === 'borrow') holder[key] = JSON.parse(JSON.stringify(lender[lent]));
  else if (how === 'nudge' && typeof old === 'number') holder[key] += from % 2 ? 1 : -1;
  else if (how === 'nudge' && typeof old === 'string') holder[key] += 'x';
  else if (how === 'remove' && Array.isArray(holder) && holder !== root) holder.splice(key, 1);
  else if (how === 'remove') delete holder[key];
  else if (how === 'repeat' && Array.isArray(holder)) holder.splice(key, 0, old);
  else if (how === 'add' && !Array.isArray(holder)) {
    const name = from % 3 ? parts[from % parts.length][1] : '__proto__';
    Object.defineProperty(holder, name, { value: MARK, enumerable: true });
  } else holder[key] = MARK;
  return JSON.stringify(root[0] ?? null).replace(`"${MARK}"`, () => INTRUDERS[intruder]);
}

function* partsOf(holder) {
  for (const [key, part] of Object.entries(holder)) {
    yield [holder, key];
    if (typeof part === 'object' && part !== null) yield* partsOf(part);
  }
}

/** Changes the body of a record or an inbox entry, and makes its checksum right again. */
export function resealed(text, change) {
  const body = change(text.slice(text.indexOf('"body":') + 7, -1));
  return `{"format":2,"sum":${crc32(body)},"body":${body}}`;
}

/** The same for the operation of a line in a segment. */
export function resummed(line, change) {
  const tab = line.indexOf('\t');
  const content = change(line.slice(10, tab)) + line.slice(tab, -1);
  return `\x1e${crc32(content).toString(16).padStart(8, '0')} ${content}\n`;
}

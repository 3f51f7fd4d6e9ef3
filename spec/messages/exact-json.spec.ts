import { parseExactJson } from '../../lib/messages/exact-json';
import { scanJson } from '../../lib/messages/json-scan';
import { thrownBy } from '../support/helpers';

const ID = '9123456789012345671';
const refusalOf = (text) => thrownBy(() => parseExactJson(text, 'The input'));

it.each([
  '[9007199254740991, -9007199254740991, 0.12345678901234567890123, 1234567890123456.5]',
  '[6.022e23, 1E+21, -1.50e300, 1.7976931348623157e308, 6.0221407599999999e23, 0e999, 1e-400]',
  `{"${ID}": "${ID}", "quoted": "\\" ${ID} \\\\", "empty": [{}, []], "__proto__": null}`,
])('takes %s', (text) => {
  expect(parseExactJson(text)).toEqual(JSON.parse(text));
});

it.each([
  ID,
  `-${ID}`,
  `${ID}.0`,
  '9.123456789012345671e18',
  '9007199254740992',
  '1000000000000000000000001',
  '1e400',
])('refuses %s with its path and the fix, and does not quote it', (literal) => {
  const { code, message, issues } = refusalOf(`{"a":[1,{"b":[]},{"c\\u0020d":${literal}}],"e":1}`);
  expect([code, issues]).toEqual([
    'INVALID_INPUT',
    [{ path: 'a[2]["c d"]', message: expect.stringContaining('Put it in double quotes') }],
  ]);
  expect(message).not.toContain(literal);
});

it('keeps a refusal small, however wide or deep the text is', () => {
  const numbers = Array(20_000).fill(ID).join();
  const deep = `${'['.repeat(50_000)}${numbers}${']'.repeat(50_000)}`;
  const { message, issues } = refusalOf(`{"${'k'.repeat(50_000)}":${deep}}`);
  expect(message).toContain('19900 more');
  expect([issues.length, issues[0].path.length < 400]).toEqual([100, true]);
});

it.each([
  ['', 'is empty'],
  [' \r\n', 'is empty'],
  ['// an order\n{}', 'line 1, column 1. JSON has no comments'],
  ['{\r\n  "a": 1 /* one */\r\n}', 'line 2, column 10. JSON has no comments'],
  ['{} # done', 'no comments'],
  ['{"a": "http://x",}', 'trailing comma'],
  ['[1,\n]', 'trailing comma'],
  ['[1,,2]', 'two commas'],
  ["{'a': 1}", 'single quotes'],
  ['{“a”: 1}', 'curly quotes'],
  ['{a: 1}', 'A key needs double quotes'],
  ['{"a" 1}', 'colon'],
  ['{"a": }', 'A value is missing'],
  ['{"a": 1 "b": 2}', 'A comma is missing'],
  ['{"a": 18,50}', 'A number has a comma'],
  ['{"a": 007}', 'leading zero'],
  ['{"a": 2024-01-31}', 'date'],
  ['{"a": True}', 'lower case'],
  ['{"a": NaN}', 'no NaN'],
  ['{"a":\u00a01}', 'no-break space'],
  ['{"a": "C:\\Users"}', 'backslash'],
  ['{"a": "one\ntwo"}', 'line break'],
  ['{"a": "one\ttwo"}', 'tab'],
  ['{"a": "one', 'no closing quote'],
  ['{"a": [1', 'before a closing ]'],
  ['{"a": [1}', 'does not match'],
  ['{}\n{}', 'JSON Lines'],
  ['{},', 'A comma follows'],
  ['```json\n{}\n```', 'code fence'],
  ['{\0}\0', 'UTF-16'],
  ['item: tea', 'YAML'],
  ['item,count\ntea,2', 'CSV'],
  ['hello', 'Text needs double quotes'],
])('names the cause in %j', (text, cause) => {
  expect(refusalOf(text)).toMatchObject({
    message: expect.stringContaining(cause),
    issues: [{ path: '' }],
  });
});

it('finds a fault exactly where JSON.parse does, after any change of one character', () => {
  const sample = '{"a":[-1.5e+3,0,true,null,{}],"b\\u00e9":"\\n", "c":[[]]}';
  const isJson = (text) => {
    try {
      return (JSON.parse(text), true);
    } catch {
      return false;
    }
  };
  const texts = [...sample].flatMap((_, at) =>
    ['', ...'{}[]",:\\-+.e01 \nt'].flatMap((char) =>
      [0, 1].map((cut) => sample.slice(0, at) + char + sample.slice(at + cut)),
    ),
  );
  expect(texts.filter((text) => isJson(text) !== (scanJson(text) === undefined))).toEqual([]);
});

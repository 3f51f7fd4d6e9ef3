/* Reads JSON text for what `JSON.parse` does not tell: a number's digits, and the cause of a fault. */

export interface JsonFault {
  /** The offset at which the text stops being JSON. */
  readonly at: number;
  /** What is wrong there, and the fix. */
  readonly cause: string;
}

/** `keyAt` gives the key at each of the `depth` levels that lead to the number. */
type OnNumber = (literal: string, keyAt: (level: number) => string | number, depth: number) => void;

type Expected = 'value' | 'key' | 'colon' | 'comma' | 'end';

const SPACE = /[ \t\n\r]*/y;
const WORD = /(true|false|null)\b/y;
const NUMBER = /-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?(?![\w.:-])/y;
const ESCAPE = /\\(["\\/bfnrt]|u[\da-fA-F]{4})/y;

/** Gives the first fault, if there is one. It does not recurse, so any depth will do. */
export function scanJson(text: string, onNumber?: OnNumber): JsonFault | undefined {
  /** For each open list its index, and for each open object its current key. */
  const keys: (string | number)[] = [];
  const keyAt = (level: number) => keys[level]!;
  const afterValue = () => (keys.length > 0 ? 'comma' : 'end');
  let expected: Expected = 'value';
  let previous = '';
  for (let at = endOf(SPACE, text, 0)!; at < text.length;) {
    const char = text[at]!;
    const key = keys.at(-1);
    const isInList = typeof key === 'number';
    const mayClose: boolean = expected === 'comma' || previous === (isInList ? '[' : '{');
    let end: number | JsonFault | undefined = at + 1;
    if (mayClose && char === (isInList ? ']' : '}')) {
      keys.pop();
      expected = afterValue();
    } else if (expected === 'comma' && char === ',') {
      if (isInList) keys[keys.length - 1] = key + 1;
      expected = isInList ? 'value' : 'key';
    } else if (expected === 'colon' && char === ':') {
      expected = 'value';
    } else if (expected === 'value' && (char === '[' || char === '{')) {
      keys.push(char === '[' ? 0 : '');
      expected = char === '[' ? 'value' : 'key';
    } else if (char === '"' && (expected === 'key' || expected === 'value')) {
      end = endOfString(text, at);
      if (typeof end !== 'number') return end;
      if (expected === 'key') keys[keys.length - 1] = JSON.parse(text.slice(at, end)) as string;
      expected = expected === 'key' ? 'colon' : afterValue();
    } else {
      end = expected === 'value' ? (endOf(NUMBER, text, at) ?? endOf(WORD, text, at)) : undefined;
      if (end === undefined) return { at, cause: causeOf(text.slice(at), expected, previous) };
      if (!'tfn'.includes(char)) onNumber?.(text.slice(at, end), keyAt, keys.length);
      expected = afterValue();
    }
    previous = char;
    at = endOf(SPACE, text, end)!;
  }
  if (expected === 'end') return undefined;
  if (previous === '') return { at: 0, cause: 'It needs a JSON value, such as {}' };
  const closer = typeof keys.at(-1) === 'number' ? ']' : '}';
  return { at: text.length, cause: `It ends before a closing ${closer}, so it may be cut off` };
}

function endOf(pattern: RegExp, text: string, at: number): number | undefined {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

function endOfString(text: string, start: number): number | JsonFault {
  for (let at = start + 1; at < text.length;) {
    const char = text[at]!;
    if (char === '"') return at + 1;
    if (char === '\n' || char === '\r') {
      return { at, cause: 'A line break is inside a text. Close its quote, or write \\n' };
    }
    if (char < ' ') {
      return { at, cause: 'A tab or control character is inside a text. Escape it, as in \\t' };
    }
    const next = char === '\\' ? endOf(ESCAPE, text, at) : at + 1;
    if (next === undefined) return { at, cause: 'A backslash begins no escape. Write it as \\\\' };
    at = next;
  }
  return { at: start, cause: 'A text has no closing quote, so it may be cut off' };
}

/** Mistakes that show in the characters at the fault, whatever was expected there. */
const ANYWHERE: readonly (readonly [RegExp, string])[] = [
  [/^(\/[/*]|#)/, 'JSON has no comments. Remove the comment'],
  [/^```/, 'A Markdown code fence is no part of JSON. Remove it'],
  [/^['`]/, 'JSON has no single quotes. Use double quotes'],
  [/^[“”„‘’«»]/, 'These are curly quotes. Use straight double quotes'],
  [/^\0/, 'It holds NUL bytes, as UTF-16 does. Save it as UTF-8'],
  [/^[\p{Z}\p{C}]/u, 'An invisible character, such as a no-break space, is here. Remove it'],
];

/** `rest` begins at the fault, and `previous` is the first character of the token before it. */
function causeOf(rest: string, expected: Expected, previous: string): string {
  const known = ANYWHERE.find(([pattern]) => pattern.test(rest));
  if (known) return known[1];
  if (previous === ',' && /^[\]}]/.test(rest)) {
    return 'JSON allows no trailing comma. Remove the comma before this bracket';
  }
  if (previous === ',' && rest.startsWith(',')) return 'There are two commas in a row. Remove one';
  switch (expected) {
    case 'end':
      if (rest.startsWith(',')) return 'A comma follows the value. Remove it, or write a list';
      return /^[[{]/.test(rest)
        ? 'A second value begins, as in JSON Lines. Give one value, or a list'
        : 'More follows the end of the value. Remove it';
    case 'colon':
      return 'A colon must follow the key';
    case 'comma':
      return /^[\]}]/.test(rest)
        ? 'This bracket does not match the one that is open'
        : 'A comma is missing, or a quote inside a text needs a backslash';
    case 'key':
      return previous === ',' && /^\d+\s*[,}]/.test(rest)
        ? 'A number has a comma in it. Write it as in 1234.5'
        : 'A key needs double quotes';
    case 'value':
      return causeInValue(rest, previous === '');
  }
}

function causeInValue(rest: string, isFirst: boolean): string {
  if (/^(true|false|null|none|undefined)\b/i.test(rest)) {
    return 'JSON has only the words true, false and null, in lower case';
  }
  if (/^[+-]?(NaN|Infinity)\b/.test(rest)) return 'JSON has no NaN or Infinity. Use null or text';
  if (/^[\]},]/.test(rest)) return 'A value is missing';
  if (isFirst && /^(<|---|[\w-]+ ?[:=]\s)|\n\s*\S/.test(rest.slice(0, 1000))) {
    return 'It looks like another format, such as YAML, CSV or XML. Convert it to JSON';
  }
  if (/^[-+.\d]/.test(rest)) {
    return 'A number is written as in -12.5, with no plus or leading zero. Put a date or code in double quotes';
  }
  return 'Text needs double quotes, as in "hello"';
}

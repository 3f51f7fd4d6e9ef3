const LONGEST_QUOTE = 200;
const LONGEST_LIST = 20;

/** Users' text inside a message: quoted, escaped, and cut short if it is huge. */
export function quote(text: string): string {
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text);
}

export function quoteAll(texts: Iterable<string>): string {
  return listSome([...texts].map(quote), ', ');
}

export function listSome(items: readonly string[], separator: string): string {
  const shown = items.slice(0, LONGEST_LIST).join(separator);
  return items.length > LONGEST_LIST ? `${shown} and ${items.length - LONGEST_LIST} more` : shown;
}

/** The text of anything thrown. Errors from another realm fail `instanceof Error`. */
export function reasonOf(thrown: unknown): string {
  if (typeof thrown !== 'object' || thrown === null) return String(thrown);
  const { message, code } = thrown as { message?: unknown; code?: unknown };
  const text = [message, code].find((part) => typeof part === 'string' && part !== '');
  return typeof text === 'string' ? text : `${kindOf(thrown)} was thrown`;
}

/** What a value is, without its content, which may be private. */
export function kindOf(value: unknown, nested = false): string {
  if (value === null || value === undefined) return String(value);
  if (typeof value !== 'object') return `a ${typeof value}`;
  if (Array.isArray(value)) {
    if (nested) return 'a list';
    const kinds = new Set(value.map((item) => kindOf(item, true)));
    return kinds.size === 0 ? 'an empty list' : `a list that holds ${[...kinds].join(' and ')}`;
  }
  // An old-style class, such as that of decimal.js, sets `constructor` on each instance.
  const own: unknown = Object.getOwnPropertyDescriptor(value, 'constructor')?.value;
  const prototype = Object.getPrototypeOf(value) as object | null;
  const name = (typeof own === 'function' ? own : prototype?.constructor)?.name;
  return !name || name === 'Object' ? 'a plain object' : `an instance of ${name}`;
}

/** Keys as they would be written in code: `lines[2].amount`. */
export function formatPath(keys: readonly PropertyKey[]): string {
  const steps = keys.map((key) => {
    const text = String(key);
    if (text.length > LONGEST_QUOTE) return `[${quote(text)}]`;
    if (/^\d+$/.test(text)) return `[${text}]`;
    return /^[A-Za-z_$][\w$]*$/.test(text) ? `.${text}` : `[${quote(text)}]`;
  });
  return steps.join('').replace(/^\./, '');
}

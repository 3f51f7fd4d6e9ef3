/** Takes secrets out of a text that is about to be stored. */
export type Mask = (text: string) => string;

export const HIDDEN = '[hidden]';

const SECRET_FIELD =
  /^(proxy-)?auth(orization)?$|cookies?$|pass(word|phrase|wd)|secret|token$|(api|access|private)[-_]?key|credential/i;
/** A bearer token, a key in OpenAI's and Anthropic's form, or the password of a URL. */
const SECRET_TEXT =
  /(?<=\bBearer )[\w.~+/=-]{8,}|\bsk-[\w-]{8,}|(?<=:\/\/[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)/g;
/** Shorter text would be masked in places that have nothing to do with it. */
const SHORTEST_SECRET = 6;
/** Live clients hang large graphs of objects on `runtime`. */
const MOST_FIELDS = 500;
const DEEPEST = 4;

/** Whether a field of this name holds a secret. HTTP clients hang whole requests on their errors. */
export function isSecretField(name: string): boolean {
  return SECRET_FIELD.test(name);
}

/** Hides what looks like a secret, and the secrets of `runtime`, which is never to be stored. */
export function maskFor(runtime: object, first: Mask = (text) => text): Mask {
  const secrets = secretsIn(runtime).sort((a, b) => b.length - a.length);
  return (text) =>
    secrets
      .reduce((masked, secret) => masked.replaceAll(secret, HIDDEN), first(text))
      .replace(SECRET_TEXT, HIDDEN);
}

/** The text under names such as `password` or `stripeKey`, also in lists and instances, nearest first. */
export function secretsIn(runtime: object, shortestKey = SHORTEST_SECRET): string[] {
  const secrets: string[] = [];
  const seen = new Set<unknown>();
  const fields = [{ value: runtime as unknown, shortest: Infinity, depth: 0 }];
  for (const { value, shortest, depth } of fields) {
    if (typeof value === 'string' && value.length >= shortest) secrets.push(value);
    if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) continue;
    if (depth === DEEPEST || fields.length >= MOST_FIELDS || seen.has(value)) continue;
    seen.add(value);
    for (const name of Object.keys(value).slice(0, MOST_FIELDS)) {
      fields.push({
        // A getter is the user's code, and may have effects.
        value: Object.getOwnPropertyDescriptor(value, name)?.value,
        shortest: Math.min(shortest, shortestUnder(name, shortestKey)),
        depth: depth + 1,
      });
    }
  }
  return secrets;
}

function shortestUnder(name: string, shortestKey: number): number {
  if (isSecretField(name)) return SHORTEST_SECRET;
  return /key$/i.test(name) ? shortestKey : Infinity;
}

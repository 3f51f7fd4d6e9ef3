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
const MOST_HOLDERS = 500;
const MOST_ROWS = 100;
const DEEPEST = 4;

/** Whether a field of this name holds a secret. HTTP clients hang whole requests on their errors. */
export function isSecretField(name: string): boolean {
  return SECRET_FIELD.test(name);
}

/** Makes each hidden field of a restored error throw when it is read, so that no code acts on the stand-in. */
export function trapHiddenFields(error: unknown, refusal: (field: string) => Error): void {
  const parts = new Set([error]);
  for (const holder of parts) {
    if (typeof holder !== 'object' || holder === null || Object.isFrozen(holder)) continue;
    for (const [field, { value }] of Object.entries(Object.getOwnPropertyDescriptors(holder))) {
      parts.add(value);
      if (value !== HIDDEN || !isSecretField(field)) continue;
      const get = () => {
        throw refusal(field);
      };
      Object.defineProperty(holder, field, { get, enumerable: false });
    }
  }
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
  const seen = new Set<unknown>([runtime]);
  const holders = [{ holder: runtime, shortestAbove: Infinity, depth: 1 }];
  for (const { holder, shortestAbove, depth } of holders) {
    // The rows of a table must not use up the search before it has reached their neighbours.
    const isTable = Array.isArray(holder) && shortestAbove === Infinity;
    for (const name of Object.keys(isTable ? holder.slice(0, MOST_ROWS) : holder)) {
      // A getter is the user's code, and may have effects.
      const value: unknown = Object.getOwnPropertyDescriptor(holder, name)?.value;
      const shortest = Math.min(shortestAbove, shortestUnder(name, shortestKey));
      if (typeof value === 'string' && value.length >= shortest) secrets.push(value);
      if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) continue;
      const hasRoom = holders.length < MOST_HOLDERS || shortest < Infinity;
      if (depth === DEEPEST || !hasRoom || seen.size === seen.add(value).size) continue;
      holders.push({ holder: value, shortestAbove: shortest, depth: depth + 1 });
    }
  }
  return secrets;
}

function shortestUnder(name: string, shortestKey: number): number {
  if (isSecretField(name)) return SHORTEST_SECRET;
  return /key$/i.test(name) ? shortestKey : Infinity;
}

import { isPlainObject } from './object-kind';

/** Takes secrets out of a text that is about to be stored. */
export type Mask = (text: string) => string;

export const HIDDEN = '[hidden]';

const SECRET_FIELD =
  /^(proxy-)?auth(orization)?$|cookies?$|pass(word|phrase|wd)|secret|token$|(api|access|private)[-_]?key|credential/i;
/** A bearer token, a key in OpenAI's and Anthropic's form, or the password of a URL. */
const SECRET_TEXT =
  /(?<=\bBearer )[\w.~+/=-]{8,}|\bsk-[\w-]{8,}|(?<=:\/\/[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)/g;
const SHORTEST_SECRET = 6;
const DEEPEST_SEARCH = 4;

/** Whether a field of this name holds a secret. HTTP clients hang whole requests on their errors. */
export function isSecretField(name: string): boolean {
  return SECRET_FIELD.test(name);
}

/** Hides what looks like a secret, and the secrets of `runtime`, which is never to be stored. */
export function maskFor(runtime: object, first: Mask = (text) => text): Mask {
  const secrets = secretsIn(runtime, false, DEEPEST_SEARCH).sort((a, b) => b.length - a.length);
  return (text) =>
    secrets
      .reduce((masked, secret) => masked.replaceAll(secret, HIDDEN), first(text))
      .replace(SECRET_TEXT, HIDDEN);
}

function secretsIn(value: unknown, isSecret: boolean, depth: number): string[] {
  if (typeof value === 'string') return isSecret && value.length >= SHORTEST_SECRET ? [value] : [];
  if (depth === 0 || !isPlainObject(value)) return [];
  return Object.entries(value).flatMap(([name, part]) =>
    secretsIn(part, isSecret || isSecretField(name) || /key$/i.test(name), depth - 1),
  );
}

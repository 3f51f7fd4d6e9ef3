import { isSecretField } from '../../messages/error-masking';

/* Secrets that the process holds. A key in plain hexadecimal has no form that a redactor could know. */

/** Shorter text would be masked in places that have nothing to do with it. */
const SHORTEST_SECRET = 6;
/** A `cacheKey` or a `TOKEN_LIMIT` is no secret, so where the name says less the text must be longer. */
const SHORTEST_KEY = 16;
/** Live clients hang large graphs of objects on `runtime`, and this is asked for each record. */
const MOST_FIELDS = 500;
const DEEPEST = 4;

/** The text under names such as `password` or `stripeKey`, also in lists and instances, nearest first. */
export function secretsIn(runtime: object): string[] {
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
        shortest: Math.min(shortest, shortestUnder(name)),
        depth: depth + 1,
      });
    }
  }
  return secrets;
}

/** The values of variables such as `AZURE_OPENAI_API_KEY`. */
export function secretsOfEnv(): string[] {
  return Object.entries(process.env).flatMap(([name, value = '']) => {
    const isSecret = /(key|secret|token|password)$/i.test(name);
    return isSecret && value.trim().length >= SHORTEST_KEY ? value.trim() : [];
  });
}

function shortestUnder(name: string): number {
  if (isSecretField(name)) return SHORTEST_SECRET;
  return /key$/i.test(name) ? SHORTEST_KEY : Infinity;
}

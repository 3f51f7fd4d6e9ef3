import { secretsIn } from '../../messages/error-masking';

/* Secrets that the process holds. A key in plain hexadecimal has no form that a redactor could know. */

/** A `cacheKey` or a `TOKEN_LIMIT` is no secret, so where the name says less the text must be longer. */
const SHORTEST_KEY = 16;

export function secretsOfRuntime(runtime: object): string[] {
  return secretsIn(runtime, SHORTEST_KEY);
}

/** The values of variables such as `AZURE_OPENAI_API_KEY`. */
export function secretsOfEnv(): string[] {
  return Object.entries(process.env).flatMap(([name, value = '']) => {
    const isSecret = /(key|secret|token|password)$/i.test(name);
    return isSecret && value.trim().length >= SHORTEST_KEY ? value.trim() : [];
  });
}

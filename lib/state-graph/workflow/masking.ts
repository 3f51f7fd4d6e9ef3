import { reasonOf } from '../../errors/phrases';
import type { Runtime } from '../../index';
import { maskSecrets, spellingsOf } from '../../integrations/redaction/secrets';
import { isPlainObject } from '../../messages/object-kind';
import { holdersIn } from './secrets';

const SECRET_NAME = /pass|pwd|secret|token|key|auth|credential|\bpin\b/i;
const IDS = ['accountId', 'workflowId'];

/** A port or a word such as `billing` would be masked in places that have nothing to do with it. */
const ORDINARY = /^(.{0,5}|[a-z]{0,12})$/is;
const SHORTEST_SECRET = 3;

/** The text to mask: whatever stands under a name such as `password`, and all that is not ordinary. */
export function secretTexts(runtime: Runtime): string[] {
  const texts = new Set<string>();
  const seen = new Set<unknown>();
  const visit = (value: unknown, name: string, isUnderSecret: boolean): void => {
    isUnderSecret ||= SECRET_NAME.test(name);
    if (Array.isArray(value) || isPlainObject(value)) {
      if (seen.has(value)) return;
      seen.add(value);
      for (const [key, part] of Object.entries(value))
        visit(part, Array.isArray(value) ? name : key, isUnderSecret);
    } else if ((typeof value === 'string' || typeof value === 'number') && !IDS.includes(name)) {
      const text = String(value);
      const isSecret = isUnderSecret ? text.length >= SHORTEST_SECRET : !ORDINARY.test(text);
      // The token of `Bearer …` may turn up without its scheme.
      if (isSecret) texts.add(text).add(text.replace(/^(Bearer|Basic|Token) +/i, ''));
    }
  };
  visit(holdersIn(runtime), '', false);
  return [...texts];
}

export function secretMask(runtime: Runtime): (text: string) => string {
  const spellings = spellingsOf(secretTexts(runtime));
  return (text) => maskSecrets(text, spellings);
}

/** An error's message is stored with the run, and libraries quote what they were given. */
export function withSecretsMasked(error: unknown, runtime: Runtime): unknown {
  const mask = secretMask(runtime);
  const message = mask(reasonOf(error));
  if (message === reasonOf(error)) return error;
  if (typeof error !== 'object') return message;
  // It keeps the error's class and fields, which `retry.when` may ask about.
  const stack = mask(String((error as Error).stack));
  return Object.create(error, { message: { value: message }, stack: { value: stack } }) as unknown;
}

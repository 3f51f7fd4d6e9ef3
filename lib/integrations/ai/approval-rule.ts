import type { ModelMessage } from 'ai';

/**
 * Runs a rule that decides on approval, with the `messages` that a tool gets, which are none. A rule
 * that looks at them would judge a conversation that it cannot see, so the caller asks a person.
 */
export async function runRule<T>(
  rule: (messages: ModelMessage[]) => T | PromiseLike<T>,
): Promise<{ verdict: T; isBlind: boolean }> {
  let isBlind = false;
  const messages = new Proxy<ModelMessage[]>([], {
    get: (target, key): unknown => ((isBlind = true), Reflect.get(target, key)),
  });
  const verdict = await rule(messages);
  return { verdict, isBlind };
}

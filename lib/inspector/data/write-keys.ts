import { ApiError } from './http';

/** The last write, while nobody knows whether the server stored it. */
let unsettled: { readonly content: string; readonly key: string } | undefined;

/** On another view, the same content is a new wish and no second try. */
export function forgetUnsettledWrite(): void {
  unsettled = undefined;
}

/** Gives a write its idempotency key. A second try after a lost reply gets the key of the first. */
export async function withKey<T>(content: string, write: (key: string) => Promise<T>): Promise<T> {
  const key = unsettled?.content === content ? unsettled.key : timeOrderedId();
  unsettled = undefined;
  try {
    return await write(key);
  } catch (error) {
    // An error without a code is not in the server's words, and so is no refusal.
    const isRefusal = error instanceof ApiError && error.code && !error.accepted;
    if (!isRefusal) unsettled = { content, key };
    throw error;
  }
}

/** A version 7 UUID, like the server's run ids. `crypto.randomUUID` is missing on plain HTTP. */
function timeOrderedId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(9));
  const random = Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
  const hex = Date.now().toString(16).padStart(12, '0') + random;
  return hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12})$/, '$1-$2-7$3-8$4-$5');
}

import { createHash } from 'node:crypto';

/** The start of a SHA-256, in base64url: six bits for each character. */
export function digestOf(text: string, length: number): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, length);
}

import { createHash, createHmac, pbkdf2Sync, randomBytes } from 'node:crypto';
import { LONGEST_ID, invalidOption, isStorableId } from '../../errors/options';
import type { Server } from './settings';

/** What PostgreSQL itself uses. The password is a 256-bit key, so more would add nothing. */
const SCRAM_ITERATIONS = 4096;

/** `schema` and `login` hold only a-z, 0-9 and _, so they are safe in SQL as they are. */
export interface Account {
  readonly schema: string;
  readonly login: string;
  readonly password: string;
}

export function checkAccountCode(code: string): void {
  if (isStorableId(code) && code.trim() === code) return;
  throw invalidOption(
    'An account code',
    `well-formed text of 1 to ${LONGEST_ID} characters, without NUL or space at either end`,
  );
}

/** Stored accounts are found by these names: never change how they are made. */
export function accountOf(code: string, { database, secret }: Server): Account {
  // Logins belong to the whole server, and two of its databases may have the same account.
  const login = `login_${digest(`${database}\0${code}`)}`;
  return {
    schema: `account_${digest(code)}`,
    login,
    password: hmac(secret, login).toString('hex'),
  };
}

/** The form in which the server stores a password (RFC 5803). Sending it keeps the password here. */
export function scramVerifier(password: string): string {
  const salt = randomBytes(16);
  const salted = pbkdf2Sync(password, salt, SCRAM_ITERATIONS, 32, 'sha256');
  const storedKey = createHash('sha256').update(hmac(salted, 'Client Key')).digest('base64');
  const serverKey = hmac(salted, 'Server Key').toString('base64');
  return `SCRAM-SHA-256$${SCRAM_ITERATIONS}:${salt.toString('base64')}$${storedKey}:${serverKey}`;
}

/** PostgreSQL cuts names at 63 bytes, and shows them to every login. A hash answers both. */
function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 40);
}

function hmac(key: string | Buffer, text: string): Buffer {
  return createHmac('sha256', key).update(text).digest();
}

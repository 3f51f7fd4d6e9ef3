import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { invalidOption } from '../errors/options';

const CIPHER = 'aes-256-gcm';
const KEY = randomBytes(32);
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** Keeps a cursor short enough for a URL. */
const MOST_SEALS = 40;

/**
 * How far a confined list has looked. That may be up to another caller's run, whose id is therefore
 * encrypted. Processes share no key, so each adds a seal of its own, and one that finds none of its
 * own starts again from the last run that the caller was shown.
 */
export class ScanCursor {
  /** The list goes on after this run. */
  readonly runId: string | undefined;
  private readonly shown: string;
  private readonly othersSeals: readonly string[];

  constructor(text: string | undefined) {
    if (text !== undefined && !/^[\w-]*\.[\w.-]+$/.test(text)) {
      throw invalidOption('cursor', 'the nextCursor of the page before');
    }
    const [shown = '', ...seals] = text?.split('.', MOST_SEALS + 1) ?? [];
    const opened = seals.map(unseal);
    this.shown = Buffer.from(shown, 'base64url').toString();
    this.othersSeals = seals.filter((_, at) => opened[at] === undefined);
    this.runId = opened.find((runId) => runId !== undefined) ?? (this.shown || undefined);
  }

  /** The cursor after a page that ended with the caller's run `shown`, and looked as far as `passed`. */
  next(shown: string | undefined, passed: string): string {
    // From an older seal, another process would find this page's runs again.
    const kept = shown === undefined ? this.othersSeals.slice(0, MOST_SEALS - 1) : [];
    const start = Buffer.from(shown ?? this.shown).toString('base64url');
    return [start, seal(passed), ...kept].join('.');
  }
}

function seal(runId: string): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, KEY, nonce);
  const secret = Buffer.concat([cipher.update(runId), cipher.final()]);
  return Buffer.concat([nonce, secret, cipher.getAuthTag()]).toString('base64url');
}

function unseal(text: string): string | undefined {
  const bytes = Buffer.from(text, 'base64url');
  try {
    const nonce = bytes.subarray(0, NONCE_BYTES);
    const decipher = createDecipheriv(CIPHER, KEY, nonce, { authTagLength: TAG_BYTES });
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    const secret = bytes.subarray(NONCE_BYTES, -TAG_BYTES);
    return Buffer.concat([decipher.update(secret), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}

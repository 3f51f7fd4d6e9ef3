import { checkMilliseconds, invalidOption } from '../../errors/options';
import { SuperstepError } from '../../index';
import { checkUrl, isHeaderValue, post, PostError } from '../post';
import { DEFAULT_TIMEOUT_MS, TimeLimitError, withinTime } from '../time-limit';

/** A function is asked before each request, so that it can renew a token. */
export type Credential = string | (() => string | PromiseLike<string>);

export interface ServiceOptions {
  readonly name: string;
  readonly endpoint: string;
  readonly timeoutMs: number | undefined;
  readonly credential: Credential;
  readonly headers: (credential: string) => Record<string, string>;
}

/** A redaction service's JSON API. Its errors hold neither a credential nor any of the text. */
export class Service {
  readonly #options: ServiceOptions;
  readonly #timeoutMs: number;

  constructor(options: ServiceOptions) {
    this.#options = options;
    this.#timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    checkUrl(`The endpoint of ${options.name}`, options.endpoint);
    checkMilliseconds('timeoutMs', this.#timeoutMs);
  }

  async ask(url: string, request: object, outer: AbortSignal | undefined): Promise<unknown> {
    outer?.throwIfAborted();
    const own = new AbortController();
    const signal = outer ? AbortSignal.any([outer, own.signal]) : own.signal;
    try {
      return JSON.parse(await withinTime(this.#send(url, request, signal), this.#timeoutMs, own));
    } catch (error) {
      outer?.throwIfAborted();
      if (error instanceof PostError) throw this.failure(error.message, codeIn(error.body));
      throw error instanceof TimeLimitError ? this.failure(error.message) : this.unreadable();
    }
  }

  /** A service's own message may quote the text, so only its code is passed on. */
  failure(reason: string, code?: unknown): SuperstepError {
    const detail = typeof code === 'string' && /^[A-Za-z_]{1,40}$|^\d{3}$/.test(code);
    const message = `${this.#options.name} could not redact the text: ${reason}`;
    return new SuperstepError('REDACTION_FAILED', `${message}${detail ? ` (${code})` : ''}.`);
  }

  unreadable(): SuperstepError {
    return this.failure('its answer does not have the documented form. Check the endpoint');
  }

  async #send(url: string, request: object, signal: AbortSignal): Promise<string> {
    const { credential, headers } = this.#options;
    let value: unknown;
    try {
      value = typeof credential === 'string' ? credential : await credential();
    } catch {
      throw new PostError('the function that gives its credential threw');
    }
    if (!isHeaderValue(value)) throw new PostError('the function for its credential gave none');
    return post(url, {
      headers: { 'content-type': 'application/json', ...headers(value.trim()) },
      body: JSON.stringify(request),
      signal,
    });
  }
}

function codeIn(body = ''): unknown {
  try {
    const { error } = JSON.parse(body) as { error: { status?: unknown; code?: unknown } };
    return error.status ?? error.code;
  } catch {
    return undefined;
  }
}

export function checkCredential(name: string, value: unknown): asserts value is Credential {
  if (typeof value === 'function' || isHeaderValue(value)) return;
  throw invalidOption(name, 'given, as one line of text or as a function that returns it');
}

export function checkNames(name: string, value: unknown): void {
  const isName = (one: unknown) => typeof one === 'string' && one !== '';
  if (value === undefined || (Array.isArray(value) && value.length && value.every(isName))) return;
  throw invalidOption(name, 'a list of one name or more');
}

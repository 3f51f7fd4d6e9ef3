import { quote, reasonOf } from '../../errors/phrases';
import { SuperstepError } from '../../index';
import { statusOfFailure } from './connection';
import type { Settings } from './options';
import { sdk } from './sdk';

const LONGEST_HTTP_BODY = 500;
const SHORTEST_SECRET = 8;

/** `action` is what the server was asked to do, such as `list its tools`. */
export function failure({ name }: Settings, action: string, reason: string, cause?: unknown) {
  const message = `MCP server ${quote(name)} failed to ${action}: ${reason}`;
  return new SuperstepError('MCP_FAILED', message, { cause });
}

export function failureOf(settings: Settings, action: string, error: unknown): SuperstepError {
  const status = statusOfFailure(error);
  // The body of such a refusal may quote the token.
  if (status === 401 || status === 403) {
    return failure(settings, action, `HTTP ${status}. Check the credentials in headers.`);
  }
  if (status === undefined || status < 0) {
    return failure(settings, action, explain(settings, error), error);
  }
  const reason = withoutSecrets(settings, reasonOf(error)).slice(0, LONGEST_HTTP_BODY);
  // The SDK's own error holds the whole body.
  const cause = Object.assign(new Error(reason), { code: status });
  return failure(settings, action, `HTTP ${status} (${reason})`, cause);
}

/** An error page may quote the request, and its text is stored with the run and shown to a model. */
function withoutSecrets(settings: Settings, text: string): string {
  if (!('url' in settings)) return text;
  const { pathname, search, searchParams } = new URL(settings.url);
  const words = [...new Headers(settings.headers).values()].flatMap((value) => value.split(' '));
  return [search, pathname, ...searchParams.values(), ...words]
    .filter(({ length }) => length >= SHORTEST_SECRET)
    .reduce((shown, secret) => shown.replaceAll(secret, '[hidden]'), text);
}

export function isConnectionClosed(error: unknown): boolean {
  return isFromSdk(error, sdk().types.ErrorCode.ConnectionClosed, ': Connection closed');
}

/** Servers use these codes for errors of their own too, so the text must match as well. */
function isFromSdk(error: unknown, code: number, text: string): boolean {
  return (
    error instanceof sdk().types.McpError && error.code === code && error.message.endsWith(text)
  );
}

function explain({ timeoutMs }: Settings, error: unknown): string {
  if (isConnectionClosed(error)) return 'the connection ended before it answered.';
  if (isFromSdk(error, sdk().types.ErrorCode.RequestTimeout, ': Request timed out')) {
    return `it did not answer within the timeoutMs of ${timeoutMs}.`;
  }
  const reason = reasonOf(error);
  // `fetch` says only that it failed, and keeps the reason in the cause.
  const cause = (error as Error | null)?.cause;
  return cause === undefined ? reason : `${reason} (${reasonOf(cause)})`;
}

import { quote, reasonOf } from '../../errors/phrases';
import { SuperstepError } from '../../index';
import { sdk } from './sdk';

interface Caller {
  readonly name: string;
  readonly modelInfo: { readonly provider: string; readonly id: string };
}

/** Words that may be a key: a bearer token, OpenAI's and Anthropic's form, or a long random run. */
const KEY_LIKE = /(?<=Bearer )\S+|\bsk-[\w*-]+|(?<![\w-])(?=[\w-]*\d)(?=[\w-]*[a-z\d]{20})[\w-]+/gi;
const LONGEST_REASON = 1000;

/**
 * A node's `retry` passes over `PROVIDER_REFUSED`, so that is the code of whatever the SDK has
 * retried already, and of whatever no retry can mend.
 */
export function failureOf({ name, modelInfo }: Caller, thrown: unknown): SuperstepError {
  if (thrown instanceof SuperstepError) return thrown;
  const { AISDKError, LoadAPIKeyError, RetryError } = sdk();
  const errors = RetryError.isInstance(thrown) ? thrown.errors : [thrown];
  const error = errors.at(-1);
  const statusCode = (error as { statusCode?: number } | null | undefined)?.statusCode;
  const isRefusal = statusCode !== undefined && statusCode >= 400;
  const isFinal =
    (isRefusal && !isPassingStreamError(error)) ||
    errors.length > 1 ||
    LoadAPIKeyError.isInstance(error);

  const reason = safeReason(error, statusCode);
  const message =
    `the call of agent ${quote(name)} to ${modelInfo.provider} (${modelInfo.id}) failed` +
    (isRefusal ? ` with HTTP ${statusCode}` : '') +
    (errors.length > 1 ? ` after ${errors.length} attempts` : '') +
    `: ${reason}`;
  // The SDK's errors carry the URL, the request and the response, where a key may be quoted.
  const isSafe = !isRefusal && !AISDKError.isInstance(error) && reason === reasonOf(error);
  const cause = isSafe ? error : Object.assign(new Error(reason), { statusCode });
  return new SuperstepError(isFinal ? 'PROVIDER_REFUSED' : 'MODEL_FAILED', message, { cause });
}

/** SDK 7 gives an error in the middle of a stream a status too, but does not retry it. */
function isPassingStreamError(error: unknown): boolean {
  const { name, isRetryable } = error as { name?: string; isRetryable?: boolean };
  return name === 'AI_StreamProviderError' && isRetryable === true;
}

/** The message is stored with the run, and we are not told the key, so we cannot search for it. */
function safeReason(error: unknown, statusCode: number | undefined): string {
  if (statusCode === 401) return 'the key was not accepted. Check the API key of that provider.';
  if (statusCode === 403) return 'access was denied. Check that the API key may use that model.';
  const reason = reasonOf(error);
  if (/invalid header value/i.test(reason)) {
    return 'the API key or a header holds a character that HTTP forbids, such as a line break.';
  }
  const shown = reason.slice(0, LONGEST_REASON).replace(KEY_LIKE, '[hidden]');
  return statusCode === 200 ? `its response broke off or could not be read (${shown}).` : shown;
}

import { setTimeout as sleep } from 'node:timers/promises';
import { NO_LIMIT, withFetchLimit } from '../fetch-limit';
import { sdk } from './sdk';
import type { Model } from './settings';

/** From here on the SDK disregards `Retry-After`. Azure often asks for exactly this long. */
const SDK_LIMIT_MS = 60_000;
const LONGEST_WAIT_MS = 600_000;
const SDK_RETRIES = 2;

/**
 * The model for one call. It waits for a slow provider until `signal` aborts, and waits out a long
 * `Retry-After` before the SDK tries again.
 */
export function patient(model: Model, signal: AbortSignal, retries = SDK_RETRIES): Model {
  async function waiting(call: () => PromiseLike<unknown>): Promise<unknown> {
    try {
      return await withFetchLimit(NO_LIMIT, call);
    } catch (error) {
      const ms = retries-- > 0 ? askedWait(error) : 0;
      if (ms >= SDK_LIMIT_MS) await sleep(Math.min(ms, LONGEST_WAIT_MS), undefined, { signal });
      throw error;
    }
  }
  // `wrapLanguageModel` of SDK 6 would relabel an older model without converting its results.
  return {
    specificationVersion: model.specificationVersion,
    provider: model.provider,
    modelId: model.modelId,
    get supportedUrls() {
      return model.supportedUrls;
    },
    doGenerate: (options: never) => waiting(() => model.doGenerate(options)),
    doStream: (options: never) => waiting(() => model.doStream(options)),
  } as Model;
}

function askedWait(thrown: unknown): number {
  // The errors of the SDK's gateway keep the response in their cause.
  const error = [thrown, (thrown as Error | null)?.cause].find((one) =>
    sdk().APICallError.isInstance(one),
  );
  if (!error?.isRetryable) return 0;
  const { 'retry-after-ms': ms, 'retry-after': after = '' } = error.responseHeaders ?? {};
  return Number(ms) || Number(after) * 1000 || Date.parse(after) - Date.now() || 0;
}

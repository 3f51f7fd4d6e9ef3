import { setTimeout as sleep } from 'node:timers/promises';
import { sdk } from './sdk';
import type { Model } from './settings';

/** From here on the SDK disregards the header. Azure often asks for exactly this long. */
const SDK_LIMIT_MS = 60_000;
const LONGEST_WAIT_MS = 600_000;
const SDK_RETRIES = 2;

/** The model for one call, which waits out a long `Retry-After` before the SDK tries again. */
export function patient(model: Model, signal: AbortSignal, retries = SDK_RETRIES): Model {
  if (model.specificationVersion !== 'v3') return model;
  async function waiting<T>(call: () => PromiseLike<T>): Promise<T> {
    try {
      return await call();
    } catch (error) {
      const ms = retries-- > 0 ? askedWait(error) : 0;
      if (ms >= SDK_LIMIT_MS) await sleep(Math.min(ms, LONGEST_WAIT_MS), undefined, { signal });
      throw error;
    }
  }
  return sdk().wrapLanguageModel({
    model,
    middleware: {
      specificationVersion: 'v3',
      wrapGenerate: ({ doGenerate }) => waiting(doGenerate),
      wrapStream: ({ doStream }) => waiting(doStream),
    },
  });
}

function askedWait(error: unknown): number {
  if (!sdk().APICallError.isInstance(error) || !error.isRetryable) return 0;
  const { 'retry-after-ms': ms, 'retry-after': after = '' } = error.responseHeaders ?? {};
  return Number(ms) || Number(after) * 1000 || Date.parse(after) - Date.now() || 0;
}

import { setMaxListeners } from 'node:events';
import { reasonOf } from '../../errors/phrases';

/** How work ended. It is `abandoned` if it was told to stop, whatever it goes on to do. */
export type Outcome =
  | { readonly kind: 'done'; readonly value: unknown }
  | { readonly kind: 'failed' | 'abandoned'; readonly error: unknown };

/** Does `work`, and reports its end once. Work that ignores `signal` may never settle. */
export async function observe<T>(
  work: () => Promise<T>,
  signal: AbortSignal | undefined,
  report: (outcome: Outcome) => void,
): Promise<T> {
  let isReported = false;
  const end = (outcome: Outcome) => {
    if (isReported) return;
    isReported = true;
    signal?.removeEventListener('abort', abandon);
    report(outcome);
  };
  const abandon = () => end({ kind: 'abandoned', error: signal?.reason });
  // A delivery may have any number of steps under way.
  if (signal) setMaxListeners(0, signal);
  signal?.addEventListener('abort', abandon);
  try {
    const value = await work();
    end({ kind: 'done', value });
    return value;
  } catch (error) {
    end({ kind: 'failed', error });
    throw error;
  }
}

export interface Fault {
  /** The error's code, or else its name. */
  readonly type: string;
  readonly message: string;
  readonly stack?: string;
}

export function faultOf(error: unknown): Fault {
  const { code, name, stack } = Object(error) as Record<string, unknown>;
  const isIdentifier = (one: unknown): one is string =>
    typeof one === 'string' && /^\w{1,64}$/.test(one);
  return {
    type: [code, name].find(isIdentifier) ?? 'Error',
    message: reasonOf(error),
    stack: typeof stack === 'string' ? stack : undefined,
  };
}

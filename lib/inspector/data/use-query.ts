import { useLayoutEffect, useState } from 'preact/hooks';
import { revision, toApiError, type ApiError } from './http';
import { pause } from './pause';

export interface Query<Data> {
  /** The last answer, which outlasts an error. */
  readonly data?: Data;
  readonly error?: ApiError;
}

interface Options {
  readonly everyMs?: number;
  /** Shows the answer for the last key until that for the new one is there. */
  readonly keepsLast?: boolean;
}

/** Loads again for a new key or a new revision. An equal answer draws nothing. */
export function useQuery<Data>(
  keys: readonly unknown[],
  load: () => Promise<Data>,
  { everyMs, keepsLast }: Options = {},
): Query<Data> {
  const key = JSON.stringify(keys);
  const [state, setState] = useState<Query<Data> & { key?: string }>({});

  async function poll(signal: AbortSignal) {
    let last: Query<Data> = {};
    while (!signal.aborted) {
      const seen = revision.value;
      const next: Query<Data> = await load().then(
        (data) => ({ data: isEqual(data, last.data) ? last.data : data }),
        (error) => ({ data: last.data, error: toApiError(error) }),
      );
      const isNews = next.data !== last.data || next.error !== last.error;
      if (isNews && !signal.aborted) setState({ ...next, key });
      last = next;
      await pause(everyMs, seen, signal);
    }
  }

  useLayoutEffect(() => {
    const stop = new AbortController();
    void poll(stop.signal);
    return () => stop.abort();
  }, [key]);
  return state.key === key || keepsLast ? state : {};
}

const isEqual = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

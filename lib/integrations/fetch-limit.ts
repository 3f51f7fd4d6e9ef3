import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';

/** The part of undici's request that overrules the time limits of its dispatcher. */
interface UndiciRequest {
  readonly method: string;
  headersTimeout?: number;
  bodyTimeout?: number;
}

interface Scope {
  readonly silenceMs: number;
}

/** undici, which is Node's `fetch`, announces each request here before it sends it. */
const CHANNEL = 'undici:request:create';

export const NO_LIMIT = 0;

const current = new AsyncLocalStorage<Scope>();
/** Timers and sockets inherit a scope and outlive its call, so only these scopes count. */
const open = new Set<Scope>();

/**
 * Node's `fetch` gives up on a server that is silent for five minutes. The requests that `call`
 * starts get `silenceMs` instead. Changing the request, and not its dispatcher, also reaches a
 * `fetch` that the user gave to a provider, and leaves the application's proxy in place.
 */
export async function withFetchLimit<T>(silenceMs: number, call: () => PromiseLike<T>): Promise<T> {
  const scope = { silenceMs };
  if (open.size === 0) subscribe(CHANNEL, setLimit);
  open.add(scope);
  try {
    return await current.run(scope, call);
  } finally {
    open.delete(scope);
    if (open.size === 0) {
      unsubscribe(CHANNEL, setLimit);
      // Before Node 24, a storage that is in use slows every promise of the process.
      current.disable();
    }
  }
}

function setLimit(message: unknown): void {
  const { request } = message as { request: UndiciRequest };
  const scope = current.getStore();
  // CONNECT opens a proxy's tunnel, which other requests may be waiting for too.
  if (!scope || !open.has(scope) || request.method === 'CONNECT') return;
  request.headersTimeout = request.bodyTimeout = scope.silenceMs;
}

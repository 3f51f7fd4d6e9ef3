import { finished } from 'node:stream/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { withFetchLimit } from '../fetch-limit';

/** The SDK leaves the request of a call that timed out open. This much later, `fetch` drops it. */
const GRACE_MS = 300_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Sends the HTTP requests of one session, and knows which of them can still bring an answer. */
export class HttpRequests {
  private readonly answers = new Set<Promise<unknown>>();
  private readonly silenceMs: number;

  constructor(timeoutMs: number) {
    this.silenceMs = Math.min(timeoutMs + GRACE_MS, LONGEST_TIMER_MS);
  }

  readonly fetch = (url: string | URL, init?: RequestInit): Promise<Response> => {
    const response = withFetchLimit(this.silenceMs, () => fetch(url, init));
    // A plain GET carries only the server's notifications, and never ends.
    if (init?.method === 'POST' || new Headers(init?.headers).has('last-event-id')) {
      const forget = () => this.answers.delete(answer);
      const answer: Promise<unknown> = response.then(endOfBody).then(forget, forget);
      this.answers.add(answer);
    }
    return response;
  };

  /** Resolves once no answer is on its way. */
  async drained(): Promise<void> {
    do {
      await Promise.all(this.answers);
      // The SDK has yet to parse the last bytes of a body that has just ended.
      await nextTurn();
    } while (this.answers.size > 0);
  }
}

async function endOfBody({ body }: Response): Promise<void> {
  // Node's types lack the web streams that `finished` takes.
  if (body) await finished(body as unknown as NodeJS.ReadableStream);
}

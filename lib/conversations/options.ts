import type { IncomingMessage } from 'node:http';
import { checkCount, checkFunction, checkKeys, invalidOption } from '../errors/options';
import type { ChatMessage, PendingRequest, Runtime } from '../index';
import type { MaybeAsync } from '../messages/maybe-async';

/** What every front end takes. */
export interface FrontEndOptions {
  /**
   * The caller's lasting name, such as a user's id, or nothing to refuse the request. Under Node, Express
   * and Nest, `original` is the request that middleware has seen.
   */
  readonly identify: (
    request: Request,
    original?: IncomingMessage,
  ) => MaybeAsync<string | null | undefined>;
  /**
   * Whether the caller sees a request, and may answer it. `byDefault` is false for whatever looks like a
   * decision, such as an approval. A review is never offered.
   */
  readonly mayAnswer?: (
    request: PendingRequest,
    asking: { readonly caller: string; readonly byDefault: boolean },
  ) => MaybeAsync<boolean>;
  /** The ids of more nodes whose agents the caller watches at work. By default, only those whose reply is the output. */
  readonly show?: readonly string[];
  /** The keys of the run's state that the caller may see. */
  readonly state?: readonly string[];
  /** Makes the workflow's input of a message, for a start that takes neither chat messages nor text. */
  readonly toInput?: (message: ChatMessage, caller: string) => unknown;
  /** `ctx.runtime`, for the work that this caller sets going. */
  readonly runtime?: (caller: string) => MaybeAsync<Runtime>;
  /** For a whole body, with its uploads; 48 MiB by default. */
  readonly maxBodyBytes?: number;
  /** For the text of one message; 100,000 characters by default. */
  readonly maxMessageLength?: number;
}

const HOOKS = ['identify', 'mayAnswer', 'toInput', 'runtime'] as const;
const LISTS = ['show', 'state'] as const;
const LIMITS = ['maxBodyBytes', 'maxMessageLength'] as const;

/** `ownKeys` are those that the front end named `subject` adds. */
export function checkFrontEndOptions(
  subject: string,
  options: FrontEndOptions,
  ownKeys: readonly string[] = [],
): void {
  if (typeof options?.identify !== 'function')
    throw invalidOption(`identify of ${subject}`, "a function that gives the caller's name");
  checkKeys(subject, options, [...HOOKS, ...LISTS, ...LIMITS, ...ownKeys]);
  for (const key of HOOKS) checkFunction(key, options[key]);
  for (const key of LIMITS) checkCount(key, options[key]);
  for (const key of LISTS) {
    const list = options[key] ?? [];
    if (!Array.isArray(list) || list.some((one) => typeof one !== 'string'))
      throw invalidOption(key, 'a list of names', list);
  }
}

import { recogniseCopies } from './copies';
import type { ErrorCode } from './error-code';

/** One reason why a value from outside was refused. */
export interface ValidationIssue {
  /** Where in the value, such as `lines[2].amount`. Empty for the value itself. */
  readonly path: string;
  readonly message: string;
}

export interface ErrorDetails {
  readonly cause?: unknown;
  readonly runId?: string;
  readonly executorId?: string;
  readonly path?: readonly string[];
  readonly issues?: readonly ValidationIssue[];
  readonly alreadyAnswered?: true;
  readonly by?: string;
}

/** Messages are stored and logged. `cause` keeps everything. */
export const LONGEST_MESSAGE = 20_000;
/** Keeps a refusal small, however large the value was. */
export const MOST_ISSUES = 100;

export class SuperstepError extends Error {
  override name = 'SuperstepError';
  declare runId?: string;
  declare readonly executorId?: string;
  /** The sub-workflow nodes that lead to `executorId`, outermost first. */
  declare readonly path?: readonly string[];
  /** The first 100 failing fields, for `INVALID_INPUT` and `INVALID_RESPONSE`. The message counts the rest. */
  declare readonly issues?: readonly ValidationIssue[];
  /** For `UNKNOWN_REQUEST`: every id was right, and other answers came first. */
  declare readonly alreadyAnswered?: true;
  /** For `CANCELLED`: who cancelled, if they said. */
  declare readonly by?: string;
  /**
   * Whether the call's input or answers were stored. Absent if they were not. After `'unknown'`,
   * repeat the call with the same `idempotencyKey`.
   */
  declare accepted?: true | 'unknown';

  constructor(
    readonly code: ErrorCode,
    message: string,
    { cause, ...details }: ErrorDetails = {},
  ) {
    const text =
      message.length > LONGEST_MESSAGE ? `${message.slice(0, LONGEST_MESSAGE)}…` : message;
    super(text, cause === undefined ? undefined : { cause });
    const issues = details.issues?.slice(0, MOST_ISSUES);
    const known = Object.entries({ ...details, issues }).filter(([, value]) => value !== undefined);
    Object.assign(this, Object.fromEntries(known));
  }
}

recogniseCopies(SuperstepError, 'SuperstepError');

export function hasCode(error: unknown, code: ErrorCode): error is SuperstepError {
  return error instanceof SuperstepError && error.code === code;
}

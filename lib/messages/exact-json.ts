import { formatPath } from '../errors/phrases';
import { describeIssues } from '../errors/refusals';
import { MOST_ISSUES, SuperstepError, type ValidationIssue } from '../errors/superstep-error';
import { scanJson, type JsonFault } from './json-scan';

type Code = 'INVALID_INPUT' | 'INVALID_RESPONSE';

export const TOO_LARGE =
  `is too large to be exact as a number (the limit is ±${Number.MAX_SAFE_INTEGER}). ` +
  'Put it in double quotes, and have the field take text';

/** Every number beyond the limit has sixteen digits in a row, or an exponent. */
const MAY_BE_TOO_LARGE = /\d{16}|\d[eE]/;

const MOST_KEYS = 32;
const LONGEST_KEY = 200;

/**
 * `JSON.parse` for text from outside, in linear time. It refuses a whole number that would be rounded,
 * and says why text is not JSON. No refusal quotes a value, since that may be a secret.
 */
export function parseExactJson(
  text: string,
  subject = 'The text',
  code: Code = 'INVALID_INPUT',
): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw notJson(text, scanJson(text)!, subject, code);
  }
  if (!MAY_BE_TOO_LARGE.test(text)) return value;
  const findings = new Findings();
  scanJson(text, (literal, keyAt, depth) => {
    if (isTooLarge(literal)) findings.add(keyAt, depth, TOO_LARGE);
  });
  findings.refuse(subject, code);
  return value;
}

/**
 * Plain digits beyond the limit are always refused, or an id would pass only now and then. A quantity
 * such as `6.022e23` passes if the number keeps every digit that was written.
 */
export function isTooLarge(literal: string): boolean {
  const value = Math.abs(Number(literal));
  if (value <= Number.MAX_SAFE_INTEGER) return false;
  if (value === Infinity || !/[.e]/i.test(literal)) return true;
  const written = /[1-9](\d*[1-9])?/.exec(literal.replace('.', ''))![0];
  const kept = [value.toExponential(), value.toExponential(Math.min(written.length - 1, 100))];
  return !kept.some((text) => text.replace(/\.|e.*/g, '') === written);
}

/** Gathers the issues of one JSON value. A refusal stays small, however wide or deep the value is. */
export class Findings {
  private readonly issues: ValidationIssue[] = [];
  private unlisted = 0;

  /** `keyAt` gives the key at each of the path's `depth` levels. */
  add(keyAt: (level: number) => string | number, depth: number, message: string): void {
    if (this.issues.length === MOST_ISSUES) return void this.unlisted++;
    const keys = Array.from({ length: Math.min(depth, MOST_KEYS) }, (_, level) =>
      String(keyAt(level)).slice(0, LONGEST_KEY),
    );
    this.issues.push({ path: formatPath(keys) + (depth > MOST_KEYS ? '…' : ''), message });
  }

  /** Throws if there are any issues. */
  refuse(subject: string, code: Code): void {
    const { issues, unlisted } = this;
    if (issues.length === 0) return;
    const more = unlisted > 0 ? ` for these and ${unlisted} more` : '';
    const message = `${subject} was refused${more}: ${describeIssues(issues)}.`;
    throw new SuperstepError(code, message, { issues });
  }
}

function notJson(text: string, { at, cause }: JsonFault, subject: string, code: Code) {
  const lines = text.slice(0, at).split('\n');
  const place = `line ${lines.length}, column ${lines.at(-1)!.length + 1}`;
  const problem = text.trim() === '' ? 'is empty' : `is not JSON at ${place}`;
  const issues = [{ path: '', message: cause }];
  return new SuperstepError(code, `${subject} ${problem}. ${cause}.`, { issues });
}

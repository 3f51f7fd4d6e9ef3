/* Reads the values of fields that are neither objects nor collections. */

export type Reading = { readonly value: unknown } | { readonly problem: string };

const DAY = /^(\d{4})-(\d\d)-(\d\d)(?!\d)/;
/** A time needs its zone, since the machine's own would differ from one server to the next. */
const ISO_MOMENT = /^\d{4}-\d\d-\d\d(T([01]\d|2[0-3]):\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d))?$/i;
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** `new Date` would take 30 February for a day in March. */
export function missingDayIn(value: unknown): string | undefined {
  const [text, year, month, day] = (typeof value === 'string' && DAY.exec(value)) || [];
  if (text === undefined) return undefined;
  const date = new Date(0);
  date.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  return date.toISOString().startsWith(text) ? undefined : `${text} is a day that does not exist`;
}

/** For `@IsDateString`, which alone would also take a year, a week or a day's number. */
export function problemOfDateText(value: unknown): string | undefined {
  if (typeof value !== 'string') return undefined;
  return DAY.test(value)
    ? missingDayIn(value)
    : 'must be ISO text that starts with a day, as 2030-01-31 does';
}

export function readDate(value: unknown): Reading {
  const missing = missingDayIn(value);
  if (missing) return { problem: missing };
  const date = typeof value === 'string' && ISO_MOMENT.test(value) ? new Date(value) : value;
  const isDate = Object.prototype.toString.call(date) === '[object Date]';
  if (isDate && !Number.isNaN((date as Date).getTime())) return { value: date };
  return {
    problem: 'must be an ISO date such as 2030-01-31, or with a zone, 2030-01-31T09:00:00Z',
  };
}

/** What `@Type(() => Number)` and its kin make of a value. One that would change its meaning stays. */
export function converted(value: unknown, name: string): unknown {
  if (name === 'string') {
    return typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
  }
  if (typeof value !== 'string') return value;
  if (name === 'boolean') return value === 'true' || (value === 'false' ? false : value);
  const number = DECIMAL.test(value.trim()) ? Number(value) : NaN;
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : value;
}

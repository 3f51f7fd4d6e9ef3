import { isDate } from 'node:util/types';
import type { CustomTypesConfig } from 'pg';

/*
 * A `date` and a `timestamp` have no zone, and pg reads and writes them in that of the process. Here
 * they are in UTC, so that machines in different zones agree.
 */

type Parser = (text: string) => unknown;
type ParserOf = (type: number, format?: string) => Parser;

/** PostgreSQL's fixed ids for `date` and `timestamp`, for arrays of them, and for `text[]`. */
const ZONELESS = [1082, 1114];
const ZONELESS_ARRAYS = [1182, 1115];
const TEXT_ARRAY = 1009;

const DAY_MS = 86_400_000;
const ISO_STYLE = /^(\d+)(-\d\d-\d\d)(?: ([\d:.]+))?( BC)?$/;

/** Parsers for one pool. pg's global ones belong to the application, so they are only read. */
export function utcParsers(global: CustomTypesConfig): CustomTypesConfig {
  const getTypeParser: ParserOf = (type, format) => {
    const usualFor = global.getTypeParser as ParserOf;
    const usual = usualFor(type, format);
    if (ZONELESS.includes(type)) return (text) => inUtc(usual(text), text);
    if (!ZONELESS_ARRAYS.includes(type)) return usual;
    return (text) => inUtc(usual(text), usualFor(TEXT_ARRAY)(text));
  };
  return { getTypeParser };
}

/** Only a `Date` is read again. `infinity` stays, and so does text that an application's parser gives. */
function inUtc(parsed: unknown, source: unknown): unknown {
  if (Array.isArray(parsed)) return parsed.map((one, at) => inUtc(one, (source as unknown[])[at]));
  if (!isDate(parsed)) return parsed;
  const [, digits, day, time = '00:00:00', isBc] = ISO_STYLE.exec(String(source)) ?? [];
  const year = isBc ? 1 - Number(digits) : Number(digits);
  return new Date(`${year < 0 ? '-' : '+'}${padded(Math.abs(year), 6)}${day}T${time}Z`);
}

/** A parameter with each `Date` as text in UTC. A column without a zone ignores the offset. */
export function withUtcDates(value: unknown): unknown {
  return mapDates(value, (date) => {
    const year = date.getUTCFullYear();
    const rest = date.toISOString().slice(-'-MM-DDThh:mm:ss.sssZ'.length, -1);
    return `${padded(year < 1 ? 1 - year : year, 4)}${rest}+00:00${year < 1 ? ' BC' : ''}`;
  });
}

/** Whether `value` is or holds a `Date` at a local midnight that is not midnight in UTC too. */
export function hasLocalMidnight(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(hasLocalMidnight);
  if (!isDate(value) || value.getTime() % DAY_MS === 0) return false;
  return new Date(value).setHours(0, 0, 0, 0) === value.getTime();
}

/** A value for a `date`. `new Date(2024, 1, 29)` means that day, even where UTC has the 28th. */
export function asDays(value: unknown): unknown {
  return mapDates(value, (date) => {
    if (!hasLocalMidnight(date)) return date;
    return new Date(
      new Date(0).setUTCFullYear(date.getFullYear(), date.getMonth(), date.getDate()),
    );
  });
}

/** An invalid `Date` is passed on, for pg or the server to refuse. */
function mapDates(value: unknown, change: (date: Date) => unknown): unknown {
  if (Array.isArray(value)) return value.map((one) => mapDates(one, change));
  return isDate(value) && !Number.isNaN(value.getTime()) ? change(value) : value;
}

function padded(year: number, digits: number): string {
  return String(year).padStart(digits, '0');
}

import type { Account } from './account';

/**
 * What an account's SQL relies on, as names and values that are safe in SQL. `now()` in a column
 * without a zone must be in UTC, as `dates.ts` reads it, and pg reads only the ISO style of dates.
 */
export function sessionSettings({ schema }: Pick<Account, 'schema'>): [string, string][] {
  return Object.entries({ search_path: schema, TimeZone: 'UTC', DateStyle: 'ISO' });
}

import { quote, reasonOf } from '../../errors/phrases';
import { SuperstepError } from '../../index';
import { loadPeer } from '../checks';

export function loadPg(): typeof import('pg') {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- it may not be installed
  return loadPeer('superstep/tenant-db', 'pg', 8, () => require('pg') as typeof import('pg'));
}

/** An `error` event that nobody hears ends the process. The query that it hits fails anyway. */
export function ignore(): void {}

export function failure(action: string, accountCode: string, cause: unknown, hint = ''): Error {
  if (cause instanceof SuperstepError) return cause;
  return new SuperstepError(
    'TENANT_DB_FAILED',
    `${action} failed for account ${quote(accountCode)}: ${reasonOf(cause)}${hint}`,
    { cause },
  );
}

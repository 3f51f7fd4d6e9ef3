import { missingPeer } from './missing-peer';

export function loadPg(entryPoint: string): typeof import('pg') {
  try {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- it may not be installed
    return require('pg') as typeof import('pg');
  } catch (cause) {
    throw missingPeer(cause, entryPoint, 'pg', 8);
  }
}

/** An `error` event that nobody hears ends the process. The query that it hits fails anyway. */
export function ignore(): void {}

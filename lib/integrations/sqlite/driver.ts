import type Sqlite from 'better-sqlite3';
import { missingPeer } from '../missing-peer';

export function loadDriver(): typeof Sqlite {
  try {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- it may not be installed
    return require('better-sqlite3') as typeof Sqlite;
  } catch (cause) {
    throw missingPeer(cause, 'superstep/sqlite', 'better-sqlite3', 12);
  }
}

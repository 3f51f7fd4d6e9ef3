import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import type * as Activity from '@temporalio/activity';
import type * as Client from '@temporalio/client';
import type * as Worker from '@temporalio/worker';
import { missingPeer } from '../missing-peer';

export function clientSdk(): typeof Client {
  try {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- it may not be installed
    return require('@temporalio/client') as typeof Client;
  } catch (cause) {
    throw missingPeer(cause, 'superstep/temporal', '@temporalio/client', 1);
  }
}

export function activitySdk(): typeof Activity {
  try {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- it may not be installed
    return require('@temporalio/activity') as typeof Activity;
  } catch (cause) {
    throw missingPeer(cause, 'superstep/temporal', '@temporalio/activity', 1);
  }
}

/** The worker's SDK holds native code and webpack, so it is loaded where no bundler follows. */
export function workerSdk(): typeof Worker {
  const file = workerSdkFile();
  return createRequire(file)(file) as typeof Worker;
}

/** A bundler drops or rewrites `__filename`, so this also looks from the program and its folder. */
export function workerSdkFile(): string {
  const name = '@temporalio/worker';
  const origins = [typeof __filename === 'string' && __filename, process.argv[1], 'package.json'];
  let cause: unknown;
  for (const origin of origins) {
    try {
      if (origin) return createRequire(resolve(origin)).resolve(name);
    } catch (error) {
      cause = error;
    }
  }
  throw missingPeer(cause, 'superstep/temporal', name, 1);
}

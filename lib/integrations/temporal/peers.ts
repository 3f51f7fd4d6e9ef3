/* eslint-disable @typescript-eslint/no-require-imports -- each package is an optional peer */
import type * as Activity from '@temporalio/activity';
import type * as Client from '@temporalio/client';
import type * as Worker from '@temporalio/worker';
import { missingPeer } from '../missing-peer';

export function activitySdk(): typeof Activity {
  try {
    return require('@temporalio/activity') as typeof Activity;
  } catch (cause) {
    throw missingPeer(cause, 'superstep/temporal', '@temporalio/activity', 1);
  }
}

export function clientSdk(): typeof Client {
  try {
    return require('@temporalio/client') as typeof Client;
  } catch (cause) {
    throw missingPeer(cause, 'superstep/temporal', '@temporalio/client', 1);
  }
}

export function workerSdk(): typeof Worker {
  try {
    return require('@temporalio/worker') as typeof Worker;
  } catch (cause) {
    throw missingPeer(cause, 'superstep/temporal', '@temporalio/worker', 1);
  }
}

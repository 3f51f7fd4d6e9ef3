import type * as Ai from 'ai';
import { missingPeer } from '../missing-peer';

export function sdk(): typeof Ai {
  try {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- it may not be installed
    return require('ai') as typeof Ai;
  } catch (cause) {
    throw missingPeer(cause, 'superstep/ai', 'ai', 6);
  }
}

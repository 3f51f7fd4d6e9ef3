import { upgradeSnapshot } from '../engine/snapshot';
import type { LogRecord } from './record';

/**
 * The step from each format to the next, starting at format 1. A run may hold records of several
 * formats, so each record and inbox entry is migrated by itself as it is read. Nothing is rewritten.
 */
const MIGRATIONS: readonly ((body: unknown) => unknown)[] = [
  // Every change and inbox entry of format 1 is one of format 2 as well.
  (body) => {
    const { snapshot } = body as LogRecord;
    return snapshot ? { ...(body as LogRecord), snapshot: upgradeSnapshot(snapshot) } : body;
  },
];

/** The body of a record or an inbox entry of `format`, as today's format has it. */
export function migrate(body: unknown, format: number): unknown {
  return MIGRATIONS.slice(format - 1).reduce((value, step) => step(value), body);
}

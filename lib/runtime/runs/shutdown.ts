import { Halt } from '../../engine/halt';
import { interrupted } from '../../errors/run-errors';
import type { HeldRun } from '../calls/held-run';
import type { Host } from '../host';

/**
 * For the first half of the grace runs go on, so that short ones finish. In the second no delivery
 * starts, so that those under way are saved rather than repeated. Then the rest are aborted.
 */
export async function shutDown(host: Host, graceMs: number): Promise<void> {
  host.shutdowns++;
  const finished = new Halt();
  const each = (action: (held: HeldRun) => void) => [...host.held.values()].forEach(action);
  const escalate = async () => {
    if (graceMs > 0) await host.time.sleep(graceMs / 2, finished);
    each((held) => held.startDraining());
    if (graceMs > 0) await host.time.sleep(graceMs / 2, finished);
    each((held) => held.halt.stop(held.startDraining()));
    host.patience.stop(interrupted('a shutdown'));
  };
  escalate().catch(() => {});
  while (host.held.size + host.underWay.size > 0) {
    const ends = Array.from(host.held.values(), (held) => held.ended());
    await Promise.allSettled([...ends, ...host.underWay]);
  }
  finished.stop(interrupted('a shutdown'));
  if (--host.shutdowns === 0 && host.patience.reason) host.patience = new Halt();
}

import { entryOfTimer } from '../../engine/inbox';
import type { Runtime } from '../../executors/workflow-context';
import type { Host } from '../host';
import { postEntry } from './arrival';
import { lookAt } from './resume';

/** Stores the firing. The run takes it as work without a caller. */
export async function fireTimer(
  host: Host,
  runId: string,
  timerId: string,
  runtime: Runtime | undefined,
): Promise<void> {
  for (;;) {
    const { run, inbox } = await lookAt(host, runId);
    const entry = entryOfTimer(runId, run, inbox.unread, timerId);
    if (!(await postEntry(host, runId, inbox.posted + 1, entry))) continue;
    if (run.status !== 'QUEUED') host.alarms.wake(runId, run, runtime);
    return;
  }
}

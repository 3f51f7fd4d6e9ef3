import type { Run } from '../engine/run';
import type { Inbox } from './record';
import type { RunLog } from './run-log';
import type { RunHead } from './storage';
import { WeakCache } from './weak-cache';

/** A shorter inbox is quick to read again. */
const LEAST_ENTRIES = 8;

interface Known extends Inbox {
  /** These two show whether the store still has this very run. */
  readonly createdAt: Run['createdAt'];
  readonly lastText: string;
}

export interface Look {
  readonly head: RunHead;
  /** For the run as it stands at `head`, or later. Nothing if another look is needed. */
  readonly inboxOf: (run: Run) => Promise<Inbox | undefined>;
}

/**
 * Long inboxes that this process has read. Without these, n inputs for a busy run would read n²
 * entries.
 */
export class KnownInboxes {
  private readonly inboxes = new WeakCache<Known>();

  /** `runAt` gives the run as it stands at that head, or later. `whole` is a head that the caller has just read. */
  async read(
    log: RunLog,
    runAt: (head: RunHead) => Run | Promise<Run>,
    whole?: RunHead,
  ): Promise<{ run: Run; inbox: Inbox }> {
    const { head, inboxOf } = await this.look(log, whole);
    const run = await runAt(head);
    const inbox = await inboxOf(run);
    return inbox ? { run, inbox } : this.read(log, runAt);
  }

  async look(log: RunLog, whole?: RunHead): Promise<Look> {
    const { runId } = log.key;
    const known = this.inboxes.get(runId);
    const head = whole ?? (await log.head(known ? known.posted - 1 : 0));
    const inboxOf = async (run: Run) => {
      const inbox = known ? extended(known, log, head, run) : log.inbox(head, run.inboxRead);
      await log.loadFiles();
      if (!inbox || inbox.unread.length < LEAST_ENTRIES) this.inboxes.delete(runId);
      else
        this.inboxes.set(runId, {
          ...inbox,
          createdAt: run.createdAt,
          lastText: head.inbox.at(-1)!,
        });
      return inbox;
    };
    return { head, inboxOf };
  }
}

/** Nothing if what is known is of no use for this run. */
function extended(known: Known, log: RunLog, head: RunHead, run: Run): Inbox | undefined {
  const stillUnread = known.posted - run.inboxRead;
  if (stillUnread <= 0) return log.inbox(head, run.inboxRead);
  const lastText = head.inbox[head.inbox.length - 1 - (head.posted - known.posted)];
  const isSameRun = known.createdAt === run.createdAt && lastText === known.lastText;
  if (!isSameRun || stillUnread > known.unread.length) return undefined;
  const { posted, unread } = log.inbox(head, known.posted);
  return { posted, unread: known.unread.slice(-stillUnread).concat(unread) };
}

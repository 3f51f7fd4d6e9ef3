import type { RunKey, RunMark, StoredRecord } from '../../checkpoints/storage';
import { APPEND_FIELDS } from './version-2/writes';

/** One run's part of a batch. */
export interface Write {
  readonly kind: (typeof KINDS)[number];
  readonly run: RunKey;
  /** The columns that `superstep_write` reads for this kind. */
  readonly fields: Readonly<Record<string, unknown>>;
  /** Its record's. */
  readonly text: string;
  /** In characters, of all that can be large. */
  readonly size: number;
}

/** The places in the batch, from 1, of the writes that won, and of those whose rows were locked. */
export interface Written {
  readonly won: readonly number[];
  readonly busy: readonly number[];
}

const KINDS = ['create', 'append', 'release'] as const;
const APPEND_NAMES = Object.keys(APPEND_FIELDS);

export function recordWrite(
  kind: 'create' | 'append',
  run: RunKey,
  { index, checkpoint, snapshot, text }: StoredRecord,
  mark: RunMark,
  { holder, ttlMs, priority }: { holder?: string; ttlMs?: number; priority?: number },
): Write {
  // It would shift the texts of all the writes after it.
  if (text.includes('\n')) throw new Error("a record's text must not have a line feed");
  const fields = {
    workflow: run.workflow,
    run_id: run.runId,
    holder,
    ttl: ttlMs,
    priority,
    index,
    checkpoint,
    snapshot,
    status: mark.status,
    asking: mark.hasPendingRequests,
    due: mark.due,
    due_at: mark.due && mark.dueAt !== undefined ? Math.ceil(mark.dueAt) : undefined,
    line: mark.line,
    at: mark.at,
    inbox_read: mark.inboxRead,
    listing: mark.listing?.text,
    tags: mark.listing?.tags,
    asked: mark.asked?.map(storedRequestId),
    settled: mark.settled?.map(storedRequestId),
    has_progressed: mark.hasProgressed,
    releases: mark.releases,
  };
  const parts = [text, fields.listing ?? '', ...(fields.asked ?? []), ...(fields.settled ?? [])];
  return { kind, run, fields, text, size: parts.reduce((sum, { length }) => sum + length, 0) };
}

export function releaseWrite(run: RunKey, holder: string, shun: boolean | undefined): Write {
  const fields = { workflow: run.workflow, run_id: run.runId, holder, shun };
  return { kind: 'release', run, fields, text: '', size: 0 };
}

export function storedRequestId(id: string): string {
  return JSON.stringify(id);
}

/** The creates, the appends and the releases, each as JSON or null, and then the records' texts. */
export function valuesOf(writes: readonly Write[]): (string | null)[] {
  const lists = KINDS.map((kind) => {
    const own = writes.flatMap((write, at) =>
      write.kind === kind ? `{"n":${at + 1},${JSON.stringify(write.fields).slice(1)}` : [],
    );
    return own.length > 0 ? `[${own.join()}]` : null;
  });
  return [...lists, `${writes.map(({ text }) => text).join('\n')}\n`];
}

/** The arguments of `superstep_append`. */
export function valuesOfAppend({ fields, text }: Write): unknown[] {
  return [...APPEND_NAMES.map((name) => fields[name]), text];
}

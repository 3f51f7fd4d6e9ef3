import { setImmediate } from 'node:timers/promises';
import { hasCode } from '../../errors/superstep-error';
import type {
  CheckpointStorage,
  Lease,
  RecordRange,
  Renewal,
  RunHead,
  RunKey,
  RunMail,
  RunMark,
  RunQuery,
  RunSummary,
  StoredRecord,
} from '../storage';
import { headOf, isAbandoned, summaryOf, type RunHeader, type Operation } from './run-header';
import { pageOf } from './paging';

const RENEWALS_PER_TURN = 50;

/** A store whose races are decided by the rules of the header rather than by a database. */
export abstract class HeaderStorage implements CheckpointStorage {
  /** @internal The time by which leases lapse. */
  protected now(): number {
    return Date.now();
  }

  /** @internal Applies the operation if it wins. `text` is that of the record that it writes. */
  protected abstract propose(run: RunKey, operation: Operation, text?: string): Promise<boolean>;
  /** @internal */
  protected abstract headerOf(run: RunKey): RunHeader | undefined;
  /** @internal */
  protected abstract headersOf(workflow: string): Promise<RunHeader[]>;
  abstract read(run: RunKey, range: RecordRange): Promise<StoredRecord[]>;
  abstract truncate(run: RunKey, before: number): Promise<void>;
  abstract delete(run: RunKey): Promise<void>;

  create(run: RunKey, { text, ...record }: StoredRecord, mark: RunMark, lease: Lease) {
    const { runId } = run;
    return this.propose(run, { op: 'create', runId, record, mark, lease, now: this.now() }, text);
  }

  append(run: RunKey, stored: StoredRecord, mark: RunMark, holder: string): Promise<boolean> {
    const { index, checkpoint, snapshot, text } = stored;
    const record = { index, checkpoint, snapshot };
    return this.propose(run, { op: 'append', record, mark, holder }, text);
  }

  post(run: RunKey, position: number, text: string): Promise<boolean> {
    return this.propose(run, { op: 'post', position, entry: text });
  }

  acquire(run: RunKey, lease: Lease, force: boolean): Promise<boolean> {
    return this.propose(run, { op: 'acquire', lease, force, now: this.now() });
  }

  async renew(workflow: string, runIds: readonly string[], lease: Lease): Promise<Renewal> {
    const [lost, mail]: [string[], RunMail[]] = [[], []];
    for (const [at, runId] of runIds.entries()) {
      // Files are written synchronously.
      if (at > 0 && at % RENEWALS_PER_TURN === 0) await setImmediate();
      const run = { workflow, runId };
      try {
        const isKept = await this.propose(run, { op: 'renew', lease, now: this.now() });
        const header = isKept && this.headerOf(run);
        if (!header) lost.push(runId);
        else if (header.inbox.length > 0)
          mail.push({ runId, posted: header.posted, inbox: header.inbox });
      } catch (error) {
        // One damaged run must not cost the others their leases. Its next save reports the damage.
        if (!hasCode(error, 'CHECKPOINT_CORRUPT')) throw error;
      }
    }
    return { lost, mail };
  }

  async release(run: RunKey, holder: string): Promise<void> {
    await this.propose(run, { op: 'release', holder });
  }

  async head(run: RunKey): Promise<RunHead | undefined> {
    const header = this.headerOf(run);
    return header && headOf(header);
  }

  async list(workflow: string, query: RunQuery): Promise<RunSummary[]> {
    const headers = await this.headersOf(workflow);
    const now = this.now();
    const matches = headers.filter((header) => !query.abandoned || isAbandoned(header, now));
    return pageOf(matches.map(summaryOf), query);
  }
}

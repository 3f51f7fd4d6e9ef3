import { entryOf } from '../../engine/flow';
import { checkKeys } from '../../errors/options';
import { timeOf } from '../../time/clocks';
import type { Clock, Time } from '../../time/time';
import type { RecordRange, RunKey, StoredRecord } from '../storage';
import { after, type RunHeader, type Operation } from './run-header';
import { HeaderStorage } from './header-storage';
import { rangeOf } from './paging';

interface StoredRun {
  header: RunHeader;
  records: StoredRecord[];
}

/** Keeps runs in this process, as the same text that the durable stores keep. */
export class InMemoryCheckpointStorage extends HeaderStorage {
  private readonly workflows = new Map<string, Map<string, StoredRun>>();
  private readonly time: Time;

  /** Leases lapse by `clock`, which should be that of the workflows. */
  constructor(options: { readonly clock?: Clock } = {}) {
    super();
    checkKeys('InMemoryCheckpointStorage', options, ['clock']);
    this.time = timeOf(options.clock);
  }

  async read(run: RunKey, range: RecordRange): Promise<StoredRecord[]> {
    return rangeOf(this.find(run)?.records ?? [], range);
  }

  async truncate(run: RunKey, before: number): Promise<void> {
    const stored = this.find(run);
    if (stored) stored.records = stored.records.filter(({ index }) => index >= before);
  }

  async delete({ workflow, runId }: RunKey): Promise<void> {
    this.workflows.get(workflow)?.delete(runId);
  }

  /** @internal */
  protected override now(): number {
    return this.time.now();
  }

  /** @internal */
  protected async propose(run: RunKey, operation: Operation, text = ''): Promise<boolean> {
    const runs = entryOf(this.workflows, run.workflow, () => new Map<string, StoredRun>());
    const header = after(runs.get(run.runId)?.header, operation);
    if (!header) return false;
    const stored = entryOf(runs, run.runId, () => ({ header, records: [] }));
    stored.header = header;
    if ('record' in operation) {
      const { index, checkpoint, snapshot } = operation.record;
      stored.records.push({ index, checkpoint, snapshot, text });
    }
    return true;
  }

  /** @internal */
  protected headerOf(run: RunKey): RunHeader | undefined {
    return this.find(run)?.header;
  }

  /** @internal */
  protected async headersOf(workflow: string): Promise<RunHeader[]> {
    return Array.from(this.workflows.get(workflow)?.values() ?? [], ({ header }) => header);
  }

  private find({ workflow, runId }: RunKey): StoredRun | undefined {
    return this.workflows.get(workflow)?.get(runId);
  }
}

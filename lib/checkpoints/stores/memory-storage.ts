import { entryOf } from '../../engine/flow';
import { checkKeys } from '../../errors/options';
import { timeOf } from '../../time/clocks';
import type { Clock, Time } from '../../time/time';
import type { RecordRange, RunKey, StoredFile, StoredRecord } from '../storage';
import type { CellChange, CellTexts } from '../storage-work';
import { Catalog } from './catalog';
import { HeaderStorage } from './header-storage';
import { MemoryCells } from './memory-cells';
import { MemoryFiles } from './memory-files';
import { rangeOf } from './paging';
import { after, type Operation, type RunHeader } from './run-header';
import { distinctFiles } from './stored-files';

interface Runs {
  readonly catalog: Catalog;
  readonly logs: Map<string, StoredRecord[]>;
  readonly files: Map<string, MemoryFiles>;
}

const noRuns = (): Runs => ({ catalog: new Catalog(), logs: new Map(), files: new Map() });

/** Keeps runs in this process, as the same text that the durable stores keep. */
export class InMemoryCheckpointStorage extends HeaderStorage {
  private readonly workflows = new Map<string, Runs>();
  private readonly time: Time;
  private readonly cells: MemoryCells;

  /** Leases lapse by `clock`, which should be that of the workflows. */
  constructor(options: { readonly clock?: Clock } = {}) {
    super();
    checkKeys('InMemoryCheckpointStorage', options, ['clock']);
    this.time = timeOf(options.clock);
    this.cells = new MemoryCells(this.time);
  }

  async read({ workflow, runId }: RunKey, range: RecordRange): Promise<StoredRecord[]> {
    return rangeOf(this.runsOf(workflow).logs.get(runId) ?? [], range);
  }

  async truncate({ workflow, runId }: RunKey, before: number): Promise<void> {
    const { logs } = this.runsOf(workflow);
    const kept = logs.get(runId)?.filter(({ index }) => index >= before);
    if (kept) logs.set(runId, kept);
  }

  async addFiles(
    run: RunKey,
    files: readonly StoredFile[],
    maxBytes: number,
  ): Promise<'stored' | 'missing' | 'full'> {
    const distinct = distinctFiles(files);
    return this.headerOf(run) ? this.filesOf(run).add(distinct, maxBytes) : 'missing';
  }

  async readFile({ workflow, runId }: RunKey, digest: string): Promise<Uint8Array[] | undefined> {
    const bytes = this.runsOf(workflow).files.get(runId)?.read(digest);
    return bytes && [bytes];
  }

  swap(changes: readonly CellChange[]): Promise<CellTexts> {
    return this.cells.swap(changes);
  }

  /** @internal */
  protected override now(): number {
    return this.time.now();
  }

  /** @internal */
  protected async propose(
    run: RunKey,
    operation: Operation,
    text = '',
    files?: readonly StoredFile[],
  ): Promise<boolean> {
    const { catalog, logs } = this.runsOf(run.workflow);
    const header = after(catalog.get(run.runId), operation);
    if (!header) return false;
    if (files) this.filesOf(run).add(files, Infinity);
    catalog.set(header);
    if ('record' in operation) {
      const { index, checkpoint, snapshot } = operation.record;
      entryOf(logs, run.runId, () => []).push({ index, checkpoint, snapshot, text });
    }
    return true;
  }

  /** @internal */
  protected headerOf({ workflow, runId }: RunKey): RunHeader | undefined {
    return this.runsOf(workflow).catalog.get(runId);
  }

  /** @internal */
  protected async catalogOf(workflow: string): Promise<Catalog> {
    return this.runsOf(workflow).catalog;
  }

  /** @internal */
  protected async deleteIf(run: RunKey, allows: (header: RunHeader) => boolean): Promise<boolean> {
    const { catalog, logs, files } = this.runsOf(run.workflow);
    const header = catalog.get(run.runId);
    if (!header || !allows(header)) return false;
    catalog.delete(run.runId);
    files.delete(run.runId);
    return logs.delete(run.runId);
  }

  /** @internal */
  protected textOfCell(name: string): string {
    return this.cells.textOf(name);
  }

  private filesOf({ workflow, runId }: RunKey): MemoryFiles {
    return entryOf(this.runsOf(workflow).files, runId, () => new MemoryFiles());
  }

  private runsOf(workflow: string): Runs {
    return entryOf(this.workflows, workflow, noRuns);
  }
}

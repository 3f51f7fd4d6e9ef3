import { join, resolve } from 'node:path';
import { entryOf } from '../../engine/flow';
import { invalidOption } from '../../errors/options';
import { hasCode } from '../../errors/superstep-error';
import type { RecordRange, RunKey, StoredFile, StoredRecord } from '../storage';
import type { CellChange, CellTexts } from '../storage-work';
import type { Catalog } from './catalog';
import { FileCatalog } from './file-catalog';
import { FileCells } from './file-cells';
import { FileIndex } from './file-index';
import { HeaderStorage } from './header-storage';
import type { RunDirectory } from './run-directory';
import { folderName, RunFolders } from './run-folders';
import type { RunHeader, Operation } from './run-header';
import { distinctFiles } from './stored-files';

/** Keeps runs under a directory on a local disk. Any number of processes may share it. */
export class FileCheckpointStorage extends HeaderStorage {
  private readonly root: string;
  private readonly cells: FileCells;
  private readonly folders = new RunFolders();
  private readonly indexes = new Map<string, FileIndex>();
  /** Only for the workflows whose runs this process has searched or claimed. */
  private readonly catalogs = new Map<string, FileCatalog>();

  constructor(directory: string) {
    super();
    if (typeof directory !== 'string' || directory === '') {
      throw invalidOption('The directory of FileCheckpointStorage', 'a path', directory);
    }
    this.root = resolve(directory);
    this.cells = new FileCells(join(this.root, '.cells'));
  }

  async read(run: RunKey, range: RecordRange): Promise<StoredRecord[]> {
    return this.directoryOf(run).read(range);
  }

  async truncate(run: RunKey, before: number): Promise<void> {
    this.directoryOf(run).truncate(before);
  }

  async addFiles(
    run: RunKey,
    files: readonly StoredFile[],
    maxBytes: number,
  ): Promise<'stored' | 'missing' | 'full'> {
    return this.directoryOf(run).addFiles(distinctFiles(files), maxBytes);
  }

  readFile(run: RunKey, digest: string): Promise<Uint8Array[] | undefined> {
    return this.directoryOf(run).readFile(digest);
  }

  override async delete(run: RunKey, holder: string): Promise<boolean> {
    const isDeleted = await super.delete(run, holder);
    if (isDeleted) this.indexOf(run.workflow).tidy();
    return isDeleted;
  }

  override async purge(workflow: string, until: number, limit: number): Promise<number> {
    const count = await super.purge(workflow, until, limit);
    if (count > 0) this.indexOf(workflow).tidy();
    return count;
  }

  swap(changes: readonly CellChange[]): Promise<CellTexts> {
    return this.cells.swap(changes);
  }

  /** @internal */
  protected async propose(
    run: RunKey,
    operation: Operation,
    text?: string,
    files?: readonly StoredFile[],
  ): Promise<boolean> {
    const name = folderName(run.runId);
    try {
      return await this.indexOf(run.workflow).propose(name, operation, text, files);
    } catch (error) {
      const isClaim = operation.op === 'acquire' && operation.claimAt !== undefined;
      if (isClaim && hasCode(error, 'CHECKPOINT_CORRUPT'))
        this.catalogs.get(run.workflow)?.shunDamaged(name, operation.lease.holder);
      throw error;
    }
  }

  /** @internal */
  protected headerOf(run: RunKey): RunHeader | undefined {
    return this.directoryOf(run).header();
  }

  /** @internal The damage counts as one more record, so that a watcher reads on and hears of it. */
  protected override headerOfDamaged({ workflow, runId }: RunKey): RunHeader | undefined {
    const known = this.indexOf(workflow).lastKnown(folderName(runId));
    return known && { ...known, length: known.length + 1 };
  }

  /** @internal */
  protected async catalogOf(workflow: string): Promise<Catalog> {
    const kept = entryOf(this.catalogs, workflow, () => new FileCatalog(this.indexOf(workflow)));
    await kept.update();
    return kept.catalog;
  }

  /** @internal */
  protected deleteIf(run: RunKey, allows: (header: RunHeader) => boolean): Promise<boolean> {
    return this.indexOf(run.workflow).deleteIf(folderName(run.runId), allows);
  }

  /** @internal */
  protected textOfCell(name: string): string {
    return this.cells.textOf(name);
  }

  private indexOf(workflow: string): FileIndex {
    const make = () => new FileIndex(join(this.root, folderName(workflow)), this.folders);
    return entryOf(this.indexes, workflow, make);
  }

  private directoryOf({ workflow, runId }: RunKey): RunDirectory {
    return this.indexOf(workflow).directoryOf(folderName(runId));
  }
}

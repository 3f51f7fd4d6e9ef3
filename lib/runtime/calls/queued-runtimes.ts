import { BoundedMap } from '../../engine/bounded-map';
import type { Run } from '../../engine/run';
import { invalidOption } from '../../errors/options';
import type { RunMetadata, Runtime } from '../../executors/workflow-context';
import { NO_RUNTIME, type Caller } from './caller';

/** `ctx.runtime` for work that has no caller: one for all runs, or a way to make one for each. */
export type RuntimeSource =
  Runtime | ((run: { runId: string; metadata: RunMetadata }) => Runtime | PromiseLike<Runtime>);

export function checkRuntimeSource(source: unknown): void {
  if (source === undefined || Object(source) === source) return;
  throw invalidOption('runtime', 'an object, or a function that gives one');
}

export async function runtimeFor(
  source: RuntimeSource,
  runId: string,
  run: Pick<Run, 'metadata'>,
): Promise<Runtime> {
  if (typeof source !== 'function') return source;
  return (await source({ runId, metadata: Object.fromEntries(run.metadata) })) ?? NO_RUNTIME;
}

/** Bounds what is left behind by inputs that another process went on to finish or cancel. */
const MOST_KEPT = 10_000;

/** The `runtime` of each call in this process that has queued an input, until that input is done. */
export class QueuedRuntimes {
  /** What a worker or `runs.recover` was last given. It serves inputs whose own `runtime` is out of reach. */
  unattended: RuntimeSource | undefined;
  private readonly byCaller = new BoundedMap<string, Runtime>(MOST_KEPT);

  keep(id: string, runtime: Runtime): void {
    this.byCaller.set(id, runtime);
  }

  forget(id: string | undefined): void {
    if (id) this.byCaller.delete(id);
  }

  /** Whether the `runtime` of the call `id` is at hand for `holder`. */
  has(id: string | undefined, holder: Caller): boolean {
    return !id || id === holder.id || this.byCaller.has(id);
  }

  /** The `runtime` for a queued input of the call `id`. It is never that of another call with an input. */
  of(id: string, holder: Caller): RuntimeSource {
    if (id === holder.id) return holder.runtime;
    if (id === '') return holder.claim ? holder.runtime : NO_RUNTIME;
    return this.byCaller.get(id) ?? holder.claim?.runtime ?? this.unattended ?? NO_RUNTIME;
  }
}

import { quote, reasonOf } from '../errors/phrases';
import type { Runtime } from '../executors/workflow-context';
import type { Workflow } from '../workflow/workflow';

const DEFAULT_INTERVAL_MS = 5000;

export interface RecoverOptions {
  /** 5 seconds by default. */
  readonly everyMs?: number;
  /** `ctx.runtime` of the recovered runs. */
  readonly runtime?: Runtime;
}

/**
 * Resumes abandoned runs now and then again and again, since a dead process's leases take a few
 * seconds to lapse. Gives the way to stop. A problem is a process warning, once while it lasts.
 */
export async function keepRecovering(
  workflows: readonly Workflow[],
  { everyMs = DEFAULT_INTERVAL_MS, runtime }: RecoverOptions,
): Promise<() => Promise<void>> {
  let reported = new Set<string>();
  let timer: NodeJS.Timeout | undefined;
  let isStopped = false;

  async function search(): Promise<void> {
    const problems = new Set<string>();
    for (const workflow of workflows) {
      if (isStopped) return;
      for (const problem of await recover(workflow, runtime)) problems.add(problem);
    }
    for (const problem of problems) {
      if (!reported.has(problem)) process.emitWarning(problem, 'SuperstepWarning');
    }
    reported = problems;
    if (!isStopped) timer = setTimeout(() => void (searching = search()), everyMs).unref();
  }

  let searching = search();
  await searching;
  return () => {
    isStopped = true;
    clearTimeout(timer);
    return searching;
  };
}

async function recover({ name, runs }: Workflow, runtime: Runtime | undefined): Promise<string[]> {
  const of = `of workflow ${quote(name!)}`;
  try {
    const { refused } = await runs.recover({ runtime });
    return refused.map(
      ({ runId, error }) => `Run ${quote(runId)} ${of} cannot be recovered: ${error.message}`,
    );
  } catch (error) {
    return [`The runs ${of} cannot be recovered for now: ${reasonOf(error)}`];
  }
}

import type { SuperstepError } from '../../errors/superstep-error';
import type { RuntimeSource } from '../calls/queued-runtimes';
import type { Host } from '../host';
import { Intake } from './intake';
import { DEFAULT_ACTIVE_RUNS, Slots } from './slots';
import { purgeFinished } from './upkeep';

export interface Recovery {
  /** Where more are due than may be active at once, the rest follow as these end, and are not listed. */
  readonly resumed: string[];
  /** Runs that could not be resumed, such as those of a changed graph. They are untouched. */
  readonly refused: { runId: string; error: SuperstepError }[];
}

/** What `runs.recover` keeps from call to call, so that all its runs together stay within one bound. */
export class Recoverer {
  readonly intake: Intake;
  private readonly slots = new Slots(DEFAULT_ACTIVE_RUNS);

  constructor(private readonly host: Host) {
    this.intake = new Intake(host, { slots: this.slots, runtime: undefined });
  }

  /** One pass of a worker. */
  async recover(
    runtime: RuntimeSource | undefined,
    maxActiveRuns = DEFAULT_ACTIVE_RUNS,
  ): Promise<Recovery> {
    const { host, intake } = this;
    const [worker] = host.workers;
    host.runtimes.unattended = runtime ?? worker?.shift.runtime;
    this.slots.most = maxActiveRuns;
    intake.useSlots(worker?.shift.slots ?? this.slots);
    const backlog = await host.store.backlog();
    host.crew.troubles.succeed(intake);
    const opened = await intake.fill(backlog);
    const resumed = opened.filter(({ kind }) => kind === 'resumed').map(({ runId }) => runId);
    await purgeFinished(host);
    return { resumed, refused: await host.refusals.standing() };
  }
}

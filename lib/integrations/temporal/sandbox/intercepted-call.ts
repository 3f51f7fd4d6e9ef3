import { proxyLocalActivities } from '@temporalio/workflow';
import { asFailure } from './failures';
import type { Activities, Ending } from './protocol';
import { take, type SandboxPort, type SandboxScope } from './scope';

/** A hook may wait before it calls `next`, as a limiter does. */
const { openCall } = proxyLocalActivities<Activities>({
  startToCloseTimeout: '365 days',
  retry: { maximumAttempts: 3 },
  cancellationType: 'TRY_CANCEL',
});

/** Tells a worker's `interceptRun` hooks when the work of a call begins and ends. */
export class InterceptedCall {
  private isOpen = false;
  private ending: Ending | undefined;

  constructor(private readonly port: SandboxPort) {}

  get mustOpen(): boolean {
    return this.port.journal.rules.interceptsRun === true && !this.isOpen;
  }

  get hasEnded(): boolean {
    return this.ending !== undefined;
  }

  /** Throws the run's failure if a hook does not call `next`. */
  async open(scope: SandboxScope): Promise<void> {
    const { journal, site } = this.port;
    this.isOpen = true;
    for (const [key, text] of take(scope, await openCall(site, journal.call))) {
      journal.record({ op: 'note', key, text });
    }
  }

  /** Notes how the run stands now, since an update may move it before `close`. False if no call is open. */
  end(): boolean {
    const { status, fault } = this.port.journal.run;
    if (this.isOpen) this.ending ??= { status, fault };
    return this.isOpen;
  }

  /** The hooks cannot change how the call has ended, so a worker's failure is ignored. */
  async close(): Promise<void> {
    const { traffic, site } = this.port;
    const ending = this.ending!;
    [this.isOpen, this.ending] = [false, undefined];
    await traffic.locally('closeCall', site, ending).catch(asFailure);
  }
}

import type { Saved } from '../../checkpoints/record';
import type { Fact } from '../../engine/change';
import { isWorking } from '../../engine/run';
import { toEvent } from '../events/committed-events';
import type { Listener, WorkflowEvent } from '../events/events';
import type { Host } from '../host';
import type { LiveFeed } from '../live/live-feed';

/** Everyone who hears the events of a held run. */
export class Audience {
  /** The caller's, once its work has begun. */
  listener: Listener | undefined;
  /** Others who follow the run. */
  watchers: Set<Listener> | undefined;
  /** For a run with a transcript, whose caller may listen from any process. */
  private feed: LiveFeed | undefined;
  private lastStatus: WorkflowEvent | undefined;

  constructor(
    private readonly host: Host,
    private readonly runId: string,
  ) {}

  get hasAnyone(): boolean {
    return this.feed !== undefined || this.hasApplication;
  }

  /** Whether the application's own code would hear of a failure. */
  get hasApplication(): boolean {
    const hasWatchers = this.watchers !== undefined && !this.feed;
    return this.listener !== undefined || hasWatchers || this.host.events.observed;
  }

  openFeed(): void {
    this.feed = this.host.switchboard.openFeed(this.runId);
  }

  send(event: WorkflowEvent, toCaller = true): void {
    this.feed?.hear(event);
    if (toCaller) this.listener?.(event);
    if (this.watchers) for (const watcher of this.watchers) watcher(event);
    if (this.host.events.observed) this.host.events.next(event);
  }

  publish(saved: Saved): void {
    if (!this.hasAnyone) return;
    for (const fact of saved.facts) {
      const event = toEvent(fact, saved, this.runId, this.host.codec);
      const isLast = event.type === 'status' && !isWorking(event.status);
      if (!isLast && this.lastStatus) this.send(this.lastStatus, false);
      this.lastStatus = isLast ? event : undefined;
      if (!isLast) this.send(event);
    }
  }

  /** For the end of a call that could not store it. */
  publishUnsaved(facts: readonly Fact[]): void {
    this.publish({ facts, index: 0, at: this.host.time.now() });
  }

  /** The last status goes out only now, so that whoever hears it can take the run at once. */
  dismiss(): void {
    if (this.lastStatus) this.send(this.lastStatus);
    if (this.feed) this.host.switchboard.closeFeed(this.runId);
  }
}

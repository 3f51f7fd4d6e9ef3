import { isMidway } from '../../engine/run';
import type { Runtime } from '../../executors/workflow-context';
import { detached } from '../calls/modes';
import { resumeRun } from '../calls/resume';
import type { Host } from '../host';
import { LiveFeed } from './live-feed';
import type { Ear, Heard, Line } from './news';
import { exchange, headOf, Receiver, Sender, type Party } from './relay';

const ROUND_MS = 125;
const ROUNDS_PER_LOOK = 8;
const MOST_EXCHANGES = 3;

interface Listeners {
  readonly lines: Map<Ear, { isShutDown: boolean; readonly runtime: Runtime | undefined }>;
  readonly receiver: Receiver;
}

/** Connects the live events of runs with transcripts to their listeners, in whichever process each is. */
export class Switchboard {
  private readonly holds = new Map<string, { feed: LiveFeed; sender: Sender }>();
  private readonly listeners = new Map<string, Listeners>();
  /** Those whose holds have ended, and that have cells to clear. */
  private readonly leaving = new Map<string, Sender>();
  private isTicking = false;
  private rounds = 0;

  constructor(private readonly host: Host) {}

  openFeed(runId: string): LiveFeed {
    const { plan, time } = this.host;
    const feed = new LiveFeed((heard) => {
      if ('event' in heard) sender.add(heard);
      this.tell(runId, heard);
    });
    const sender: Sender = new Sender(headOf(plan.name, runId), feed, () => time.uuid());
    this.holds.set(runId, { feed, sender });
    return (this.tick(), feed);
  }

  closeFeed(runId: string): void {
    const { sender } = this.holds.get(runId)!;
    this.holds.delete(runId);
    sender.isOver = true;
    if (sender.hasCells) this.leaving.set(runId, sender);
    this.tell(runId, { hasEnded: true });
  }

  /** While the line is open, this process takes the run up if its holder has gone. */
  listen(runId: string, ear: Ear, runtime: Runtime | undefined): Line {
    const { listeners, host } = this;
    const head = headOf(host.plan.name, runId);
    const ofRun = listeners.get(runId) ?? {
      lines: new Map(),
      receiver: new Receiver(head, (news) => this.tell(runId, news)),
    };
    const close = () => {
      if (ofRun.lines.delete(ear) && ofRun.lines.size === 0) listeners.delete(runId);
    };
    const line = { isShutDown: host.shutdowns > 0, runtime, close };
    listeners.set(runId, ofRun);
    ofRun.lines.set(ear, line);
    ofRun.receiver.mustAsk = true;
    this.holds.get(runId)?.feed.soFar.forEach((news) => ear(news));
    return (this.tick(), line);
  }

  shutDown(): void {
    for (const { lines } of this.listeners.values())
      for (const line of lines.values()) line.isShutDown = true;
  }

  private tell(runId: string, heard: Heard): void {
    for (const ear of this.listeners.get(runId)?.lines.keys() ?? []) ear(heard);
  }

  private tick(): void {
    if (this.isTicking || this.holds.size + this.listeners.size + this.leaving.size === 0) return;
    this.isTicking = true;
    const next = () => ((this.isTicking = false), this.tick());
    // A store that is down shows in the run itself, and the next round tries again.
    this.host.time.poll(ROUND_MS, () => void this.round().then(next, next), true);
  }

  private async round(): Promise<void> {
    const { store, held } = this.host;
    const elsewhere = [...this.listeners].filter(([runId]) => !held.has(runId));
    // One swap must not name a run's head twice.
    const leaving = [...this.leaving.values()];
    this.leaving.clear();
    await exchange(store.cells, leaving);
    let parties: Party[] = [
      ...Array.from(this.holds.values(), ({ sender }) => sender),
      ...elsewhere.flatMap(([runId, { receiver }]) => (this.holds.has(runId) ? [] : receiver)),
    ];
    for (let count = 0; parties.length > 0 && count < MOST_EXCHANGES; count++)
      parties = await exchange(store.cells, parties);
    if (elsewhere.length > 0 && this.rounds++ % ROUNDS_PER_LOOK === 0) await this.takeUp(elsewhere);
  }

  private async takeUp(awaited: readonly [string, Listeners][]): Promise<void> {
    const { host } = this;
    const pulses = await host.store.pulses(awaited.map(([runId]) => runId));
    for (const [at, [runId, { lines }]] of awaited.entries()) {
      const [pulse, line] = [pulses[at], [...lines.values()].find((one) => !one.isShutDown)];
      const hasWork = pulse && (isMidway(pulse.status) ? pulse.due : pulse.hasInbox);
      if (!line || !hasWork || pulse.isHeld || host.held.has(runId)) continue;
      const { runtime } = line;
      detached({ runtime }, (caller) => host.track(resumeRun(host, { runId }, caller))).catch(
        () => {},
      );
    }
  }
}

import { isWorking, type Span } from '../../engine/run';
import { newTrail } from '../../engine/trail';
import { lookAt } from '../calls/resume';
import type { Host } from '../host';
import { Retracing, type Evidence, type Present, type Witness } from './evidence';
import { loadCheckpoint } from './logged-checkpoints';

export class LocalEvidence implements Evidence {
  constructor(readonly program: Host) {}

  keepTrails(): void {
    this.program.keepsTrails = true;
  }

  async now(runId: string): Promise<Present> {
    const { store, held } = this.program;
    const ended = store.lastSeen(runId);
    if (ended) return { run: ended, unread: [], isAbandoned: false };
    const { run, inbox } = await lookAt(this.program, runId);
    // Such a run began before `keepTrails`, and its end at least should show.
    if (!store.durable) run.trail ??= newTrail();
    const isElsewhere = isWorking(run.status) && !held.has(runId);
    const [pulse] = isElsewhere ? await store.pulses([runId]) : [];
    const isAbandoned = pulse !== undefined && isWorking(pulse.status) && !pulse.isHeld;
    return { run, unread: inbox.unread, isAbandoned };
  }

  async at(checkpointId: string) {
    return (await loadCheckpoint(this.program, checkpointId)).run;
  }

  async retrace(runId: string, span: Span, witness: Witness): Promise<void> {
    const retracing = new Retracing(span, witness);
    // A snapshot at the span's first `seq` may lie behind changes that raised no event.
    const reader = await this.program.store.readerBefore(runId, Math.max(0, span[0] - 1));
    if (!reader) return retracing.see((await this.now(runId)).run);
    reader.witness = retracing.see;
    const records = reader.advance();
    while (!(await records.next()).done) if (retracing.isOver) return;
    retracing.see(reader.run);
  }
}

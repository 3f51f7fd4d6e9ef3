import type { Inbox } from '../../checkpoints/record';
import type { Answers } from '../../engine/change';
import type { Input } from '../../engine/flow';
import { requestsFor } from '../../engine/mail';
import type { Run } from '../../engine/run';
import type { Host } from '../host';
import { admitAnswers, checkResumable } from './admission';

export interface View {
  readonly run: Run;
  readonly inbox: Inbox;
  /** Set where `run` is ahead of its store. */
  readonly savedSeq?: number;
}

/**
 * One call's answers, and any input that must queue, on their way to the run's inbox. Its order
 * decides between two answers to one request.
 */
export class Letter {
  private answers: Answers | undefined;

  constructor(
    private readonly host: Host,
    private readonly runId: string,
    private readonly responses: readonly [string, unknown][],
  ) {}

  get hasAnswers(): boolean {
    return this.responses.length > 0;
  }

  /** Refuses answers that the run would not take. They are parsed only the first time. */
  async check({ run, inbox }: View): Promise<Answers> {
    const { host, runId } = this;
    checkResumable(host, runId, run);
    const requests = requestsFor(runId, run, inbox.unread, this.responses);
    return (this.answers ??= await admitAnswers(host, runId, requests, this.responses));
  }

  /** Gives its place in the inbox, and the run's `seq` from before it was there. */
  async post(look: () => Promise<View>, entry?: Input): Promise<{ position: number; seq: number }> {
    const input = entry && { value: entry.value, handler: entry.handler };
    const tryOnce = async () => {
      const view = await look();
      const place = { position: view.inbox.posted + 1, seq: view.savedSeq ?? view.run.seq };
      const mail = { kind: 'resume', answers: await this.check(view), input } as const;
      return (await this.host.store.post(this.runId, place.position, mail)) ? place : undefined;
    };
    let place = await tryOnce();
    // Those who lost take turns. Racing again, n answers would look at the run n² times.
    while (!place) place = await this.inTurn(tryOnce);
    return place;
  }

  private inTurn<T>(action: () => Promise<T>): Promise<T> {
    const { posting } = this.host;
    const turn = Promise.resolve(posting.get(this.runId)).then(action, action);
    posting.set(this.runId, turn);
    return turn.finally(() => posting.get(this.runId) === turn && posting.delete(this.runId));
  }
}

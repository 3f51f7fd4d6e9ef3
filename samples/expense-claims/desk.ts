import { SuperstepError, type RunResult, type WorkflowEvent } from 'superstep';
import type { Entry } from './claims-file';
import type { ApprovalRequest, Decision } from './messages';
import { drawProgress } from './progress';
import * as report from './report';
import { plain, type Keyboard } from './terminal';
import type { ClaimWorkflow } from './workflow';

/** Takes each claim as far as it can go: one run for each, picked up wherever it last stopped. */
export class Desk {
  constructor(
    private readonly workflow: ClaimWorkflow,
    private readonly signal: AbortSignal,
    private readonly keyboard?: Keyboard,
  ) {}

  async settle(entry: Entry): Promise<report.Outcome> {
    try {
      await this.startOrCarryOn(entry);
      await this.answer(entry);
    } catch (error) {
      if (!(error instanceof SuperstepError) || !error.issues) throw error;
      const what = error.code === 'INVALID_INPUT' ? 'it' : 'its "answer"';
      return report.printRefusal(`because ${what} is not valid`, error.issues);
    }
    const [decision] = (await this.workflow.runs.get(entry.runId)).getOutputs();
    if (decision) return report.printDecision(decision);
    return report.printWaiting(
      this.keyboard
        ? 'for an answer: the same command will ask again'
        : 'for an answer: run this at a terminal, or give the claim an\n' +
            '          "answer": { "approved": true } or { "approved": false }',
    );
  }

  /** Deletes the runs if every one of them has its decision. */
  async clearIfFinished(entries: readonly Entry[]): Promise<void> {
    const runs = await Promise.all(entries.map(({ runId }) => this.find(runId)));
    if (runs.some((run) => run?.status !== 'IDLE')) return;
    for (const { runId } of entries) await this.workflow.runs.delete(runId);
  }

  private async startOrCarryOn({ runId, claim }: Entry): Promise<void> {
    const { workflow, signal } = this;
    const earlier = await this.find(runId);
    if (!earlier) return this.follow(workflow.runStream(claim, { runId, signal }));
    if (earlier.status === 'IDLE') return report.printNote('decided earlier');

    report.printNote('carrying on from its last checkpoint');
    // A process that was killed still holds its lease for some seconds. Do not wait for that.
    await this.follow(workflow.resumeStream({ runId }, { signal, takeOver: true }));
  }

  private async answer({ runId, answer: recorded }: Entry): Promise<void> {
    const { workflow, signal, keyboard } = this;
    const [request] = (await workflow.runs.get(runId)).getPendingRequests<ApprovalRequest>();
    if (!request) return;
    report.printRequest(request.data);

    let answer = recorded;
    if (keyboard) {
      const approved = await keyboard.confirm(`  Approve ${plain(request.data.claimId)}?`);
      answer = approved === undefined ? undefined : { approved };
    } else if (answer !== undefined) {
      report.printNote(
        `paused on disk; resuming with the file's answer, ${plain(JSON.stringify(answer))}`,
      );
    }
    if (answer === undefined) return;
    const responses = { [request.requestId]: answer };
    await this.follow(workflow.resumeStream({ runId, responses }, { signal }));
  }

  private async follow(events: AsyncIterable<WorkflowEvent>): Promise<void> {
    await drawProgress(events);
    // An interrupted stream ends without an error.
    this.signal.throwIfAborted();
  }

  private async find(runId: string): Promise<RunResult<Decision> | undefined> {
    try {
      return await this.workflow.runs.get(runId);
    } catch (error) {
      if (error instanceof SuperstepError && error.code === 'UNKNOWN_RUN') return undefined;
      throw error;
    }
  }
}

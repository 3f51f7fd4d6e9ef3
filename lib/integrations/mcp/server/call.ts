import { randomUUID } from 'node:crypto';
import type {
  CallToolResult,
  ElicitResult,
  InputRequiredResult,
  ServerContext,
} from '@modelcontextprotocol/server';
import { refuse, toRefusal, type Reply } from '../../../conversations';
import { isStorableId } from '../../../errors/options';
import { readArguments, refuseRounded } from './arguments';
import { formOf } from './forms';
import type { Line } from './line';
import { progressOf } from './progress';
import type { OpenQuestion } from './questions';
import { isOver, resultOf, type Standing } from './results';
import { sdk } from './sdk';
import type { ToolRun } from './tool-run';
import { RUN_TOOLS, type Tools } from './tools';
import { AFTER_FORM_MS, FORM_MS } from './waits';

const KEY = 'superstep/idempotencyKey';
/** The SDK's client fails a call at its tenth round of forms, and would lose the handle. */
const MOST_ROUNDS = 8;

type Result = CallToolResult | InputRequiredResult;

/** One `tools/call`, from its arguments to a result, a handle or a round of forms. */
export class Call {
  private readonly report: ReturnType<typeof progressOf>;
  private deadline: number;
  private round = 0;
  /** The requests whose forms have come back. */
  private readonly asked = new Set<string>();
  private setback: Pick<Standing, 'isDismissed' | 'problem'> | undefined;

  constructor(
    private readonly tools: Tools,
    private readonly line: Line,
    private readonly ctx: ServerContext,
  ) {
    this.report = progressOf(ctx);
    this.deadline = performance.now() + tools.handleAfterMs;
  }

  async perform(name: string, args: Record<string, unknown>): Promise<Result> {
    const { tools, line, ctx } = this;
    const state = ctx.mcpReq.requestState<string>();
    if (state !== undefined) return this.takeRound(state);
    refuseRounded(args);
    const tool = tools.workflows.find(({ definition }) => definition.name === name);
    if (!tool) return this.useHandle(name as keyof typeof RUN_TOOLS, args);
    const { run, reply } = await tool.send(line.caller, this.key(), args);
    return this.drive(run, reply, true);
  }

  private key(): string {
    const key = this.ctx.mcpReq._meta?.[KEY] ?? this.line.key ?? randomUUID();
    if (isStorableId(key)) return key;
    throw refuse('INVALID_INPUT', `${KEY} must be text of 1 to 256 characters.`);
  }

  private async useHandle(name: keyof typeof RUN_TOOLS, args: Record<string, unknown>) {
    const { handle, wait, requestId, answer } = readArguments(args, RUN_TOOLS[name].fields, [
      'wait',
    ]);
    const run = this.tools.open(this.line.caller, handle as string);
    const standing = await run.look();
    if (name === 'answer_run')
      return this.drive(run, await run.thread.answer({ [requestId as string]: answer }));
    if (name === 'cancel_run') {
      await run.thread.stop();
      return this.deliver(run, await this.follow(run, await run.thread.follow()));
    }
    // Cancelling a look cancels only the look.
    if (!wait || isOver(standing.turn)) return this.carry(run, standing);
    return this.carry(run, await this.follow(run, await run.thread.follow()), true);
  }

  /** The state needs no seal: a handle reaches only its caller's runs, and a request is answered once. */
  private async takeRound(state: string): Promise<Result> {
    const [, round, handle = ''] = /^(\d+) (.*)$/.exec(state) ?? [];
    const run = this.tools.open(this.line.caller, handle);
    this.round = Number(round);
    const forms = (this.ctx.mcpReq.inputResponses ?? {}) as Record<string, ElicitResult>;
    return this.drive(run, await this.submit(run, forms));
  }

  /** Follows a run that this call has set going, and stops it if the client cancels. */
  private async drive(run: ToolRun, reply: Reply | undefined, isStart = false): Promise<Result> {
    try {
      return await this.carry(run, await this.follow(run, reply));
    } finally {
      if (this.line.cancelled.aborted) {
        await run.thread.stop().catch(toRefusal);
        await run.forget();
      }
      if (isStart) run.forgetLater();
    }
  }

  /** Asks the person for as long as the run has questions. A patient call also stays for a timer or for staff. */
  private async carry(run: ToolRun, standing: Standing, isPatient = false): Promise<Result> {
    const { line, ctx, asked } = this;
    while (standing.turn.outcome.state === 'waiting' && !ctx.mcpReq.signal.aborted) {
      const mayAsk = line.hasForms && !this.setback && this.round < MOST_ROUNDS;
      const open = mayAsk ? await run.questions() : [];
      const questions = open.filter(({ requestId }) => !asked.has(requestId));
      if (questions.length > 0 && !line.ask) return this.roundOf(run, questions);
      if (questions.length > 0)
        standing = await this.follow(run, await this.ask(run, questions[0]!));
      else if (isPatient && !this.setback && (await this.outwait(run)))
        standing = await this.follow(run, await run.thread.follow());
      else break;
    }
    return this.deliver(run, standing);
  }

  private async deliver(run: ToolRun, standing: Standing): Promise<CallToolResult> {
    const result = resultOf(run, { ...standing, ...this.setback });
    if (isOver(standing.turn) && !this.ctx.mcpReq.signal.aborted) await run.forget();
    return result;
  }

  private roundOf({ handle }: ToolRun, questions: OpenQuestion[]): InputRequiredResult {
    const { inputRequired } = sdk();
    const forms = questions.map(
      (one) => [one.requestId, { method: 'elicitation/create', params: formOf(one) }] as const,
    );
    const requestState = `${this.round + 1} ${handle}`;
    return inputRequired({ inputRequests: Object.fromEntries(forms), requestState });
  }

  /** The request may be answered elsewhere meanwhile, and the form is then withdrawn. */
  private async ask(run: ToolRun, question: OpenQuestion): Promise<Reply | undefined> {
    const { requestId } = question;
    const form = await this.within(FORM_MS, (signal) =>
      Promise.race([
        this.line.ask!(formOf(question), { handle: run.handle, requestId }, signal).catch(
          (): ElicitResult => ({ action: 'cancel' }),
        ),
        run.closed(requestId, signal),
      ]),
    );
    const least = Math.min(this.tools.handleAfterMs, AFTER_FORM_MS);
    this.deadline = Math.max(this.deadline, performance.now() + least);
    this.asked.add(requestId);
    return form ? this.submit(run, { [requestId]: form }) : run.thread.follow();
  }

  private async submit(run: ToolRun, forms: Record<string, ElicitResult>) {
    try {
      const { reply, leftOpen } = await run.submit(forms);
      if (leftOpen) this.setback = { isDismissed: true };
      for (const requestId of Object.keys(forms)) this.asked.add(requestId);
      return reply ?? (await run.thread.follow());
    } catch (error) {
      // The model has no handle yet, so it must get the run's standing with the refusal.
      this.setback = { isDismissed: true, problem: toRefusal(error).message };
    }
  }

  /** Reports progress until the run rests, the wait is over or the client has left. */
  private async follow(run: ToolRun, reply: Reply | undefined): Promise<Standing> {
    const ended = await this.within(this.deadline - performance.now(), async (signal) => {
      let state = reply?.state ?? {};
      for await (const update of reply?.updates(signal) ?? []) {
        if (update.type === 'end') return { turn: update.turn, state };
        if (update.type === 'state') state = update.state;
        await this.report(update);
      }
    });
    return ended ?? run.look();
  }

  /** Waits while the run waits for others or for the clock. False if there is no reason or no time to. */
  private async outwait(run: ToolRun): Promise<boolean> {
    const { turn, version } = await run.look();
    if (turn.outcome.state !== 'waiting') return true;
    if (turn.outcome.for === 'caller') return false;
    return this.within(this.deadline - performance.now(), async (signal) => {
      await run.thread.changed(version, signal);
      return !signal.aborted;
    });
  }

  /** The signal aborts after `ms`, when the client has left, or once `work` has ended. */
  private async within<T>(ms: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const ending = new AbortController();
    const timer = setTimeout(() => ending.abort(), Math.max(ms, 1));
    try {
      return await work(AbortSignal.any([ending.signal, this.ctx.mcpReq.signal]));
    } finally {
      clearTimeout(timer);
      ending.abort();
    }
  }
}

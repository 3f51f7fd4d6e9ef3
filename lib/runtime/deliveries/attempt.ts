import type { Effects, Value } from '../../engine/flow';
import type { Halt } from '../../engine/halt';
import type { Write } from '../../engine/state';
import { quote } from '../../errors/phrases';
import { hasCode } from '../../errors/superstep-error';
import { appended } from '../../messages/lists';
import type { Mask } from '../../messages/error-masking';
import type { Deadline } from './deadline';
import { misuse } from './misuse';
import type { Blame } from './step-errors';
import type { Steps } from './steps';
import type { Task } from './task';

/** Hears how a handler has ended. One that is set aside has not failed. */
export type End = (failure?: { readonly error: unknown }) => void;

/** One try at a delivery. It gathers effects, which count only if it ends well. */
export class Attempt {
  /** Nearly every handler sends, and a field that is added later costs a second object. */
  effects: Effects = { ms: 0, sends: undefined };
  state: Map<string, Write> | undefined;
  local: Map<string, Write> | undefined;
  steps: Steps | undefined;
  declare deadline: Deadline | undefined;
  /** What the handler last threw at an interceptor, which may throw another error in its place. */
  innerFailure: { readonly error: unknown } | undefined;
  /** Takes secrets out of what is stored of the attempt's errors. */
  mask: Mask | undefined;
  /** Set when a shutdown held the attempt's work back. No interceptor can make that a result or a failure. */
  isDrained = false;
  /** While an async handler is under way: ends the wait for it. */
  release: End | undefined;
  /** Set once the attempt is set aside: all that counts of it. */
  declare waiting: Effects | undefined;
  /** The error with which a provider has refused the chat's input for good. */
  declare refusal: unknown;
  declare private hasStrayed: true | undefined;
  private checks: Promise<void>[] | undefined;
  private closed = false;
  private controller: AbortController | undefined;
  private stopListening: (() => void) | undefined;

  constructor(
    readonly task: Task,
    readonly number: number,
    readonly halt: Halt,
  ) {}

  get isOpen(): boolean {
    return !this.closed && !this.halt.reason;
  }

  get signal(): AbortSignal {
    if (!this.controller) {
      const controller = (this.controller = new AbortController());
      this.stopListening = this.halt.onStop((reason) => controller.abort(reason));
      if (this.closed) this.stopListening();
    }
    return this.controller.signal;
  }

  checkOpen(method: string): void {
    if (this.waiting) return this.noteStray();
    this.halt.check();
    if (!this.closed) return;
    throw misuse(
      `${quote(this.task.node.id)} called ctx.${method} after its handler had ended, so the call ` +
        'has no effect. Await that work in the handler.',
    );
  }

  /** Calls `end` once: when the handler has settled, or the attempt is set aside. */
  onEnd(handling: PromiseLike<unknown>, end: End): void {
    this.release = end;
    void this.awaitsHandler(handling);
  }

  /** `isCalledFromRun` looks for this name in the stack. */
  private async awaitsHandler(handling: PromiseLike<unknown>): Promise<void> {
    try {
      await handling;
    } catch (error) {
      return this.end({ error });
    }
    if (this.waiting) this.noteStray();
    else this.end();
  }

  setAside(effects: Effects): void {
    this.waiting = effects;
    this.checks = undefined;
    this.end();
  }

  /** For a halted handler that waits for an answer. It will never end by itself, and would keep its permits. */
  abandon(): void {
    if (this.halt.reason) this.end({ error: this.halt.reason });
  }

  private end(failure?: Parameters<End>[0]): void {
    const { release } = this;
    this.release = undefined;
    release?.(failure);
  }

  /** The handler has gone on, though it seemed only to wait. What it does now is done again later. */
  private noteStray(): void {
    if (this.hasStrayed) return;
    this.hasStrayed = true;
    const message =
      `${quote(this.task.node.id)} was set aside while it awaited something of its own beside an open ` +
      'ctx.ask or ctx.sleep, and will do that work again. Put it in ctx.step.';
    process.emitWarning(message, { type: 'SuperstepWarning', code: 'CONTEXT_MISUSE' });
  }

  /** An async schema cannot refuse inside `sendMessage`, so it fails the attempt at its end. */
  checkLater(check: PromiseLike<void>): void {
    const pending = Promise.resolve(check);
    pending.catch(() => {});
    (this.checks ??= []).push(pending);
  }

  pendingChecks(): Promise<unknown> | undefined {
    return this.checks && Promise.all(this.checks);
  }

  addYield(value: Value): void {
    const { reports } = this.task.node;
    const { effects } = this;
    if (reports === 'output') effects.outputs = appended(effects.outputs, value);
    if (reports === 'intermediate') effects.intermediates = appended(effects.intermediates, value);
  }

  /** Whether a shutdown is behind `error`. It may have stopped a workflow that the handler called. */
  isDrainedBy(error: unknown): boolean {
    const { port } = this.task.scope;
    return (this.isDrained ||= hasCode(error, 'INTERRUPTED') && port.drainEarly() !== undefined);
  }

  /** Which steps' errors lie behind what was thrown. */
  blame(...thrown: unknown[]): Blame {
    if (this.innerFailure) thrown.push(this.innerFailure.error);
    return this.steps?.errors.blame(thrown) ?? { causes: new Set() };
  }

  forgetEffects(error: unknown): void {
    this.effects = { ms: 0 };
    this.state = this.local = this.checks = undefined;
    this.innerFailure = { error };
  }

  close(): Effects {
    this.closed = true;
    this.stopListening?.();
    if (this.waiting) return this.waiting;
    if (this.state) this.effects.state = [...this.state];
    if (this.local) this.effects.local = [...this.local];
    return this.effects;
  }
}

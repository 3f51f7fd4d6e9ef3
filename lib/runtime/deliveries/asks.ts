import { entryOf, type Effects } from '../../engine/flow';
import { checkKeys, invalidOption, takeMoment, takeWait } from '../../errors/options';
import { quote, reasonOf } from '../../errors/phrases';
import { describeIssues } from '../../errors/refusals';
import { SuperstepError } from '../../errors/superstep-error';
import type { AskOptions } from '../../executors/workflow-context';
import { contentDigest } from '../../messages/content-digest';
import { schemaOf } from '../../messages/json-schema';
import { checkUnknownFields } from '../../messages/message-decorator';
import { stripping, toMessageType, type MessageType } from '../../messages/message-type';
import { parse, type Parsed } from '../../messages/outside-data';
import { eventLoopTurn } from '../../time/event-loop';
import { keepToken } from './ask-tokens';
import type { Attempt } from './attempt';
import { misuse } from './misuse';
import { withOriginal } from './step-errors';
import { stepsOf, type Steps } from './steps';
import { readRequestOptions, REQUEST_OPTIONS } from './wait-options';

type NewRequest = NonNullable<Effects['requests']>[number];
export type Wait = Omit<NewRequest, 'id'> & { readonly type?: MessageType };

interface Unanswered {
  readonly step: string;
  readonly round: number;
  readonly reject: (error: Error) => void;
}

const SAVED = { fn: () => {}, subject: { kind: 'step' } } as const;

/**
 * `ctx.ask` and `ctx.sleep` in one attempt. Each is a step whose result comes from outside. One that has
 * none yet never settles, and the attempt is set aside once it has nothing else to do.
 */
export class Asks {
  private readonly counts = new Map<string, number>();
  /** By the name of its step: the request of each call that has no answer yet. */
  private readonly open = new Map<string, Wait>();
  private calls = 0;
  /** How many asks and sleeps have settled. */
  private round = 0;
  /** The open asks, by their key or question. */
  private readonly unanswered = new Map<string, Unanswered[]>();
  private isWatching = false;

  constructor(
    private readonly attempt: Attempt,
    private readonly steps: Steps,
  ) {}

  /** `group` names an agent's tool call that waits. */
  async ask(data: unknown, options: AskOptions, group?: string): Promise<unknown> {
    const { codec } = this.attempt.task.scope.port;
    checkKeys('ctx.ask', options, ['response', 'unknownFields', ...REQUEST_OPTIONS]);
    const [type, { key, delayMs }] = [responseOf(options), readRequestOptions(options)];
    const value = codec.encode(data, 'request');
    // Without a key the question is its own name, so that an answer never serves another question.
    const subject = group ?? (key === undefined ? contentDigest(data, 16) : `key ${key}`);
    const step = this.nameFor('ask', subject);
    this.supersede(subject);
    const replayed = this.attempt.task.wakers?.find(
      (one) => one.isReplayed && one.request.step === step,
    );
    // An approval is good for one effect, so a replay asks again.
    if (
      group &&
      replayed &&
      (codec.decode(replayed.value) as { approved?: unknown } | null)?.approved === true
    )
      await this.replay(step);
    else if (this.isAnswered(step)) {
      let parsed!: Parsed;
      const answer = await this.replay(step, async (given) => (parsed = await parse(type, given)));
      if (parsed.ok) return parsed.value;
      const message = `An answer to ctx.ask was dropped, and it asks again: ${describeIssues(parsed.issues)}.`;
      warn(this.attempt, 'INVALID_RESPONSE', message, codec.encode(answer, 'answer'));
    }
    void this.wait(step, { value, key, delayMs, type, group });
    return new Promise((_, reject) => {
      entryOf(this.unanswered, subject, () => []).push({ step, round: this.round, reject });
    });
  }

  async sleep(time: number | Date): Promise<void> {
    const name = 'The time of ctx.sleep';
    const timing =
      typeof time === 'object' ? { at: takeMoment(name, time) } : { delayMs: takeWait(name, time) };
    const step = this.nameFor('sleep', '');
    await (this.isAnswered(step)
      ? this.replay(step)
      : this.wait(step, { value: null, isTimer: true, ...timing }));
  }

  /** For a child that the handler runs: waits for all its requests, by the names of their steps. */
  passOn(requests: ReadonlyMap<string, Wait>): Promise<never> {
    this.calls++;
    for (const [step, request] of requests) this.open.set(step, request);
    return this.wait('', undefined);
  }

  /** For `ctx.withdraw`, which closes the handler's own asks even if it goes on waiting for others. */
  withdraw(key: string): void {
    for (const [step, request] of this.open) if (request.key === key) this.open.delete(step);
  }

  private nameFor(method: 'ask' | 'sleep', subject: string): string {
    this.attempt.checkOpen(method);
    if (this.steps.isCalledFromStep())
      throw misuse(
        `it called ctx.${method} inside a step, which could then never end. Call it between steps.`,
      );
    const name = `ctx.${method}(${subject})`;
    const count = (this.counts.get(name) ?? 0) + 1;
    this.counts.set(name, count);
    this.calls++;
    return `${name} ${count}`;
  }

  private isAnswered(step: string): boolean {
    return this.attempt.task.delivery.steps?.has(step) ?? false;
  }

  private async replay(step: string, onAnswer?: (answer: unknown) => Promise<unknown>) {
    const { delivery, scope } = this.attempt.task;
    const { value, error, isWithdrawn } = delivery.steps!.get(step)!;
    if (error) withOriginal(error, new SuperstepError('TIMED_OUT', error.message));
    const prepare =
      onAnswer && !error && !isWithdrawn
        ? () => onAnswer(scope.port.codec.decode(value, 'answer'))
        : undefined;
    const answer = await this.steps.run(step, { ...SAVED, prepare }).finally(() => this.round++);
    return isWithdrawn ? this.wait(step, undefined) : answer;
  }

  /** An ask that lost a race in an earlier round of a loop must not take the answer that is meant for this one. */
  private supersede(subject: string): void {
    const earlier = this.unanswered.get(subject);
    if (!earlier || earlier[0]!.round === this.round) return;
    this.unanswered.delete(subject);
    for (const { step, reject } of earlier) {
      this.open.delete(step);
      reject(
        misuse(
          'it still awaited a ctx.ask that it has made again. Give each ask a key of its own.',
        ),
      );
    }
  }

  private wait(step: string, request: Wait | undefined): Promise<never> {
    if (request) this.open.set(step, request);
    // A failed save halts the run by itself.
    if (this.attempt.isOpen) this.steps.errors.markHandled()?.catch(() => {});
    if (!this.isWatching) void this.setAsideWhenQuiet();
    return new Promise(() => {});
  }

  /** Steps under way are waited for, and one turn of the event loop lets the handler act on each. */
  private async setAsideWhenQuiet(): Promise<void> {
    const { attempt, steps } = this;
    const progress = () => steps.names.size + this.calls;
    this.isWatching = true;
    for (let seen; seen !== progress() || !steps.isIdle;) {
      await steps.idle();
      seen = progress();
      await eventLoopTurn();
      if (!attempt.release || attempt.steps !== steps) return;
      if (!attempt.isOpen) return attempt.abandon();
    }
    attempt.setAside({ ms: 0, awaits: [...this.open.keys()], requests: this.newRequests() });
  }

  private newRequests(): NewRequest[] {
    const { scope, delivery } = this.attempt.task;
    const made = new Set(delivery.waits?.map(([step]) => step));
    return [...this.open].flatMap(([step, { type, ...request }]) => {
      if (made.has(step)) return [];
      const id = scope.port.time.uuid();
      if (type) keepToken(scope.port.codec, id, type);
      return {
        ...request,
        id,
        step,
        schema: request.schema ?? (type && JSON.stringify(schemaOf(type))),
      };
    });
  }
}

export function isAskStep(name: string): boolean {
  return name.startsWith('ctx.ask(');
}

const byAttempt = new WeakMap<Steps, Asks>();

export function asksOf(attempt: Attempt): Asks {
  const steps = stepsOf(attempt);
  if (!byAttempt.has(steps)) byAttempt.set(steps, new Asks(attempt, steps));
  return byAttempt.get(steps)!;
}

/** For a delivery that has run again, and has not come to the ask that an answer was for. */
export function warnOfUnusedAnswers(attempt: Attempt): void {
  for (const { request, value, endedBy } of attempt.task.wakers!) {
    // A tool call whose result is saved does not ask again.
    if (endedBy || request.group || request.from || attempt.steps?.names.has(request.step!))
      continue;
    const message =
      `The answer to ${quote(request.id)} was not used: the handler ran again, and did not ask the ` +
      'same. If its question holds a time or a random value, make that in ctx.step.';
    warn(attempt, 'UNKNOWN_REQUEST', message, value);
  }
}

function warn(
  { task }: Attempt,
  code: 'INVALID_RESPONSE' | 'UNKNOWN_REQUEST',
  message: string,
  input: unknown,
) {
  task.scope.record({ op: 'warn', fault: { code, message, executorId: task.node.id, input } });
}

function responseOf({ response, unknownFields }: AskOptions): MessageType {
  checkUnknownFields('unknownFields of ctx.ask', unknownFields);
  try {
    const type = toMessageType(response);
    return unknownFields === 'strip' ? stripping(type) : type;
  } catch (error) {
    throw invalidOption('response of ctx.ask', `a type token: ${reasonOf(error)}`);
  }
}

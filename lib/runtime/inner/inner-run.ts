import type { Answers } from '../../engine/change';
import type { Input, Request } from '../../engine/flow';
import { Scope } from '../../engine/scope';
import { nextAction, type Action } from '../../engine/sequence';
import { topologyOf } from '../../engine/topology';
import { hasCode } from '../../errors/superstep-error';
import type { Runtime } from '../../executors/workflow-context';
import { classesOf, nodeAt, type Plan } from '../../graph/plan';
import { ClassRegistry } from '../../messages/class-registry';
import { Codec } from '../../messages/codec';
import { andThen } from '../../messages/maybe-async';
import { stampOfParsed } from '../../messages/type-digest';
import { admitAnswers, admitInput } from '../calls/admission';
import { keptToken } from '../deliveries/ask-tokens';
import { asksOf, type Wait } from '../deliveries/asks';
import type { Attempt } from '../deliveries/attempt';
import { stepsOf } from '../deliveries/steps';
import { handlerOfRequest, responseTypeOf } from '../deliveries/stored-fit';
import { Program } from '../program';
import { plansOf, type RunScope } from '../run-port';
import { runToRest } from '../supersteps/scheduler';
import { viewRequests, type PendingRequest } from '../views';
import { InnerJournal } from './inner-journal';
import { InnerPort } from './inner-port';

export interface InnerOptions {
  /** Gives an answer, or nothing to pass the request on. Each attempt calls it again for every request so far. */
  readonly onRequest?: (request: PendingRequest) => unknown;
  /** Ends the child at its first output, whatever else it has to do. */
  readonly endsAtOutput?: boolean;
  /** Checks the input in place of the child's start, and gives it as parsed. */
  readonly parse?: () => Promise<unknown>;
  /** The child's `ctx.runtime`, in place of the handler's. */
  readonly runtime?: Runtime;
  /** In place of the plan's own. Those of the workflows around it apply as well. */
  readonly interceptors?: Plan['interceptors'];
}

const programs = new WeakMap<Codec, WeakMap<Plan, Program>>();

/** The child may be given instances of any class that the workflows around it know. */
function programOf(plan: Plan, outer: RunScope): Program {
  const { codec } = outer.port;
  const known = programs.get(codec) ?? new WeakMap<Plan, Program>();
  programs.set(codec, known);
  if (!known.has(plan)) {
    const classes = new Set([...plansOf(outer), plan].flatMap((one) => [...classesOf(one)]));
    known.set(plan, new Program(plan, new Codec(new ClassRegistry(classes), codec.durable)));
  }
  return known.get(plan)!;
}

/** A child that a handler runs, with the ordinary scheduler. Its requests wait as the handler's own asks do. */
export class InnerRun {
  private readonly program: Program;
  private readonly journal: InnerJournal;
  private readonly port: InnerPort;
  private readonly scope: RunScope;
  /** The requests that `onRequest` has seen, and those whose answer has been tried, in this attempt. */
  private readonly offered = new Set<string>();
  private readonly tried = new Set<string>();

  /** `name` is the same in every attempt, and begins the names of its steps. */
  constructor(
    private readonly attempt: Attempt,
    private readonly name: string,
    plan: Plan,
    private readonly options: InnerOptions,
  ) {
    const { scope: outer, id, node, origin } = attempt.task;
    const childId = `${id}/${name}`;
    this.program = programOf(plan, outer);
    const { flow, shape } = (this.journal = new InnerJournal(attempt, name, childId, this.program));
    this.port = new InnerPort(attempt, this.program, this.journal, name, options);
    const path = Object.freeze([...(outer.path ?? []), node.id]);
    const nesting = { childIds: [childId], path, origin: `${origin}/${name}`, slots: [null] };
    this.scope = new Scope(
      this.port,
      plan,
      topologyOf(shape),
      flow,
      attempt.halt,
      plan.maxIterations,
      nesting,
    );
    this.port.permits?.enter(this.scope, attempt);
  }

  /** Gives the child's outputs. While the child waits, it never settles, and the attempt is set aside. */
  async run(input: unknown): Promise<unknown[]> {
    const { attempt, journal, program, scope } = this;
    const steps = stepsOf(attempt);
    for (let answers: Answers = []; ;) {
      await steps.alongside(async () => {
        if (!journal.hasBegun)
          scope.record({
            op: 'input',
            to: program.plan.start.id,
            ...(await this.admitted(input)),
          });
        if (answers.length > 0) scope.record({ op: 'answer', answers });
        await this.work();
      });
      const own = await this.ownAnswers();
      if (this.isOver) break;
      let waits!: Map<string, Wait>;
      await steps.alongside(async () => {
        answers = await this.answersFor(own);
        waits = await this.waits();
      });
      if (answers.length === 0) return asksOf(attempt).passOn(waits);
    }
    for (const [key, text] of journal.run.labels) (attempt.effects.labels ??= []).push([key, text]);
    return journal.flow.outputs.map(({ value }) => program.codec.decode(value));
  }

  private async admitted(input: unknown): Promise<Input> {
    const { program } = this;
    if (!this.options.parse) return admitInput(program, input, {});
    input = await this.options.parse();
    const { name: handler, accepts } = program.plan.start.handlers.all[0]!;
    return {
      value: program.codec.encode(input, 'input'),
      handler,
      stamp: stampOfParsed(accepts, undefined, input),
    };
  }

  private get isOver(): boolean {
    return this.hasEnded || this.journal.flow.requests.size === 0;
  }

  private get hasEnded(): boolean {
    const hasOutput = this.options.endsAtOutput === true && this.journal.flow.outputs.length > 0;
    return hasOutput || this.attempt.effects.cancels !== undefined;
  }

  private async work(): Promise<void> {
    const { scope, port, attempt } = this;
    const next = (): Action => (this.hasEnded ? { kind: 'rest' } : nextAction(scope));
    try {
      await runToRest(scope, next(), () => andThen(port.save(), next));
      this.journal.flush();
    } catch (error) {
      if (error === port.drain.reason) attempt.isDrained = true;
      if (!scope.owns(error)) throw error;
      this.journal.flush();
      // A cancel is an effect of the handler, which must therefore end well.
      if (error.code === 'CANCELLED')
        return void (attempt.effects.cancels = this.journal.run.cancelling!.reason);
      const { code, message, executorId, path, cause } = error;
      throw attempt.task.scope.failure({ code, message, executorId, path }, cause);
    }
  }

  private async ownAnswers(): Promise<Map<string, unknown>> {
    const { onRequest } = this.options;
    const answers = new Map<string, unknown>();
    const unseen = onRequest
      ? [...this.journal.raised.values()].filter(({ id }) => !this.offered.has(id))
      : [];
    for (const request of viewRequests(this.program.codec, unseen)) {
      this.offered.add(request.requestId);
      const answer = await onRequest!(request);
      if (answer !== undefined) answers.set(request.requestId, answer);
    }
    return answers;
  }

  /** The handler's own answers, and those that have come from outside as its steps. */
  private async answersFor(own: ReadonlyMap<string, unknown>): Promise<Answers> {
    const { scope, delivery, wakers } = this.attempt.task;
    const answers: Answers[number][] = [];
    for (const request of this.journal.flow.requests.values()) {
      const { id, isTimer } = request;
      const step = this.tried.has(id) ? undefined : delivery.steps?.get(this.stepOf(request));
      const { by, isReplayed } =
        wakers?.find((one) => one.request.step === this.stepOf(request)) ?? {};
      if (step) this.tried.add(id);
      if (!step) {
        if (own.has(id)) answers.push(await this.admit(request, own.get(id), {}));
      } else if (isTimer ?? step.error) answers.push([id, null, { endedBy: 'clock' }]);
      else if (!step.isWithdrawn) {
        const admitting = this.admit(request, scope.port.codec.decode(step.value, 'answer'), {
          by,
          isReplayed,
        });
        await admitting.then(
          (answer) => answers.push(answer),
          (error) => this.askAgain(error),
        );
      }
    }
    return answers;
  }

  private async admit(request: Request, answer: unknown, notes: Answers[number][2]) {
    return (
      await admitAnswers(this.program, this.port.runId, [request], [[request.id, answer, notes]])
    )[0]!;
  }

  private askAgain(error: unknown): void {
    if (!hasCode(error, 'INVALID_RESPONSE')) throw error;
    const { scope, node } = this.attempt.task;
    const fault = {
      code: error.code,
      message: `${error.message} It asks again.`,
      executorId: node.id,
    };
    scope.record({ op: 'warn', fault });
  }

  private async waits(): Promise<Map<string, Wait>> {
    const { plan, codec } = this.program;
    const waits = new Map<string, Wait>();
    for (const request of this.journal.flow.requests.values()) {
      const { id, key, group, isTimer, schema, path, asker, step, dueAt: at } = request;
      let type = keptToken(codec, id);
      if (step === undefined && !isTimer) {
        const node = nodeAt(plan, path, asker)!;
        type = responseTypeOf(node, await handlerOfRequest(node, codec, request));
      }
      const [value, from] = [
        isTimer ? null : this.port.outward(request.value),
        this.port.originOf(path, asker),
      ];
      waits.set(this.stepOf(request), { value, key, group, isTimer, schema, at, type, from });
    }
    return waits;
  }

  private stepOf({ id }: Request): string {
    return `${this.name}/request ${id}`;
  }
}

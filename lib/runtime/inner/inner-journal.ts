import { apply } from '../../engine/apply';
import type { Change, Fact } from '../../engine/change';
import type { Flow, Request } from '../../engine/flow';
import { misplaced } from '../../engine/misplaced';
import { shapeAfterMove } from '../../engine/moving';
import { restartCounts } from '../../engine/progress';
import { newRun, type Run } from '../../engine/run';
import { graphChanged, misplacedInVersion } from '../../errors/run-errors';
import type { SuperstepError } from '../../errors/superstep-error';
import type { Shape } from '../../graph/shape';
import { differences } from '../../graph/signature';
import { ChatRef, type Shared } from '../../messages/chat/chat-table';
import type { Attempt } from '../deliveries/attempt';
import type { Program } from '../program';
import { changesIn, moveChild, type Chunk } from './inner-log';

/**
 * The log of a child that a handler runs. It is kept as steps of the handler's delivery, so it needs nothing
 * of a driver, and ends with that delivery. The child is the one child of a run that only this journal knows.
 */
export class InnerJournal {
  readonly run: Run;
  /** Every request that the child has made so far, by id. */
  readonly raised = new Map<string, Request>();
  private changes: string[] = [];
  private chat: Shared[] = [];
  private count = 0;
  private hasMoved = false;
  private restarts: true | undefined;
  /** The shape that the log has come to. */
  private stored: Shape | undefined;
  /** For the next chunk, if that begins the log or moves the child. */
  private unstored: Shape | undefined;

  constructor(
    private readonly attempt: Attempt,
    private readonly name: string,
    readonly childId: string,
    private readonly program: Program,
  ) {
    const { scope, delivery, node } = attempt.task;
    this.run = newRun(program.shape, false, 0);
    apply(this.run, { op: 'spawn', child: childId, node: node.id }, []);
    for (let step; (step = delivery.steps?.get(this.nextStep)); this.count++) {
      this.restore(scope.port.codec.decode(step.value) as Chunk);
      this.restarts = step.isSpent;
    }
    this.fitToProgram();
    if (this.restarts) restartCounts(this.flow);
  }

  /** Only a child that has moved needs a shape of its own. */
  get shape(): Shape {
    return this.hasMoved ? (this.unstored ?? this.stored!) : this.program.shape;
  }

  get flow(): Flow {
    return this.run.flow.children.get(this.childId)!.flow;
  }

  get hasBegun(): boolean {
    return this.flow.tick > 0;
  }

  /** Gives what the change has made true. */
  record(change: Change): Fact[] {
    const { chat } = this;
    function detach(this: Record<string, unknown>, key: string, part: unknown) {
      const given = this[key];
      return given instanceof ChatRef ? { $: 'chat', v: chat.push(given.v) - 1 } : part;
    }
    this.changes.push(JSON.stringify(change, detach));
    return this.apply(change);
  }

  /** Hands the changes so far to the outer run, whose next save stores them. */
  flush(): void {
    if (this.changes.length === 0) return;
    const { attempt, restarts, chat, unstored: shape } = this;
    const { scope, index } = attempt.task;
    attempt.checkOpen('step');
    const chunk: Chunk = { shape, restarts, changes: `[${this.changes.join()}]`, chat };
    const value = scope.port.codec.encode(chunk, 'sub-workflow');
    scope.record({ op: 'step', delivery: index, name: this.nextStep, value });
    [this.changes, this.chat, this.restarts] = [[], [], undefined];
    [this.stored, this.unstored] = [shape ?? this.stored, undefined];
    this.count++;
  }

  private get nextStep(): string {
    return `${this.name}/log ${this.count + 1}`;
  }

  private restore(chunk: Chunk): void {
    const { shape, restarts } = chunk;
    if (shape && this.stored) this.moveTo(shape);
    this.stored = shape ?? this.stored;
    if (restarts) restartCounts(this.flow);
    for (const change of changesIn(chunk)) this.apply(change);
  }

  /** A child whose graph has changed moves if the run around it has. */
  private fitToProgram(): void {
    const { stored, flow } = this;
    const { scope, node } = this.attempt.task;
    const {
      runId,
      plan: { version = 1 },
    } = scope.port;
    const shape = { ...this.program.shape, version };
    if (!stored) return void (this.unstored = shape);
    const changes = differences(stored, shape);
    if (changes.length === 0) return;
    const refusal = ({ code, message }: SuperstepError) =>
      scope.failure({ code, message, executorId: node.id });
    if (version <= (stored.version ?? 1)) throw refusal(graphChanged(runId, changes));
    this.moveTo((this.unstored = shapeAfterMove(stored, shape, this.program.plan)));
    const things = misplaced({ shape: this.unstored, flow, undos: undefined }, stored);
    if (things.length > 0) throw refusal(misplacedInVersion(runId, version, things));
  }

  private moveTo(shape: Shape): void {
    moveChild(this.flow, this.stored!, shape);
    this.hasMoved = true;
  }

  private apply(change: Change): Fact[] {
    const facts: Fact[] = [];
    apply(this.run, change, facts);
    if (change.op === 'commit' || change.op === 'surface')
      for (const one of this.flow.requests.values())
        if (!this.raised.has(one.id)) this.raised.set(one.id, one);
    return facts;
  }
}

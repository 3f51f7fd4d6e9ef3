import type { SuperstepError } from '../errors/superstep-error';
import { appended } from '../messages/lists';
import { entryOf, type Delivery, type Effects } from './flow';
import { Halt } from './halt';
import type { Scope } from './scope';
import { stackWrite, type Write } from './state';

/** What a node wrote earlier in this superstep. */
export interface PendingWrites {
  state: Map<string, Write> | undefined;
  local: Map<string, Write> | undefined;
}

/** One node's deliveries in a superstep: positions `next` up to `end`. */
export interface Lane extends PendingWrites {
  readonly node: string;
  readonly concurrency: number;
  next: number;
  end: number;
}

/**
 * Hands out the unfinished deliveries of the open superstep. After a failure, only deliveries that
 * come before it in the fixed order may still start. So the first failure in that order is always
 * found, and timing does not pick the error.
 */
export class Lanes {
  readonly all: readonly Lane[];
  readonly deliveries: readonly Delivery[];
  unfinished = 0;
  failure: { readonly index: number; readonly error: unknown } | undefined;
  private retrying: Map<number, Halt> | undefined;

  constructor(private readonly scope: Scope) {
    const deliveries = (this.deliveries = scope.flow.superstep!.deliveries);
    let all: Lane[] = [];
    let lane: Lane | undefined;
    for (let index = 0; index < deliveries.length; index++) {
      const { dispatch, effects, tries } = deliveries[index]!;
      const node = dispatch.to;
      if (lane?.node !== node) {
        const concurrency = scope.concurrencyOf(node);
        lane = { node, concurrency, next: index, end: 0, state: undefined, local: undefined };
        all = appended(all, lane);
      }
      lane.end = index + 1;
      if (!effects) this.unfinished++;
      // A delivery that used its last attempt before an interruption gets no other.
      if (tries?.fault && !this.failure) this.fail(index, scope.restoredFailure(tries.fault));
    }
    this.all = all;
  }

  /** The position of the lane's next delivery to run, if there is one that may start. */
  take(lane: Lane): number | undefined {
    while (lane.next < lane.end && this.mayStart(lane.next)) {
      const { effects } = this.deliveries[lane.next++]!;
      if (!effects) return lane.next - 1;
      passWritesOn(lane, effects);
    }
    return undefined;
  }

  mayStart(index: number): boolean {
    const { failure } = this;
    return !failure || (index < failure.index && !this.scope.port.followsFormat1?.());
  }

  finish(lane: Lane, index: number, effects: Effects): void {
    this.scope.record({ op: 'finish', delivery: index, effects });
    this.unfinished--;
    passWritesOn(lane, effects);
  }

  fail(index: number, error: unknown): void {
    if (!this.failure || index < this.failure.index) this.failure = { index, error };
    for (const [waiting, halt] of this.retrying ?? []) this.stopIfBarred(waiting, halt);
  }

  /** Stops once the delivery may start no further attempt, so that it does not wait for one. */
  haltOfRetries(index: number): Halt {
    const halt = entryOf((this.retrying ??= new Map<number, Halt>()), index, () => new Halt());
    this.stopIfBarred(index, halt);
    return halt;
  }

  private stopIfBarred(index: number, halt: Halt): void {
    if (!this.mayStart(index)) halt.stop(this.failure!.error as SuperstepError);
  }
}

/** How many of the lane's deliveries may work at once. */
export function widthOf({ concurrency, next, end }: Lane): number {
  return Math.min(concurrency, end - next);
}

/** A node that takes its messages one at a time sees what it wrote for the earlier ones. */
function passWritesOn(lane: Lane, effects: Effects): void {
  if (lane.concurrency > 1 || lane.next === lane.end) return;
  for (const scope of ['state', 'local'] as const) {
    for (const [key, write] of effects[scope] ?? []) {
      stackWrite((lane[scope] ??= new Map<string, Write>()), key, write);
    }
  }
}

interface Waiter {
  readonly weigh: () => number;
  readonly start: (weight: number) => void;
  readonly refuse: (error: unknown) => void;
  weight?: number;
  next?: Waiter;
}

const WEIGHTLESS = () => 0;

/** Lets work through in order, up to a count and a weight at once. One piece always fits. */
export class Semaphore {
  private count = 0;
  private weight = 0;
  /** The waiters form a linked list, since `shift` on a long array is slow. */
  private first: Waiter | undefined;
  private last: Waiter | undefined;

  constructor(
    private readonly mostCount: number,
    private readonly mostWeight = Infinity,
  ) {}

  /** Whether nothing works or waits. */
  get isIdle(): boolean {
    return this.count === 0;
  }

  /** `weigh` is called once the piece is first in line, so a long line costs nothing up front. */
  async pass<T>(work: () => Promise<T>, weigh: () => number = WEIGHTLESS): Promise<T> {
    const weight = await new Promise<number>((start, refuse) => {
      const waiter = { weigh, start, refuse };
      if (this.first) this.last!.next = waiter;
      else this.first = waiter;
      this.last = waiter;
      this.admit();
    });
    try {
      return await work();
    } finally {
      this.count--;
      this.weight -= weight;
      this.admit();
    }
  }

  /** Rejects the work that still waits. Work that has begun goes on. */
  refuseAll(error: unknown): void {
    for (; this.first; this.first = this.first.next) this.first.refuse(error);
    this.last = undefined;
  }

  private admit(): void {
    for (let next; (next = this.first); this.first = next.next) {
      next.weight ??= next.weigh();
      const isFull = this.count >= this.mostCount || this.weight + next.weight > this.mostWeight;
      if (isFull && this.count > 0) return;
      this.count++;
      this.weight += next.weight;
      next.start(next.weight);
    }
    this.last = undefined;
  }
}

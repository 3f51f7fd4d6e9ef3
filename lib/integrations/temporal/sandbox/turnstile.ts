/** Lets work through in order, up to a count and a weight at once. One piece always fits. */
export class Turnstile {
  private count = 0;
  private weight = 0;
  private readonly queue: {
    weight?: number;
    readonly weigh: () => number;
    readonly start: (weight: number) => void;
  }[] = [];

  constructor(
    private readonly mostCount: number,
    private readonly mostWeight: number,
  ) {}

  /** `weigh` is called once the piece is first in line, so a long line costs nothing up front. */
  async pass<T>(weigh: () => number, work: () => Promise<T>): Promise<T> {
    const weight = await new Promise<number>((start) => {
      this.queue.push({ weigh, start });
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

  private admit(): void {
    for (let next; (next = this.queue[0]); this.queue.shift()) {
      next.weight ??= next.weigh();
      const isFull = this.count >= this.mostCount || this.weight + next.weight > this.mostWeight;
      if (isFull && this.count > 0) return;
      this.count++;
      this.weight += next.weight;
      next.start(next.weight);
    }
  }
}

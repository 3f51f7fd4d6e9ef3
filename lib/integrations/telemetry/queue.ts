export interface Sized {
  readonly bytes: number;
}

export interface Limit {
  readonly count: number;
  readonly bytes: number;
}

/** First in, first out, and it knows how much it holds. */
export class Queue<T extends Sized> {
  readonly #items: T[] = [];
  #bytes = 0;

  get length(): number {
    return this.#items.length;
  }

  reaches({ count, bytes }: Limit): boolean {
    return this.length >= count || this.#bytes >= bytes;
  }

  push(item: T): void {
    this.#items.push(item);
    this.#bytes += item.bytes;
  }

  putBack(items: readonly T[]): void {
    this.#items.unshift(...items);
    for (const { bytes } of items) this.#bytes += bytes;
  }

  /** The oldest that fit in `limit` together, and at least one. */
  take(limit: Limit): T[] {
    let count = 0;
    let total = 0;
    for (const { bytes } of this.#items) {
      if (count > 0 && (count === limit.count || total + bytes > limit.bytes)) break;
      count++;
      total += bytes;
    }
    this.#bytes -= total;
    return this.#items.splice(0, count);
  }

  takeAll(): T[] {
    this.#bytes = 0;
    return this.#items.splice(0);
  }

  /** Takes the oldest out until the rest is within `limit`. */
  trim(limit: Limit): T[] {
    const excess: T[] = [];
    while (this.length > limit.count || this.#bytes > limit.bytes) {
      excess.push(this.#items.shift()!);
      this.#bytes -= excess.at(-1)!.bytes;
    }
    return excess;
  }
}

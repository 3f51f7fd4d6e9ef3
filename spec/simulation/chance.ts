import { createHash } from 'node:crypto';

/** Seeded chance. Each purpose has its own sequence, so a new draw in one leaves the others alone. */
export class Chance {
  private state;

  constructor(seed, purpose) {
    this.state = createHash('sha256').update(`${purpose} ${seed}`).digest().readUInt32LE() || 1;
  }

  /** From 0 up to 1, by xorshift. */
  next() {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return (this.state >>> 0) / 2 ** 32;
  }

  /** A whole number, both ends included. */
  between(least, most) {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  happens(probability) {
    return this.next() < probability;
  }

  oneOf(items) {
    return items[this.between(0, items.length - 1)];
  }
}

/** A small number that depends on all of `value`. */
export function digest(value) {
  const text = JSON.stringify(value);
  let hash = 7;
  for (let at = 0; at < text.length; at++) hash = (hash * 31 + text.charCodeAt(at)) % 999_983;
  return hash;
}

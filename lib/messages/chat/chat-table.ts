import { ChatMessage, type ChatMessageFields } from './chat-message';
import { Conversation, type Chat } from './conversation';

/** A message's fields, or the positions of a conversation's parts. */
export type ChatEntry = ChatMessageFields | readonly number[];

/** The table that the `JSON.stringify` under way writes to. */
let writing: ChatTable | undefined;

/** A chat value inside an encoded one. In stored text it is a position in a `ChatTable`. */
export class ChatRef {
  readonly $ = 'chat';

  constructor(readonly v: Chat) {}

  toJSON(): { $: 'chat'; v: number } {
    return { $: 'chat', v: writing!.positionOf(this.v) };
  }
}

/** The messages and conversations that a stretch of stored text has defined, in order. */
export class ChatTable {
  private readonly items: Chat[] = [];
  private readonly positions = new WeakMap<Chat, number>();
  /** Finds the twin of a value that was loaded by another call. */
  private readonly twins = new Map<string, number>();
  private readonly unwritten: string[] = [];

  /** JSON for anything that holds encoded values. Store `takeEntries()` with it. */
  stringify(holder: unknown): string {
    // eslint-disable-next-line @typescript-eslint/no-this-alias -- a replacer would slow every record
    writing = this;
    try {
      return JSON.stringify(holder);
    } finally {
      writing = undefined;
    }
  }

  /** What `stringify` has added since the last call, as JSON. */
  takeEntries(): string | undefined {
    if (this.unwritten.length === 0) return undefined;
    return `[${this.unwritten.splice(0).join()}]`;
  }

  get unwrittenSize(): number {
    return this.unwritten.reduce((size, entry) => size + entry.length + 1, 0);
  }

  /** The reverse: adds stored `entries`, and turns the positions in `holder` into values. */
  link(holder: object, entries: readonly ChatEntry[] = []): void {
    for (const entry of entries) {
      const isMessage = 'role' in entry;
      const parts = isMessage ? [] : entry.map((position) => this.at(position));
      this.add(isMessage ? new ChatMessage(entry) : new Conversation(parts), entry);
    }
    if (this.items.length > 0) this.replaceRefs(holder as Record<string, unknown>);
  }

  positionOf(value: Chat): number {
    // Parts come before their conversation. No recursion: it is as deep as it is long.
    for (const stack = [value]; stack.length > 0;) {
      const top = stack.at(-1)!;
      const isKnown = this.positions.has(top);
      const parts = isKnown || top instanceof ChatMessage ? [] : top.parts;
      const missing = parts.filter((part) => !this.positions.has(part));
      for (const part of missing.reverse()) stack.push(part);
      if (missing.length > 0) continue;
      stack.pop();
      if (isKnown) continue;
      this.define(top, top instanceof ChatMessage ? top : parts.map((one) => this.positionOf(one)));
    }
    return this.positions.get(value)!;
  }

  private define(value: Chat, entry: ChatEntry): void {
    const twin = this.twins.get(keyOf(entry));
    const isSame = (other: Chat) =>
      value instanceof Conversation || JSON.stringify(value) === JSON.stringify(other);
    if (twin !== undefined && isSame(this.at(twin))) return void this.positions.set(value, twin);
    this.add(value, entry);
    this.unwritten.push(JSON.stringify(entry));
  }

  private add(value: Chat, entry: ChatEntry): void {
    const position = this.items.push(value) - 1;
    this.positions.set(value, position);
    this.twins.set(keyOf(entry), position);
  }

  private at(position: number): Chat {
    if (typeof position === 'number' && this.items[position]) return this.items[position];
    throw new RangeError(`no chat message has the position ${position}`);
  }

  private replaceRefs(holder: Record<string, unknown>): void {
    for (const key of Object.keys(holder)) {
      const part = holder[key] as Record<string, unknown> | null;
      if (typeof part !== 'object' || part === null) continue;
      if (part.$ === 'chat') holder[key] = new ChatRef(this.at(part.v as number));
      else this.replaceRefs(part);
    }
  }
}

function keyOf(entry: ChatEntry): string {
  return 'role' in entry ? `#${entry.id}` : entry.join();
}

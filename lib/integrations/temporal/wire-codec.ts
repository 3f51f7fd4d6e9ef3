import { classesOf, type Plan } from '../../graph/plan';
import { ChatTable, type ChatEntry } from '../../messages/chat/chat-table';
import { ClassRegistry } from '../../messages/class-registry';
import { Codec } from '../../messages/codec';

/** Our codec, with each value as a text that stands alone. The workflow carries these unopened. */
export class WireCodec extends Codec {
  constructor(plan: Plan) {
    super(new ClassRegistry(classesOf(plan)), true);
  }

  override encode(value: unknown, label: string): string {
    const chat = new ChatTable();
    const text = chat.stringify(super.encode(value, label));
    const entries = chat.takeEntries();
    // The value alone is never an object with this tag.
    return entries ? `{"$":"with chat","v":${text},"chat":${entries}}` : text;
  }

  protected override unwrap(text: unknown): unknown {
    // A step that failed has `null` for a value.
    return typeof text === 'string' ? opened(text) : undefined;
  }
}

function opened(text: string): unknown {
  const parsed = JSON.parse(text) as { $?: unknown; v: unknown; chat: ChatEntry[] } | null;
  if (parsed?.$ !== 'with chat') return parsed;
  const holder = [parsed.v];
  new ChatTable().link(holder, parsed.chat);
  return holder[0];
}

import { reasonOf } from '../errors/phrases';
import type { MessageType } from '../messages/message-type';
import { parse, type Parsed } from '../messages/outside-data';

/** Models put JSON in a Markdown fence even when told not to. */
const FENCED = /^```(?:json)?\s([^]*)```$/i;

/** Reads a reply as JSON, and turns it into `type` as any data from outside is. */
export async function parseOutput(type: MessageType, reply: string): Promise<Parsed> {
  const text = reply.trim();
  let data: unknown;
  try {
    data = JSON.parse(FENCED.exec(text)?.[1] ?? text);
  } catch (error) {
    return { ok: false, issues: [{ path: '', message: `it is not JSON (${reasonOf(error)})` }] };
  }
  return parse(type, data);
}

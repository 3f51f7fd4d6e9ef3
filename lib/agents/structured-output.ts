import type { SuperstepError } from '../errors/superstep-error';
import { parseExactJson } from '../messages/exact-json';
import type { MessageType } from '../messages/message-type';
import { parse, type Parsed } from '../messages/outside-data';

/** Models put JSON in a Markdown fence even when told not to. */
const FENCED = /^```(?:json)?\s([^]*)```$/i;

/** Reads a reply as JSON, and turns it into `type` as any data from outside is. */
export async function parseOutput(type: MessageType, reply: string): Promise<Parsed> {
  const text = reply.trim();
  let data: unknown;
  try {
    data = parseExactJson(FENCED.exec(text)?.[1] ?? text, 'it');
  } catch (error) {
    const { issues, message } = error as SuperstepError;
    const isOfText = !issues?.some(({ path }) => path);
    return {
      ok: false,
      issues: isOfText ? [{ path: '', message: message.replace(/\.$/, '') }] : issues!,
    };
  }
  return parse(type, data);
}

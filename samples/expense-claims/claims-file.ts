import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { plainToInstance } from 'class-transformer';
import { Claim } from './messages';

/** One item of the file. Nothing here is checked yet: the workflow does that. */
export interface Entry {
  readonly runId: string;
  readonly claim: unknown;
  /** What the approver said, for when there is no terminal to ask at. */
  readonly answer?: unknown;
}

export class UsageError extends Error {}

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a directory',
  EACCES: 'permission is denied',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text. Save it as UTF-8',
};

export function readClaims(file: string): Entry[] {
  const firstWithId = new Map<unknown, number>();
  return readList(file).map((item, index) => {
    if (!isObject(item)) return { runId: runIdOf(file, item), claim: item };

    const { answer, ...fields } = item;
    const clean = cleaned(fields);
    const duplicateOf = firstWithId.get(clean.id);
    if (!duplicateOf && clean.id) firstWithId.set(clean.id, index + 1);
    const runId = runIdOf(file, [clean, Boolean(duplicateOf)]);
    return { runId, claim: { ...fields, duplicateOf }, answer };
  });
}

/** A claim that is only spelt differently is the same claim, and must not be decided twice. */
function cleaned(fields: Record<string, unknown>): Record<string, unknown> {
  const texts = Object.entries(fields).filter(([, value]) => typeof value === 'string');
  const read = Object.entries(plainToInstance(Claim, Object.fromEntries(texts)));
  return { ...fields, ...Object.fromEntries(read.filter(([, value]) => value !== undefined)) };
}

/** From the content, so that the next start finds the run again and an edited claim does not. */
function runIdOf(file: string, claim: unknown): string {
  // Unlike JSON.stringify, this takes a claim that is nested too deeply, for the workflow to refuse.
  const text = inspect([file, claim], { depth: 256, maxArrayLength: null, maxStringLength: null });
  return createHash('sha256').update(text).digest('hex');
}

function readList(file: string): unknown[] {
  const unusable = (cause: string) => new UsageError(`Cannot use ${file}: ${cause}.`);
  let content: unknown;
  try {
    content = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file)));
  } catch (error) {
    if (error instanceof SyntaxError) throw unusable(`it is not valid JSON (${error.message})`);
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw unusable(CAUSES[code] ?? message);
  }
  if (!Array.isArray(content)) throw unusable('it must hold a list of claims, as in [{ … }]');
  if (content.length === 0) throw unusable('its list holds no claims');
  return content;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

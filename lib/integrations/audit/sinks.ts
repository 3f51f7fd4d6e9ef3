import { closeSync, constants, openSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { checkKeys, invalidOption } from '../../errors/options';
import { checkUrl, isHeaderValue, post } from '../post';
import type { AuditEvent } from './event';

/**
 * Takes events in order, one batch at a time. If it throws, rejects or outlasts `signal`, it is
 * given them again later.
 */
export type AuditSink = (
  events: readonly AuditEvent[],
  options: { readonly signal: AbortSignal },
) => unknown;

export interface HttpSinkOptions {
  readonly headers?: Readonly<Record<string, string>>;
}

const MOST_UNREAD_BYTES = 2 ** 20;

const ignore = () => {};

function toLines(events: readonly AuditEvent[]): string {
  return events.map((event) => `${JSON.stringify(event)}\n`).join('');
}

/** One line of JSON for each event. */
export function stderrSink(): AuditSink {
  return (events) => {
    const { stderr } = process;
    if (stderr.writableLength > MOST_UNREAD_BYTES) throw new Error('nobody reads stderr');
    const written = new Promise<Error | null | undefined>((settle) => {
      stderr.write(toLines(events), (error) => {
        // The stream emits it too, for the warning as well, and unheard it would end the process.
        if (error) stderr.off('error', ignore).on('error', ignore);
        settle(error);
      });
    });
    if (stderr.writableLength === 0 && !stderr.errored) return undefined;
    return written.then((error) => error && Promise.reject(error));
  };
}

/** Appends one line of JSON for each event. A new file can be read only by its owner. */
export function fileSink(path: string): AuditSink {
  if (typeof path !== 'string' || !path) throw invalidOption('The path of fileSink', 'text');
  const file = resolve(path);
  const { O_WRONLY, O_APPEND, O_CREAT, O_NONBLOCK } = constants;
  // Synchronous, so that it works during the exit. Opened each time, so that it can be rotated.
  return (events) => {
    const descriptor = openSync(file, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK, 0o600);
    try {
      writeFileSync(descriptor, toLines(events));
    } finally {
      closeSync(descriptor);
    }
  };
}

/** Posts each batch as a JSON list. */
export function httpSink(url: string, options: HttpSinkOptions = {}): AuditSink {
  checkUrl('The url of httpSink', url);
  checkKeys('httpSink', options, ['headers']);
  const headers: Record<string, string> = { 'content-type': 'application/json' };
  for (const [name, value] of Object.entries(options.headers ?? {})) {
    if (!/^[\w-]+$/.test(name) || !isHeaderValue(value)) {
      throw invalidOption('Each header of httpSink', 'a name with one line of text');
    }
    headers[name.toLowerCase()] = value;
  }
  return (events, { signal }) => post(url, { headers, body: JSON.stringify(events), signal });
}

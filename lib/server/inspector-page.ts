import { readFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { send } from './respond';

/** The same from lib/ and from dist/. */
const FILE = join(__dirname, '../../dist/inspector.html');

/** The page holds no data, and has its own policy for scripts and styles. */
export async function sendInspector(response: ServerResponse): Promise<void> {
  send(response, 200, await readFile(FILE, 'utf8'), {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': "frame-ancestors 'none'",
    'referrer-policy': 'no-referrer',
  });
}

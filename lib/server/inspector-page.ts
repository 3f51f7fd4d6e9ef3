import type { ServerResponse } from 'node:http';
import { send } from './respond';

/** A `require` brings the page into a user's bundle. The path is the same from lib/ and from dist/. */
// eslint-disable-next-line @typescript-eslint/no-require-imports -- only the build makes this file
const page = () => (require('../../dist/inspector.json') as { html: string }).html;

/** The page holds no data, and has its own policy for scripts and styles. */
export function sendInspector(response: ServerResponse): void {
  send(response, 200, page(), {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': "frame-ancestors 'none'",
    'referrer-policy': 'no-referrer',
  });
}

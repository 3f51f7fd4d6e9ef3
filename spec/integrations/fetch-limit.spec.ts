import { hasSubscribers } from 'node:diagnostics_channel';
import { json } from 'node:stream/consumers';
import { runInThisContext } from 'node:vm';
import { createOpenAI } from '@ai-sdk/openai';
import { Agent } from 'superstep/ai';
import { McpClient } from 'superstep/mcp';
import { gate } from '../support/helpers';
import { serve } from './ai/providers';

/** Node's `fetch` finds the application's dispatcher on the real global, and not on Jest's. */
const realGlobal = runInThisContext('globalThis');
const DISPATCHER = Symbol.for('undici.globalDispatcher.1');
const TIMED_OUT = 'UND_ERR_HEADERS_TIMEOUT';
let usual;

beforeAll(async () => {
  await fetch('data:,');
  usual = realGlobal[DISPATCHER];
});
afterAll(() => (realGlobal[DISPATCHER] = usual));

/** Gives up as soon as undici can. Only through it does `/nowhere` lead to the server. */
function impatientProxy() {
  class Proxy extends usual.constructor {
    dispatch(options, handler) {
      return super.dispatch({ ...options, path: options.path.replace('/nowhere', '') }, handler);
    }
  }
  return new Proxy({ headersTimeout: 1, bodyTimeout: 1 });
}

it("model and MCP calls outlast fetch's limits, and the application's requests keep them", async () => {
  realGlobal[DISPATCHER] = impatientProxy();
  const [allWait, mayAnswer] = [gate(), gate()];
  let waiting = 0;
  const silence = () => (++waiting === 5 && allWait.open(), mayAnswer.opened);
  const event = (data) => `data: ${JSON.stringify(data)}\n\n`;

  const url = await serve(async (request, response) => {
    if (request.url === '/silent') return;
    if (request.method !== 'POST' || request.url.includes('nowhere')) {
      return response.writeHead(405).end();
    }
    const { id, method, params, stream = params?.name === 'stream' } = await json(request);
    if (method && id === undefined) return response.writeHead(202).end();
    response.setHeader('content-type', stream ? 'text/event-stream' : 'application/json');
    if (stream) response.write(event({ choices: [{ index: 0, delta: { content: 'At ' } }] }));
    if (method !== 'initialize') await silence();

    const serverInfo = { name: 'mock', version: '1' };
    const content = [{ type: 'text', text: 'At last' }];
    const result = { protocolVersion: '2025-11-25', capabilities: {}, serverInfo, content };
    const reply = { message: { content: 'At last' }, delta: { content: 'last' } };
    const choices = [{ index: 0, finish_reason: 'stop', ...reply }];
    const body = method ? { jsonrpc: '2.0', id, result } : { choices };
    response.end(stream ? event(body) : JSON.stringify(body));
  });

  const ownRequest = () => fetch(`${url}/silent`).catch(({ cause }) => cause.code);
  const ask = (provider, options) => {
    const model = createOpenAI({ baseURL: `${url}/nowhere`, apiKey: 'k', ...provider }).chat('m');
    return new Agent({ name: 'a', instructions: '', model, maxRetries: 0 }).run('Hi', options);
  };
  const dispatcher = impatientProxy();
  const client = new McpClient({ url: `${url}/nowhere/mcp`, timeoutMs: 600_000 });
  let fromListener;
  const calls = Promise.all([
    ask(),
    ask({}, { onText: () => (fromListener ??= ownRequest()) }),
    ask({ fetch: (target, init) => fetch(target, { ...init, dispatcher }) }),
    client.call('json'),
    client.call('stream'),
  ]).finally(() => client.close());

  // This request starts after the calls, so their limits would have passed before its own.
  await Promise.race([allWait.opened, calls]);
  expect(await ownRequest()).toBe(TIMED_OUT);
  mayAnswer.open();

  expect((await calls).map(({ text }) => text)).toEqual(Array(5).fill('At last'));
  expect(await fromListener).toBe(TIMED_OUT);
  expect(hasSubscribers('undici:request:create')).toBe(false);
});

// superstep/mcp, on whichever version of the MCP SDK is installed.
/* eslint-disable @typescript-eslint/no-require-imports -- Node loads this as it is */
/* global fetch, process, require */
const assert = require('node:assert/strict');
const { createServer } = require('node:http');
const { json } = require('node:stream/consumers');
const { test } = require('node:test');
const { McpClient } = require('superstep/mcp');

const tool = (name, more) => ({ name, inputSchema: { type: 'object' }, ...more });
const say = (text) => ({ content: [{ type: 'text', text }] });
const failing = (message) => ({ code: 'MCP_FAILED', message });

/** A handler, named for its method or its tool, gives a result or an HTTP status. */
async function connect(t, handlers, protocolVersion = '2025-11-25') {
  const serverInfo = { name: 'mock', version: '1' };
  const initialize = () => ({ protocolVersion, capabilities: { tools: {} }, serverInfo });
  const server = createServer(async (request, response) => {
    if (request.url === '/silent') return;
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method, params } = await json(request);
    if (id === undefined) return response.writeHead(202).end();
    const all = { initialize, ping: () => ({}), ...handlers };
    const result = await all[params?.name ?? method](params, response);
    if (typeof result === 'number') return response.writeHead(result).end();
    response.writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': 'one' });
    response.end(JSON.stringify({ jsonrpc: '2.0', id, result }));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const url = `http://127.0.0.1:${server.address().port}`;
  const client = new McpClient({ url });
  t.after(() => client.close().finally(() => (server.closeAllConnections(), server.close())));
  return { client, url };
}

for (const revision of ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05']) {
  test(`a server of the revision ${revision} works`, async (t) => {
    const { client } = await connect(t, { greet: () => say('Hello') }, revision);
    assert.equal((await client.call('greet')).text, 'Hello');
  });
}

test('a server of only a later revision is refused by name', async (t) => {
  const { client } = await connect(t, {}, '2026-07-28');
  await assert.rejects(client.tools(), failing(/not supported: 2026-07-28/));
});

test('a 429 ends one call, and not the others', async (t) => {
  const pay = async () => {
    const { message } = await client.call('other').catch((error) => error);
    await client.call('other').catch(() => {});
    return say(message);
  };
  const { client } = await connect(t, { pay, other: () => 429, ping: () => 429 });
  assert.match((await client.call('pay')).text, /HTTP 429/);
});

test('a session that the server forgot is opened again', async (t) => {
  const answers = [404, say('Hello')];
  const { client } = await connect(t, { greet: () => answers.shift() });
  assert.equal((await client.call('greet')).text, 'Hello');
});

test('every page is read and checked, and a tool that needs a task is left out', async (t) => {
  const outputSchema = { type: 'object', properties: { n: { type: 'number' } } };
  const task = tool('task', { execution: { taskSupport: 'required' } });
  const list = ({ cursor }) =>
    cursor === ''
      ? { tools: [tool('last', { outputSchema })] }
      : { tools: [tool('first', { outputSchema }), task], nextCursor: '' };
  const wrong = () => ({ content: [], structuredContent: { n: 'one' } });
  const { client } = await connect(t, { 'tools/list': list, first: wrong, last: wrong });

  assert.deepEqual(Object.keys(await client.tools()), ['first', 'last']);
  await assert.rejects(client.call('first'), failing(/output schema/));
  await assert.rejects(client.call('last'), failing(/output schema/));
  await assert.rejects(client.call('task'), failing(/only as an MCP task/));
});

test("a call outlasts the limit of fetch, which the application's requests keep", async (t) => {
  await fetch('data:,');
  const key = Symbol.for('undici.globalDispatcher.1');
  const usual = globalThis[key];
  globalThis[key] = new usual.constructor({ headersTimeout: 1, bodyTimeout: 1 });
  const timedOut = () => fetch(`${url}/silent`).catch(({ cause }) => cause.code);
  const slow = async () => (await timedOut(), say(await timedOut()));
  const { client, url } = await connect(t, { slow });
  t.after(() => (globalThis[key] = usual));
  assert.equal((await client.call('slow')).text, 'UND_ERR_HEADERS_TIMEOUT');
});

test("the SDK's own server works as a child process, until it dies", async (t) => {
  const load = (name) =>
    JSON.stringify(require.resolve(`@modelcontextprotocol/sdk/server/${name}`));
  const program = `
    const server = new (require(${load('mcp.js')}).McpServer)({ name: 'child', version: '1' });
    server.registerTool('greet', {}, () => (${JSON.stringify(say('Hello'))}));
    server.registerTool('die', {}, () => process.exit(1));
    server.connect(new (require(${load('stdio.js')}).StdioServerTransport)());`;
  const client = new McpClient({ command: process.execPath, args: ['--eval', program] });
  t.after(() => client.close());

  assert.deepEqual(Object.keys(await client.tools()), ['greet', 'die']);
  await assert.rejects(client.call('die'), failing(/the connection ended/));
  assert.equal((await client.call('greet')).text, 'Hello');
});

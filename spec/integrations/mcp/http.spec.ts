import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { McpClient } from 'superstep/mcp';
import { failureOf, gate } from '../../support/helpers';

const tool = (name, more) => ({ name, inputSchema: { type: 'object' }, ...more });
const say = (text) => ({ content: [{ type: 'text', text }] });
const mcpFailure = (text) => ({ code: 'MCP_FAILED', message: expect.stringContaining(text) });

const cleanUps = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

/**
 * A client of a server that the SDK's own could not imitate. A handler, named for its method or its
 * tool, gives a result, an `{ error }` or an HTTP status, or it gives nothing and uses the response.
 */
async function connect(handlers, options = {}) {
  const seen = [];
  const initialize = () => ({
    protocolVersion: '2025-11-25',
    capabilities: { tools: {} },
    serverInfo: { name: 'mock', version: '1' },
  });
  const server = createServer(async (request, response) => {
    response.setHeader('connection', 'close').setHeader('mcp-session-id', 'one');
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method, params } = await json(request);
    if (id === undefined) return response.writeHead(202).end();
    const name = params?.name ?? method;
    seen.push(name);
    const result = await { initialize, ping: () => ({}), ...handlers }[name](params, response);
    if (result === undefined) return;
    if (typeof result === 'number') return response.writeHead(result).end();
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ jsonrpc: '2.0', id, ...(result.error ? result : { result }) }));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const url = `http://127.0.0.1:${server.address().port}/mcp?key=in-the-url`;
  const client = new McpClient({ url, timeoutMs: 600_000, ...options });
  cleanUps.push(() => client.close().finally(() => (server.closeAllConnections(), server.close())));
  return { client, server, seen };
}

describe('a call under way', () => {
  async function paying(handlers) {
    const [begun, mayEnd] = [gate(), gate()];
    const pay = async () => (begun.open(), await mayEnd.opened, say('paid'));
    const connected = await connect({ pay, quick: () => say('ok'), ...handlers });
    const call = connected.client.call('pay').catch((error) => error);
    await begun.opened;
    return { ...connected, finish: () => (mayEnd.open(), call) };
  }

  it.each([
    [429, 1],
    [503, 1],
    [400, 2],
    [401, 2],
    [502, 2],
  ])('outlives a %i to all other requests, with %i sessions in all', async (status, sessions) => {
    const { client, finish, seen } = await paying({ other: () => status, ping: () => status });
    expect(await failureOf(client.call('other'))).toMatchObject(mcpFailure(`HTTP ${status}`));
    await client.call('quick');

    expect(await finish()).toMatchObject({ text: 'paid' });
    expect(seen.filter((name) => name === 'initialize')).toHaveLength(sessions);
  });

  it('outlives a broken connection while the server limits its rate', async () => {
    const other = (_, response) => void response.destroy();
    const { client, finish } = await paying({ other, ping: () => 429 });
    await failureOf(client.call('other'));
    await client.call('quick');
    expect(await finish()).toMatchObject({ text: 'paid' });
  });

  it('is finished by a server that is shutting down', async () => {
    const { client, server, finish } = await paying({});
    server.close();
    await failureOf(client.call('quick'));
    await failureOf(client.call('quick'));
    expect(await finish()).toMatchObject({ text: 'paid' });
  });

  it('fails without waiting for timeoutMs when the server behind a gateway dies', async () => {
    const pay = (_, response) => {
      response.writeHead(200, { 'content-type': 'text/event-stream', connection: 'keep-alive' });
      response.write(': working\n\n', () => response.destroy());
    };
    const { client } = await connect({ pay, ping: () => 502 });
    expect(await failureOf(client.call('pay'))).toMatchObject(mcpFailure('the connection ended'));
  });
});

describe('an empty cursor', () => {
  const page = (name, nextCursor) => ({ tools: [tool(name)], nextCursor });
  const invalid = { error: { code: -32602, message: 'Invalid cursor' } };

  it.each([
    ['leads to a page', [page('a', ''), page('b')]],
    ['leads to an empty page first', [page('a', ''), { tools: [], nextCursor: '3' }, page('b')]],
    ['starts the list again', [page('a', '2'), page('b', ''), page('a', '2')]],
    ['is refused', [page('a', '2'), page('b', ''), invalid]],
  ])('that %s loses no tool', async (_, pages) => {
    const { client } = await connect({ 'tools/list': () => pages.shift() });
    expect(Object.keys(await client.tools())).toEqual(['a', 'b']);
    expect(pages).toEqual([]);
  });
});

describe('an output schema', () => {
  const of = (n) => ({ outputSchema: { $id: 'same', type: 'object', properties: { n } } });
  const echo = (params) => params.arguments.status ?? { content: [], ...params.arguments };
  const pages = {
    first: { tools: [tool('count', of({ type: 'number' }))], nextCursor: 'last' },
    last: { tools: [tool('word', of({ type: 'string' })), tool('odd', of({ $ref: '#/none' }))] },
  };
  const giving = (n) => ({ structuredContent: { n } });
  const mismatch = mcpFailure('does not match its output schema: data/n must be');
  let client, seen;

  beforeEach(async () => {
    const list = ({ cursor = 'first' }) => pages[cursor];
    ({ client, seen } = await connect({ 'tools/list': list, count: echo, word: echo }));
    await client.tools();
  });

  it('is checked on every page', async () => {
    expect(await client.call('count', giving(1))).toMatchObject(giving(1));
    expect(await client.call('word', giving('one'))).toMatchObject(giving('one'));
    expect(await failureOf(client.call('count', giving('one')))).toMatchObject(mismatch);
    expect(await failureOf(client.call('word', giving(1)))).toMatchObject(mismatch);
    expect(await failureOf(client.call('count'))).toMatchObject(mcpFailure('no structured'));
  });

  it('is checked in a later session', async () => {
    await failureOf(client.call('count', { status: 404 }));
    expect(await failureOf(client.call('count', giving('one')))).toMatchObject(mismatch);
  });

  it("does not hide the tool's own error", async () => {
    const result = { ...say('Out of paper.'), ...giving('one'), isError: true };
    expect(await failureOf(client.call('count', result))).toMatchObject(mcpFailure('Out of paper'));
  });

  it('that cannot be read stops the call before it is sent', async () => {
    expect(await failureOf(client.call('odd'))).toMatchObject(mcpFailure('cannot be read'));
    expect(seen).not.toContain('odd');
  });
});

it('reads a tuple in an output schema as JSON Schema 2020-12 does', async () => {
  const pair = { type: 'array', prefixItems: [{ type: 'number' }], items: { type: 'string' } };
  const tools = [tool('echo', { outputSchema: { type: 'object', properties: { pair } } })];
  const echo = (params) => ({ structuredContent: params.arguments });
  const { client } = await connect({ 'tools/list': () => ({ tools }), echo });
  await client.tools();
  await client.call('echo', { pair: [1, 'one'] });
  expect(await failureOf(client.call('echo', { pair: [1, 1] }))).toMatchObject(
    mcpFailure('pair/1'),
  );
});

it('leaves out a tool that needs a task, and says why to whoever names it', async () => {
  const tools = ['required', 'optional', 'forbidden'].map((taskSupport) =>
    tool(taskSupport, { execution: { taskSupport } }),
  );
  const { client, seen } = await connect({ 'tools/list': () => ({ tools }) });

  for (const options of [{}, { only: () => true }, { needsApproval: ['required'] }]) {
    expect(Object.keys(await client.tools(options))).toEqual(['optional', 'forbidden']);
  }
  expect(await failureOf(client.tools({ only: ['required'] }))).toMatchObject({
    code: 'INVALID_OPTION',
    message: expect.stringContaining('only as an MCP task'),
  });
  expect(await failureOf(client.call('required'))).toMatchObject(mcpFailure('only as an MCP task'));
  expect(seen).not.toContain('required');
});

it('hides the credentials that an error page quotes', async () => {
  const pay = (_, response) => {
    const { url, headers } = response.req;
    response.writeHead(500).end(`No database for ${url} and ${headers.authorization}`);
  };
  const { client } = await connect({ pay }, { headers: { authorization: 'Bearer in-the-header' } });
  const error = await failureOf(client.call('pay'));
  expect(error).toMatchObject({ ...mcpFailure('No database for /mcp'), cause: { code: 500 } });
  expect(inspect(error, { depth: null })).not.toMatch(/in-the-(url|header)/);
});

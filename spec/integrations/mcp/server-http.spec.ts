import { All, Controller, Module, Req, Res } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import express from 'express';
import { InMemoryCheckpointStorage, WorkflowBuilder } from 'superstep';
import { mcpHandler } from 'superstep/mcp';
import { as, bookingsOn, identify, refundsOn, serve } from '../../conversations/support';
import { output, thrownBy } from '../../support/helpers';
import { accept, CLIENTS, connect } from './server-clients';

function setUp(options = {}) {
  const storage = new InMemoryCheckpointStorage();
  const [refunds, { workflow: bookings }] = [refundsOn(storage), bookingsOn(storage)];
  const handler = mcpHandler([refunds.workflow, bookings], { identify, ...options });
  const post = (body, headers = {}, method = 'POST') =>
    handler(
      new Request('http://localhost/mcp', {
        method,
        body: typeof body === 'object' ? JSON.stringify({ jsonrpc: '2.0', ...body }) : body,
        headers: {
          ...as('ann'),
          'content-type': 'application/json',
          accept: 'application/json, text/event-stream',
          ...headers,
        },
      }),
    );
  const begin = async (capabilities = {}) => {
    const params = {
      protocolVersion: '2025-11-25',
      capabilities,
      clientInfo: { name: 't', version: '1' },
    };
    const { headers } = await post({ id: 0, method: 'initialize', params });
    return { 'mcp-session-id': headers.get('mcp-session-id') };
  };
  return { ...refunds, bookings, handler, post, begin };
}

const toolCall = (name, args) => ({
  id: 1,
  method: 'tools/call',
  params: { name, arguments: args },
});
const ping = { id: 1, method: 'ping' };
const messageIn = (text) => JSON.parse(/^data: (.*)/m.exec(text)[1]);

describe('mounting', () => {
  let nest;
  afterEach(() => nest?.close());
  const below = async (app) => ({ url: `${(await serve(app)).url}/api/mcp` });
  const mounts = {
    'a web handler': (handler) => ({
      url: 'http://localhost/mcp',
      fetch: (url, init) => handler(new Request(url, init)),
    }),
    Express: (handler) => below(express().all('/api/mcp', handler)),
    'Express, behind its parser': (handler) =>
      below(express().use(express.json()).use('/api', express.Router().all('/mcp', handler))),
    async Nest(handler) {
      @Controller('mcp')
      class McpController {
        @All()
        serve(@Req() request, @Res() response) {
          return handler(request, response);
        }
      }
      @Module({ controllers: [McpController] })
      class App {}
      nest = await NestFactory.create(App, { logger: false, forceCloseConnections: true });
      await nest.listen(0, '127.0.0.1');
      return { url: `${await nest.getUrl()}/mcp` };
    },
  };

  it.each(Object.keys(mounts))('works in %s', async (name) => {
    const to = await mounts[name](setUp().handler);
    for (const kind of CLIENTS) {
      const { call } = await connect(kind, to, accept({ answer: 'Ann' }));
      expect(await call('bookings', { input: 'Rome' })).toMatchObject({
        text: 'Booked Rome for Ann',
      });
    }
  });
});

it('refuses every Origin that is not listed, even that of its own host', async () => {
  const { post } = setUp({ origins: ['https://App.example.com/', 'vscode-file://vscode-app'] });
  const origins = [
    'https://app.example.com',
    'vscode-file://vscode-app',
    'http://localhost',
    'http://app.example.com',
    'null',
    '',
  ];
  const answers = await Promise.all(origins.map((origin) => post(ping, { origin })));
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 403, 403, 403, 403]);
  expect((await setUp().post(undefined, { origin: 'http://localhost' }, 'GET')).status).toBe(403);
});

it.each([
  [401, -32600, ping, { 'x-user': '' }],
  [405, -32600, undefined, {}, 'GET'],
  [415, -32600, ping, { 'content-type': 'text/plain' }],
  [413, -32600, toolCall('refunds', { message: 'x'.repeat(500) }), {}],
  [400, -32700, '{', {}],
  [400, -32700, '{"id":12345678901234567890}', {}],
  [400, -32600, 'null', {}],
])(
  'answers %i with the JSON-RPC error %i',
  async (status, code, body, headers, method = 'POST') => {
    const response = await setUp({ maxBodyBytes: 400 }).post(body, headers, method);
    expect([response.status, (await response.json()).error.code]).toEqual([status, code]);
  },
);

it('makes one turn of a request that comes twice in a session', async () => {
  const { post, begin, agent } = setUp();
  const send = async (session) =>
    messageIn(await (await post(toolCall('refunds', { message: 'hi' }), session)).text());
  const session = await begin();
  expect(await send(session)).toEqual(await send(session));
  expect(agent.prompts).toHaveLength(1);
  await send(await begin());
  expect(agent.prompts).toHaveLength(2);
});

it("ignores another caller's cancel and form, even with the session's id", async () => {
  const { post, begin } = setUp();
  const session = await begin({ elicitation: {} });
  const { body } = await post(toolCall('bookings', { input: 'Rome' }), session);
  const events = body.pipeThrough(new TextDecoderStream()).getReader();
  const { id } = messageIn((await events.read()).value);
  const form = (answer) => ({ id, result: { action: 'accept', content: { answer } } });
  await post(
    { method: 'notifications/cancelled', params: { requestId: 1 } },
    { ...session, ...as('bob') },
  );
  await post(form('Bob'), { ...session, ...as('bob') });
  await post(form('Ann'), session);
  expect(messageIn((await events.read()).value).result.structuredContent.text).toBe(
    'Booked Rome for Ann',
  );
});

it('refuses wrong options and workflows', () => {
  const named = (name) => new WorkflowBuilder({ name, startExecutor: output() }).build();
  for (const [workflows, options, words] of [
    [[named('a')], { identify: undefined }, 'identify'],
    [[named('a')], { origins: ['example.com'] }, 'origins'],
    [[named('a')], { handleAfterMs: 0 }, 'handleAfterMs'],
    [[named('a')], { modelMayApprove: 'no' }, 'modelMayApprove'],
    [named('a'), {}, 'a list'],
    [[undefined], {}, 'a built workflow'],
    [[named(undefined)], {}, 'name'],
    [[named('a b'), named('a.b')], {}, 'Two tools would be named "a_b"'],
    [[named('get_run')], {}, 'Two tools'],
  ])
    expect(thrownBy(() => mcpHandler(workflows, { identify, ...options })).message).toContain(
      words,
    );
});

it.each([
  ['@modelcontextprotocol/sdk/client/index.js', 'McpClient'],
  ['@modelcontextprotocol/server', 'mcpHandler'],
])('loads without %s, which only %s needs', (missing, needy) => {
  jest.isolateModules(() => {
    jest.doMock(missing, () => {
      throw Object.assign(new Error(`Cannot find module '${missing}'`), {
        code: 'MODULE_NOT_FOUND',
      });
    });
    const { mcpHandler: serveTools } = jest.requireActual('superstep/mcp');
    const { WorkflowBuilder: Builder, executor } = jest.requireActual('superstep');
    const startExecutor = executor('only', { input: String }, () => {});
    const mount = () =>
      serveTools([new Builder({ name: 'a', startExecutor }).build()], { identify });
    if (needy === 'McpClient') expect(mount()).toEqual(expect.any(Function));
    else expect(mount).toThrow('npm install @modelcontextprotocol/server@2');
    jest.dontMock(missing);
  });
});

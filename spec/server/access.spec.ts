import { once } from 'node:events';
import { createServer } from 'node:http';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Test } from '@nestjs/testing';
import express from 'express';
import { createHandler, serve } from 'superstep/server';
import { chain, failureOf, output } from '../support/helpers';
import { clientOf, orders, serving } from './support';

const statusWith = async (api, headers) => (await api.get('', headers)).status;
const BEARER = { authorization: 'Bearer s3cret' };

const listening = [];
afterEach(() =>
  listening.splice(0).forEach((server) => (server.close(), server.closeAllConnections())),
);
async function listen(handler, base = '') {
  const server = createServer(handler).listen(0, '127.0.0.1');
  listening.push(server);
  await once(server, 'listening');
  return clientOf(`http://127.0.0.1:${server.address().port}${base}`);
}

describe('with no token', () => {
  it.each([
    [{ host: 'localhost:1' }, 200],
    [{ host: '[::1]:1' }, 200],
    [{ host: 'localhost:1', origin: 'http://localhost:1' }, 200],
    [{ host: 'rebound.example' }, 403],
    [{ host: 'rebound.example@localhost' }, 403],
    [{ host: '127.0.0.1.example' }, 403],
    [{ host: 'localhost:1', origin: 'http://localhost:2' }, 403],
    [{ origin: 'https://other.example' }, 403],
    [{ origin: 'null' }, 403],
    [{ 'x-forwarded-for': '203.0.113.9' }, 403],
  ])('answers %j with %d', async (headers, status) => {
    expect(await statusWith(await serving([orders()]), headers)).toBe(status);
  });

  it('binds to loopback, and refuses to start anywhere else', async () => {
    expect((await serving([])).url).toMatch(/^http:\/\/127\.0\.0\.1:/);
    for (const host of ['0.0.0.0', '::', '']) {
      const error = await failureOf(serve({ workflows: [], host, port: 0 }));
      expect(error.message).toContain('Set token or authorize');
    }
  });

  it('refuses another machine, where it is mounted in a server that listens more widely', async () => {
    const handler = createHandler({ workflows: [orders()] });
    const api = await listen((request, response) => {
      Object.defineProperty(request.socket, 'remoteAddress', { value: '203.0.113.9' });
      handler(request, response);
    });
    expect(await statusWith(api, {})).toBe(403);
  });
});

it('wants its token on every route, and then takes the listed hosts and origins', async () => {
  const api = await serving([orders()], { token: 's3cret', origins: ['https://ops.example'] });
  const refused = await api.raw('GET', '/openapi.json');
  expect([refused.status, refused.headers['www-authenticate']]).toEqual([401, 'Bearer']);
  const statuses = [
    { authorization: 'Bearer s3cre' },
    BEARER,
    { ...BEARER, host: 'ops.example', origin: 'https://ops.example' },
    { ...BEARER, origin: 'http://ops.example' },
    { ...BEARER, host: 'other.example' },
  ].map((headers) => statusWith(api, headers));
  expect(await Promise.all(statuses)).toEqual([401, 200, 200, 403, 403]);
});

it('asks the hook about each operation, and lets nothing through but true', async () => {
  const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
  const authorize = jest.fn(async ({ headers }) => JSON.parse(headers['x-verdict']));
  const api = await listen(createHandler({ workflows: [orders()], authorize }));
  const ask = (verdict) =>
    api.get('/orders/checkpoints/a%3Ab:0', { 'x-verdict': verdict, host: 'any.example' });
  const answers = [await ask('true'), await ask('false'), await ask('"yes"'), await ask('private')];
  expect(answers.map(({ status }) => status)).toEqual([404, 403, 403, 500]);
  expect(authorize.mock.calls[0][1]).toEqual({
    operation: 'getCheckpoint',
    workflow: 'orders',
    runId: 'a:b',
    checkpointId: 'a:b:0',
  });
  expect(answers[3].body.detail).not.toContain('private');
  expect(warn).toHaveBeenCalledTimes(1);
  warn.mockRestore();
});

it.each([
  [{ workflows: [orders(), orders()] }, 'WORKFLOW_DUPLICATION'],
  [{ workflows: [chain([output()], { name: undefined }).build()] }, 'INVALID_OPTION'],
  [{ workflows: [chain([output()])] }, 'INVALID_OPTION'],
  [{ token: '' }, 'INVALID_OPTION'],
  [{ origins: ['ops.example'] }, 'INVALID_OPTION'],
  [{ basePath: 'flows' }, 'INVALID_OPTION'],
  [{ port: -1 }, 'INVALID_OPTION'],
  [{ auth: 'x' }, 'INVALID_OPTION'],
])('refuses bad options (%#)', async (options, code) => {
  expect((await failureOf(serve({ workflows: [], port: 0, ...options }))).code).toBe(code);
});

it('says so when its port is taken', async () => {
  const port = Number(new URL((await serving([])).url).port);
  expect((await failureOf(serve({ workflows: [], port }))).message).toContain(
    'Choose another port',
  );
});

describe('mounted under a path', () => {
  const handler = (options = {}) => createHandler({ workflows: [orders()], ...options });
  const nest = (adapter?) => async () => {
    const module = await Test.createTestingModule({}).compile();
    const app = module.createNestApplication(adapter?.(), { logger: false });
    app.use('/flows', handler());
    await app.listen(0, '127.0.0.1');
    listening.push(app.getHttpServer());
    return clientOf(`${await app.getUrl()}/flows`);
  };

  it.each([
    ['node:http', () => listen(handler({ basePath: '/flows' }), '/flows')],
    ['Express', () => listen(express().use('/flows', handler()), '/flows')],
    [
      'Express, after its JSON parser',
      () => listen(express().use(express.json()).use('/flows', handler()), '/flows'),
    ],
    ['Nest on Express', nest()],
    ['Nest on Fastify', nest(() => new FastifyAdapter())],
  ])('works in %s', async (_, start) => {
    const api = await start();
    expect((await api.post('/orders/runs', { input: { total: 1 }, runId: 'a/b' })).status).toBe(
      202,
    );
    expect((await api.watch('/orders/runs/a%2Fb/events')).at(-1).status).toBe(
      'IDLE_WITH_PENDING_REQUESTS',
    );
    expect((await api.raw('GET', '/other')).status).toBe(404);
  });

  it("leaves the application's own routes to it", async () => {
    const app = express()
      .use(handler({ inspector: false, token: 's3cret' }))
      .get('/', (_, response) => response.send('home'));
    expect((await (await listen(app)).raw('GET', '/')).body).toBe('home');
  });
});

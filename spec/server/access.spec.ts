import { once } from 'node:events';
import { createServer } from 'node:http';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Test } from '@nestjs/testing';
import express from 'express';
import { createHandler, serve } from 'superstep/server';
import { chain, failureOf, output, thrownBy } from '../support/helpers';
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
    [{ 'x-forwarded-proto': 'https' }, 403],
    [{ 'x-real-ip': '203.0.113.9' }, 403],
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

  it('refuses to start behind a public origin', async () => {
    const error = await failureOf(serving([], { origins: ['https://ops.example'] }));
    expect(error.message).toContain('Set token or authorize');
  });

  it.each([
    [{}, 'Set token or authorize'],
    [{ identify: () => 'ann', metadata: () => ({ tenant: 'a' }) }, 'Set token or authorize'],
    [{ token: undefined }, 'token is undefined'],
    [{ token: '' }, 'token is empty'],
    [{ token: undefined, authorize: () => true }, 'token is undefined'],
  ])('is not mounted (%#)', (options, message) => {
    expect(thrownBy(() => createHandler({ workflows: [], ...options }))).toMatchObject({
      code: 'INVALID_OPTION',
      message: expect.stringContaining(message),
    });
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

it('lets no resume or replay bring answers that the hook would refuse', async () => {
  const workflow = orders();
  const [{ requestId }] = (await workflow.run({ total: 1 }, { runId: 'r' })).getPendingRequests();
  const replay = `/orders/checkpoints/${(await workflow.checkpoints.list('r')).at(-1).checkpointId}/replay`;
  const authorize = jest.fn((_, { operation }) => operation !== 'answerRequest');
  const api = await serving([workflow], { authorize });
  const responses = { [requestId]: { approved: true } };
  const replies = [
    await api.post('/orders/runs/r/resume', { responses }),
    await api.post(replay, { responses }),
    await api.post(replay, { reuseApprovals: true }),
    await api.post(replay, {}),
  ];
  expect(replies.map(({ status }) => status)).toEqual([403, 403, 403, 202]);
  expect(authorize.mock.calls[1][1]).toMatchObject({ runId: 'r', requestId });
});

it.each([
  [{ workflows: [orders(), orders()] }, 'WORKFLOW_DUPLICATION'],
  [{ workflows: [chain([output()], { name: undefined }).build()] }, 'INVALID_OPTION'],
  [{ workflows: [chain([output()])] }, 'INVALID_OPTION'],
  [{ token: '' }, 'INVALID_OPTION'],
  [{ token: undefined }, 'INVALID_OPTION'],
  [{ metadata: { tenant: 'a' } }, 'INVALID_OPTION'],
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
  const handler = (options = {}) =>
    createHandler({ workflows: [orders()], authorize: () => true, ...options });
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
    const long = await api.raw('POST', '/api/workflows/orders/runs', {
      headers: { 'content-type': 'application/json' },
      body: '{"input":{"total":9123456789012345671}}',
    });
    expect(long).toMatchObject({ status: 400, body: { issues: [{ path: 'input.total' }] } });
  });

  it("leaves the application's own routes to it", async () => {
    const app = express()
      .use(handler({ inspector: false, token: 's3cret' }))
      .get('/', (_, response) => response.send('home'));
    expect((await (await listen(app)).raw('GET', '/')).body).toBe('home');
  });
});

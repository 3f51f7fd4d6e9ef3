import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Test } from '@nestjs/testing';
import { AppModule } from '../../samples/nest-app/app.module';
import { Payments } from '../../samples/nest-app/payments';
import { collect, gate, tempFolder } from '../support/helpers';
import { eventsOf } from '../support/sse';
import { compileInto, startNode } from './processes';

const LARGE = { orderId: 'A-1', cents: 9900 };

function client(url) {
  const post = async (path, body, headers = {}) => {
    const response = await fetch(url + path, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify(body),
    });
    return { status: response.status, ...(await response.json()) };
  };
  const open = (runId, last?) =>
    fetch(`${url}/${runId}/events`, { headers: last ? { 'last-event-id': last } : {} });
  const watch = async (runId, last?) => (await collect(eventsOf(await open(runId, last)))).events;
  return { post, open, watch };
}

describe.each([
  ['Express', ExpressAdapter],
  ['Fastify', FastifyAdapter],
])('on %s', (_, Adapter) => {
  let app;
  async function start(payments = new Payments()) {
    const module = await Test.createTestingModule({ imports: [AppModule] })
      .overrideProvider(Payments)
      .useValue(payments)
      .compile();
    app = module.createNestApplication(new Adapter(), { forceCloseConnections: true });
    await app.listen(0, '127.0.0.1');
    return client(`${await app.getUrl()}/refunds`);
  }
  beforeEach(() => (process.env.RUNS_DIR = tempFolder()));
  afterEach(() => app.close());

  it('asks, restarts, takes the answer, and streams on from Last-Event-ID', async () => {
    const before = await start();
    const { runId } = await before.post('', LARGE);
    const first = await before.watch(runId);
    const { requestId, data } = first.find(({ type }) => type === 'request_info');
    expect([data, first.at(-1).status]).toEqual([LARGE, 'IDLE_WITH_PENDING_REQUESTS']);
    await app.close();

    const after = await start();
    const answer = await after.post(`/${runId}/requests/${requestId}`, { approved: true });
    expect(answer).toEqual({ status: 202, runId });
    const second = await after.watch(runId, first.at(-1).id);
    const ids = [...first, ...second].filter(({ seq }) => seq).map(({ id }) => Number(id));
    expect(ids).toEqual(ids.map((_, at) => at + 1));
    expect(second.find(({ type }) => type === 'output').data).toBe('refunded 9900 cents for A-1');
    const repeat = await after.post(`/${runId}/requests/${requestId}`, { approved: false });
    expect(repeat).toMatchObject({ status: 409, code: 'UNKNOWN_REQUEST', alreadyAnswered: true });
  });

  it('stops nothing when a client disconnects', async () => {
    const paid = gate();
    const refund = jest.fn(() => paid.opened);
    const { post, open, watch } = await start({ refund });
    const { runId } = await post('', { orderId: 'A-2', cents: 5 });
    for await (const { type } of eventsOf(await open(runId))) if (type === 'status') break;
    await post('', {});
    paid.open('paid');
    expect((await watch(runId)).at(-1).status).toBe('IDLE');
    expect(refund).toHaveBeenCalledTimes(1);
  });

  it('answers refusals with 400, 404 and 409', async () => {
    const { post, open, watch } = await start();
    const key = { 'idempotency-key': 'r' };
    await post('', LARGE, key);
    const { requestId } = (await watch('r')).find(({ type }) => type === 'request_info');
    expect([
      await post('', { cents: -1, orderId: 'A' }),
      await post(`/r/requests/${requestId}`, { approved: 'yes' }),
      await post('/r/requests/__proto__', { approved: true }),
      await post('/none/requests/1', { approved: true }),
      await post('', LARGE, key),
    ]).toMatchObject([
      { status: 400, code: 'INVALID_INPUT', issues: [{ path: 'cents' }] },
      { status: 400, code: 'INVALID_RESPONSE', issues: [{ path: 'approved' }] },
      { status: 404, code: 'UNKNOWN_REQUEST' },
      { status: 404, code: 'UNKNOWN_RUN' },
      { status: 409, code: 'RUN_EXISTS' },
    ]);
    expect([(await open('none')).status, (await open('r', 'x')).status]).toEqual([404, 400]);
  });
});

it('finishes a run under way when its process gets SIGTERM', async () => {
  const env = { RUNS_DIR: tempFolder(), PORT: '0' };
  const main = join(compileInto(tempFolder()), 'nest-app/main.js');
  const preload = pathToFileURL(join(__dirname, 'slow-timers.mjs')).href;
  const launch = async () => {
    const program = startNode(['--import', preload, main], env);
    let text = '';
    program.child.stdout.on('data', (chunk) => (text += chunk));
    await program.printed('<requestId>');
    const stop = () => (program.child.kill('SIGTERM'), program.ended);
    return { ...client(/http\S+refunds/.exec(text)[0]), stop };
  };
  const first = await launch();
  const { runId } = await first.post('', { orderId: 'A-3', cents: 5 });
  await first.stop();
  const second = await launch();
  const statuses = (await second.watch(runId)).flatMap(({ status }) => status ?? []);
  await second.stop();
  expect(statuses).toEqual(['IN_PROGRESS', 'IDLE']);
});

import { InMemoryCheckpointStorage } from 'superstep';
import { ScanCursor } from '../../lib/server/scan-cursor';
import { chain, output } from '../support/helpers';
import { orders, serving, stored } from './support';

const metadata = ({ headers }) => ({ tenant: headers['x-tenant'] });
const [ANN, BOB] = ['ann', 'bob'].map((name) => ({ 'x-tenant': name }));
const input = { total: 5 };
const idsOf = ({ items }) => items.map(({ runId }) => runId);

async function desk(options = {}, storage?) {
  const workflow = orders(storage);
  const run = await workflow.run(input, { runId: 'r', metadata: { tenant: 'ann', shop: 'east' } });
  const [{ requestId }] = run.getPendingRequests();
  const { checkpointId } = (await workflow.checkpoints.list('r')).at(-1);
  const api = await serving([workflow], { metadata, ...options });
  const metadataOf = async ({ body }) => (await workflow.runs.get(body.runId)).metadata;
  return { workflow, api, requestId, checkpointId, metadataOf };
}

it("overrules the body's metadata in a start and a replay", async () => {
  const { api, checkpointId, metadataOf } = await desk();
  const forged = { tenant: 'bob', label: 'x' };
  const replay = `/orders/checkpoints/${checkpointId}/replay`;
  const replies = [
    await api.post('/orders/runs', { input, metadata: forged }, ANN),
    await api.post(replay, { metadata: forged }, ANN),
    await api.post(replay, {}, ANN),
  ];
  expect(await Promise.all(replies.map(metadataOf))).toEqual([
    { tenant: 'ann', label: 'x' },
    { tenant: 'ann', label: 'x' },
    { tenant: 'ann', shop: 'east' },
  ]);
});

it("answers every route on another caller's run as it does once the run is gone", async () => {
  const { workflow, api, requestId, checkpointId } = await desk();
  const ids = { workflow: 'orders', runId: 'r', requestId, checkpointId };
  const { paths } = (await api.raw('GET', '/openapi.json', { headers: BOB })).body;
  const calls = Object.entries(paths)
    .filter(([path]) => /{(runId|checkpointId)}/.test(path))
    .flatMap(([path, methods]) => Object.keys(methods).map((method) => [method, path]));
  const tryAll = async (caller) => {
    const replies = [];
    for (const [method, path] of calls) {
      const fields = path.endsWith('{requestId}') ? { response: { approved: true } } : {};
      const { status, body } = await api.raw(
        method.toUpperCase(),
        path.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(ids[name])),
        {
          headers: { ...caller, 'content-type': 'application/json' },
          body: method === 'post' ? JSON.stringify(fields) : undefined,
        },
      );
      replies.push({ status, body });
    }
    return replies;
  };
  const { seq } = await workflow.runs.get('r');
  const foreign = await tryAll(BOB);
  expect(foreign.map(({ status }) => status)).toEqual(Array(11).fill(404));
  expect([(await workflow.runs.get('r')).seq, (await workflow.runs.list()).length]).toEqual([
    seq,
    1,
  ]);
  await workflow.runs.delete('r');
  expect(await tryAll(BOB)).toEqual(foreign);
});

it('lets a caller list, answer and follow their own runs, and no others', async () => {
  const { workflow, api, requestId } = await desk();
  await workflow.run(input, { runId: 'unowned' });
  const listed = async (path, caller) => idsOf((await api.get(path, caller)).body);
  for (const path of ['/orders/runs', '/orders/requests']) {
    expect([await listed(path, ANN), await listed(path, BOB)]).toEqual([['r'], []]);
  }
  expect(await listed('/orders/runs?status=IDLE', ANN)).toEqual([]);
  const path = `/orders/runs/r/requests/${encodeURIComponent(requestId)}`;
  await api.post(path, { response: { approved: true } }, ANN);
  expect((await api.watch('/orders/runs/r/events', ANN)).at(-1).status).toBe('IDLE');
});

it("keeps callers' idempotency keys apart", async () => {
  const { api } = await desk();
  const start = async (caller, runId?) =>
    (await api.post('/orders/runs', { input, runId }, { ...caller, 'idempotency-key': 'k' })).body;
  const [first, repeat, other] = [await start(ANN), await start(ANN), await start(BOB)];
  expect([repeat.runId === first.runId, other.runId === first.runId]).toEqual([true, false]);
  expect((await start(BOB, first.runId)).code).toBe('RUN_EXISTS');
});

it.each([
  [undefined, 403],
  [null, 403],
  [{}, 403],
  [{ tenant: undefined }, 403],
  [{ tenant: 'ann', user: '' }, 403],
  [{ tenant: 7 }, 500],
  ['ann', 500],
])('fails closed when the hook gives %j', async (given, status) => {
  const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
  const { api } = await desk({ metadata: async () => given });
  const replies = [
    await api.get('/orders/runs'),
    await api.get('/orders/runs/r'),
    await api.post('/orders/runs', { input }),
  ];
  warn.mockRestore();
  expect(replies.map((reply) => reply.status)).toEqual([status, status, status]);
});

it('does not take a failing store for a missing run', async () => {
  const storage = new InMemoryCheckpointStorage();
  const { api } = await desk({}, storage);
  jest.spyOn(storage, 'read').mockRejectedValue(new Error('down'));
  expect((await api.get('/orders/runs', ANN)).status).toBe(503);
});

describe("a list among many of another caller's runs", () => {
  const workflow = stored(chain([output()]));
  const own = ['a1', 'a2', 'a3', 'z1', 'z2'];
  beforeAll(async () => {
    const foreign = Array.from({ length: 1100 }, (_, at) => `private-${at}`);
    for (const runId of [...own, ...foreign]) {
      const tenant = own.includes(runId) ? 'ann' : 'bob';
      await workflow.run(1, { runId, metadata: { tenant } });
    }
  });

  async function pagesOf(api, query) {
    const pages = [];
    do {
      const cursor = pages.length > 0 ? `&cursor=${pages.at(-1).nextCursor}` : '';
      pages.push((await api.get(`/test/runs?${query}${cursor}`, ANN)).body);
    } while (pages.at(-1).nextCursor);
    return pages;
  }

  it('gives each run once, reads a bounded number for a page, and shows no other id', async () => {
    const api = await serving([workflow], { metadata });
    const get = jest.spyOn(workflow.runs, 'get');
    await api.get('/test/runs?limit=3', ANN);
    expect(get).toHaveBeenCalledTimes(503);
    get.mockRestore();
    const pages = await pagesOf(api, 'limit=2&order=oldest');
    expect(pages.map(idsOf)).toEqual([['a1', 'a2'], ['a3'], [], ['z1', 'z2']]);
    const parts = pages.flatMap(({ nextCursor = '' }) => nextCursor.split('.'));
    expect(parts.map((part) => Buffer.from(part, 'base64url')).join()).not.toContain('private');
    expect((await api.get('/test/runs?cursor=a1', ANN)).status).toBe(400);
  });

  it('keeps the place of each process, though they share no key', () => {
    let Other;
    jest.isolateModules(
      () => ({ ScanCursor: Other } = jest.requireActual('../../lib/server/scan-cursor')),
    );
    const first = new ScanCursor(undefined).next('a3', 'private-1');
    expect(new Other(first).runId).toBe('a3');
    const second = new Other(first).next(undefined, 'private-2');
    expect([new ScanCursor(second).runId, new Other(second).runId]).toEqual([
      'private-1',
      'private-2',
    ]);
    expect(new ScanCursor(new Other(second).next('z1', 'z1')).runId).toBe('z1');
  });

  it('goes newest first too', async () => {
    const pages = await pagesOf(await serving([workflow], { metadata }), 'limit=50');
    expect(pages.flatMap(idsOf)).toEqual(own.toReversed());
  });
});

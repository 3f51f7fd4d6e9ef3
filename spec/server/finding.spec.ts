import { InMemoryCheckpointStorage } from 'superstep';
import { Asker, chain, node } from '../support/helpers';
import { serving, stored } from './support';

const idsOf = ({ body }) => body.items.map(({ runId }) => runId).join('');

/** Runs d, c, b and a, in that order. Each has the label `stage`, and asks twice. */
async function desk() {
  const storage = new InMemoryCheckpointStorage();
  const label = (stage, ctx) => {
    ctx.label('stage', stage);
    ctx.sendMessage(1);
    ctx.sendMessage(2);
  };
  const open = () => stored(chain([node('label', label), new Asker()]), storage);
  const workflow = open();
  for (const runId of 'dcba') {
    const metadata = { shop: runId < 'c' ? 'east' : 'west', 'a]=[b': '&=' };
    await workflow.run('ac'.includes(runId) ? 'paid' : 'new', { runId, metadata });
  }
  return { workflow, api: await serving([open()]), other: await serving([open()]) };
}

it('lists and counts by status, metadata, labels and time', async () => {
  const { workflow, api } = await desk();
  await workflow.runs.cancel('d');
  const odd = `${encodeURIComponent('metadata[a]=[b]')}=${encodeURIComponent('&=')}`;
  for (const [query, ids] of [
    ['status=CANCELLED', 'd'],
    ['hasPendingRequests=true', 'abc'],
    ['metadata[shop]=east', 'ab'],
    ['labels[stage]=paid', 'ac'],
    ['metadata[shop]=east&labels[stage]=paid', 'a'],
    ['metadata[stage]=paid', ''],
    ['metadata[__proto__]=x', ''],
    [odd, 'abcd'],
    ['createdAfter=2001-01-01T00:00%2B02:00', 'abcd'],
    ['createdBefore=2001-01-01T00:00:00.000Z', ''],
  ]) {
    const { count } = (await api.get(`/test/count?${query}`)).body;
    const listed = idsOf(await api.get(`/test/runs?${query}`));
    expect([query, listed, count]).toEqual([query, ids, ids.length]);
  }
  const tags = { metadata: { shop: 'east' }, labels: { stage: 'paid' } };
  expect((await api.get('/test/runs')).body.items[0]).toMatchObject(tags);
  expect((await api.get('/test/runs/a')).body).toMatchObject(tags);
  expect(idsOf(await api.get('/test/requests?metadata[shop]=west&labels[stage]=paid'))).toBe('cc');
});

it('refuses a bad filter, and names it', async () => {
  const { api } = await desk();
  for (const [path, named] of [
    ['runs?metadata=east', 'metadata[key]=text'],
    ['runs?labels[a]=1&labels[a]=2', 'given once'],
    ['runs?createdAfter=2030-01-01T09:00', 'createdAfter'],
    ['count?createdBefore=2030-02-31T09:00Z', 'createdBefore'],
    ['count?hasPendingRequests=false', 'hasPendingRequests'],
    ['count?status=DONE', 'status'],
    ['count?limit=1', 'limit'],
    ['requests?status=IDLE', 'status'],
    ['requests?cursor=missing', 'cursor'],
    ['runs/a/wait?timeoutMs=60001', 'timeoutMs'],
  ]) {
    const { body } = await api.get(`/test/${path}`);
    expect(body).toMatchObject({ code: 'INVALID_OPTION', detail: expect.stringContaining(named) });
  }
});

it.each([
  ['runs?limit=2', 'ab', 'cd'],
  ['requests?limit=3', 'aab', 'ccd'],
])('goes on from %s on another server, after the last run is deleted', async (path, one, two) => {
  const { workflow, api, other } = await desk();
  const first = await api.get(`/test/${path}`);
  await workflow.runs.delete('b');
  const next = `${path}&cursor=${first.body.nextCursor}`;
  expect([idsOf(first), idsOf(await other.get(`/test/${next}`))]).toEqual([one, two]);
});

it("takes a run's id as the cursor", async () => {
  const { api } = await desk();
  expect(idsOf(await api.get('/test/runs?cursor=b'))).toBe('cd');
});

it('asks authorize about the operation whose data a count or a wait shows', async () => {
  const { workflow } = await desk();
  const authorize = (_, { operation }) => !['listRuns', 'getRun'].includes(operation);
  const api = await serving([workflow], { authorize });
  for (const path of ['count', 'runs/a/wait'])
    expect((await api.get(`/test/${path}`)).status).toBe(403);
});

it("refuses a run's id as the cursor of requests", async () => {
  const { api } = await desk();
  expect((await api.get('/test/requests?cursor=b')).body.code).toBe('INVALID_OPTION');
});

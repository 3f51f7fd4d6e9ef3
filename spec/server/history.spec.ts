import { InMemoryCheckpointStorage } from 'superstep';
import { fakeClock, settle } from '../support/fake-clock';
import { chain, gate, output, tag } from '../support/helpers';
import { serving, stored } from './support';

/** Serves a finished run. `trouble` is called ahead of the store's read number `at` of each request. */
async function troubled() {
  const storage = new InMemoryCheckpointStorage();
  const workflow = stored(chain([tag('a'), output()]), storage);
  await workflow.run('', { runId: 'r' });
  const api = await serving([workflow]);
  const read = storage.read.bind(storage);
  const spy = jest.spyOn(storage, 'read');
  const page = (at?, trouble?) => {
    let count = 0;
    spy.mockClear().mockImplementation(async (...args) => {
      if (count++ === at) await trouble();
      return read(...args);
    });
    return api.get('/test/runs/r/history?order=oldest&limit=5&cursor=1');
  };
  const { body: whole } = await page();
  expect(whole.items.map(({ seq }) => seq)).toEqual([2, 3, 4, 5, 6]);
  expect(spy).toHaveBeenCalled();
  return { page, whole, reads: [...spy.mock.calls.keys()] };
}

it('gives the whole page, whichever read of the store takes an hour', async () => {
  const { page, whole, reads } = await troubled();
  fakeClock();
  for (const at of reads) {
    const [reached, release] = [gate(), gate()];
    const answer = page(at, () => (reached.open(), release.opened));
    await reached.opened;
    jest.advanceTimersByTime(3_600_000);
    await settle();
    release.open();
    expect((await answer).body).toEqual(whole);
  }
});

it('gives 503 and no shorter page, whichever read of the store fails', async () => {
  const { page, reads } = await troubled();
  for (const at of reads) {
    expect((await page(at, () => Promise.reject(new Error('down')))).status).toBe(503);
  }
});

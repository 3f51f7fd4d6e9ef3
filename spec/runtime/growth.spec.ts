import { InMemoryCheckpointStorage, Message } from 'superstep';
import { serving, stored } from '../server/support';
import { chain, collect, failureOf, gate, node, output } from '../support/helpers';

let openings = 0;

@Message('growth.row', { encode: ({ id }: Row) => id, decode: (id) => (openings++, new Row(id)) })
class Row {
  constructor(readonly id) {}
}

it('reads a part of the state as a copy, through appends, maps and classes', async () => {
  const write = node('write', (_, ctx) => {
    ctx.state.set('rows', [{ tags: ['a'] }]);
    ctx.state.append('rows', new Map([[7, new Date(0)]]));
    ctx.sendMessage(0);
  });
  const read = node('read', (_, { state }) => {
    state.append('rows', new Row(3));
    state.get('rows', [0, 'tags']).push('changed');
    const paths = [
      [0, 'tags'],
      [1, 7],
      [2, 'id'],
      ['length'],
      [3],
      [0, 'constructor'],
      [0, 'x', 'y'],
    ];
    state.set('found', [...paths.map((path) => state.get('rows', path)), state.get('none', [0])]);
  });
  const { found } = (await stored(chain([write, read])).run(0)).getState();
  expect(found).toEqual([['a'], new Date(0), 3, 3, ...Array(4).fill(undefined)]);
});

it('opens a table once, however many elements read a row of it', async () => {
  const ids = [...Array(200).keys()];
  const list = node(
    'list',
    (_, ctx) => (
      ctx.state.set(
        'rows',
        ids.map((id) => new Row(id)),
      ),
      ctx.sendMessage(ids)
    ),
  );
  const worker = node('worker', (at, ctx) => ctx.sendMessage(ctx.state.get('rows', [at]).id));
  openings = 0;
  const result = await stored(chain([list]).addMapEdges(list, worker, output())).run(0);
  expect(result.getOutputs()).toEqual([ids]);
  expect(openings).toBeLessThan(5 * ids.length);
});

it('refuses a map whose elements would each store a copy of one large object', async () => {
  const shared = { text: 'x'.repeat(1e6) };
  const list = node('list', (_, ctx) =>
    ctx.sendMessage(Array.from({ length: 600 }, (_, page) => ({ page, shared }))),
  );
  const workflow = stored(
    chain([list]).addMapEdges(
      list,
      node('worker', () => {}),
      output(),
    ),
  );
  expect(await failureOf(workflow.run(0))).toMatchObject({
    code: 'ROUTING_FAILED',
    message: expect.stringContaining('Put the shared part in ctx.state'),
  });
});

/** A finished run `r` of `count` supersteps, and the characters of each read of its log from then on. */
async function loop(count, work) {
  const storage = new InMemoryCheckpointStorage();
  const step = node(
    'step',
    (left, ctx) => (work(ctx, left), left > 1 && ctx.sendMessage(left - 1)),
  );
  const workflow = stored(chain([step], { maxIterations: Infinity }).addEdge(step, step), storage);
  await workflow.run(count, { runId: 'r' });
  const [reads, read] = [[], storage.read.bind(storage)];
  storage.read = async (...values) => {
    const page = await read(...values);
    reads.push(page.reduce((sum, { text }) => sum + text.length, 0));
    return page;
  };
  return { workflow, reads };
}

it('reads a long log of large records in pages of bounded size', async () => {
  const { workflow, reads } = await loop(120, (ctx, left) =>
    ctx.state.set('text', String(left).repeat(100_000)),
  );
  const [oldest, newest] = [
    await workflow.checkpoints.list('r'),
    await workflow.checkpoints.list('r', { newestFirst: true }),
  ];
  expect([oldest.length, newest.reverse()]).toEqual([121, oldest]);
  expect((await collect(workflow.runs.watch('r'))).events.at(-1).status).toBe('IDLE');
  expect(Math.max(...reads)).toBeLessThan(15e6);
});

it("reads a run's log about once for a client that keeps up with its events", async () => {
  const { workflow, reads } = await loop(1500, (ctx) => ctx.yieldOutput('x'.repeat(2000)));
  const total = () => reads.splice(0).reduce((sum, size) => sum + size, 0);
  const { events } = await collect(workflow.runs.watch('r'));
  const once = total();
  expect(await (await serving([workflow])).watch('/test/runs/r/events')).toHaveLength(
    events.length,
  );
  expect(total()).toBeLessThan(1.5 * once);
});

describe('inputs for a busy run', () => {
  function busy() {
    const storage = new InMemoryCheckpointStorage();
    const release = gate();
    const take = node('take', async (text, ctx) => (await release.opened, ctx.yieldOutput(text)));
    const open = () => chain([take], { queueInputs: true }).withCheckpointing(storage).build();
    return { storage, release, open };
  }
  const texts = (name, count) => Array.from({ length: count }, (_, at) => `${name}${at}`);

  it.each(['its own', 'another'])('are each read a few times, in %s process', async (which) => {
    const { storage, release, open } = busy();
    const holder = open();
    const sender = which === 'another' ? open() : holder;
    const head = jest.spyOn(storage, 'head');
    const { runId } = await holder.runs.start('first');
    for (const input of texts('input', 200)) await sender.runs.resume({ runId, input });
    const heads = await Promise.all(head.mock.results.map(({ value }) => value));
    // Reading all at each input would make 20,000. A collection may make it read all once more.
    expect(heads.flatMap(({ inbox }) => inbox).length).toBeLessThan(4000);
    release.open();
    const result = await holder.runs.wait(runId);
    expect(result.getOutputs()).toEqual(['first', ...texts('input', 200)]);
    await Promise.all([holder, sender].map(({ runs }) => runs.shutdown()));
  });

  it('are not taken for those of a deleted run with the same id', async () => {
    const { storage, open } = busy();
    const [writer, reader] = [open(), open()];
    const key = { workflow: writer.name, runId: 'same' };
    for (const name of ['old', 'new']) {
      await writer.runs.enqueue('first', { runId: 'same', at: new Date(9e12) });
      await storage.acquire(key, { holder: 'other', ttlMs: 60_000 }, true);
      for (const input of texts(name, 12)) await writer.runs.resume({ runId: 'same', input });
      const pending = (await reader.runs.get('same')).getPendingInputs();
      expect(pending.slice(-12)).toEqual(texts(name, 12));
      await storage.delete(key, 'other');
    }
    await writer.runs.shutdown();
  });
});

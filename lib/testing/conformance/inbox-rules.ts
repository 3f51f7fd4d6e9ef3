import { live, mark, OWNER, record, same, type Rules } from './fixture';

export const inboxRules: Rules = {
  async 'post takes only the next position, held or not'(f) {
    await f.create();
    same(await f.other.post(f.run, 0, 'early'), false);
    same(await f.other.post(f.run, 2, 'late'), false);
    same(await f.other.post(f.run, 1, 'one'), true);
    same(await f.store.post(f.run, 1, 'again'), false);
    await f.store.release(f.run, OWNER);
    same(await f.store.post(f.run, 2, 'two'), true);
    same(await f.other.head(f.run), { length: 1, posted: 2, inbox: ['one', 'two'] });
  },

  async 'entries keep their order'(f) {
    const inbox = Array.from({ length: 12 }, (_, at) => `entry ${20 - at}`);
    await f.create();
    for (const [at, text] of inbox.entries()) await f.store.post(f.run, at + 1, text);
    same(await f.other.head(f.run), { length: 1, posted: 12, inbox });
  },

  async 'append drops the entries that were read, and positions go on'(f) {
    await f.create();
    for (const position of [1, 2, 3]) await f.other.post(f.run, position, `entry ${position}`);
    await f.append(record(1), mark({ inboxRead: 2 }));
    await f.append(record(2), mark({ inboxRead: 2 }));
    same(await f.other.head(f.run), { length: 3, posted: 3, inbox: ['entry 3'] });
    await f.append(record(3), mark({ inboxRead: 3 }));
    same(await f.other.head(f.run), { length: 4, posted: 3, inbox: [] });
    same(await f.other.post(f.run, 1, 'stale'), false);
    same(await f.other.post(f.run, 4, 'entry 4'), true);
    same(await f.store.head(f.run), { length: 4, posted: 4, inbox: ['entry 4'] });
  },

  async 'head leaves out the entries up to a position, whatever their size'(f) {
    const inbox = [10, 5000, 20, 3000, 3000, 30].map((size, at) => `${at}`.repeat(size));
    await f.create();
    for (const [at, text] of inbox.entries()) await f.other.post(f.run, at + 1, text);
    for (const read of [0, 2, 4]) {
      await f.append(record(read / 2 + 1), mark({ inboxRead: read }));
      for (const after of [0, 1, 3, 5, 6, Number.MAX_SAFE_INTEGER])
        same((await f.other.head(f.run, after))?.inbox, inbox.slice(Math.max(read, after)));
    }
    const { mail } = await f.store.renew(f.run.workflow, [f.run.runId], live(OWNER));
    same(mail, [{ runId: f.run.runId, posted: 6, inbox: inbox.slice(4) }]);
  },

  async 'a refused append drops nothing'(f) {
    await f.create();
    await f.other.post(f.run, 1, 'entry');
    same(await f.store.append(f.run, record(2), mark({ inboxRead: 1 }), OWNER), false);
    same(await f.store.append(f.run, record(1), mark({ inboxRead: 1 }), 'rival'), false);
    same(await f.other.head(f.run), { length: 1, posted: 1, inbox: ['entry'] });
  },

  async 'entries outlast a snapshot, a truncation and a change of holder'(f) {
    await f.create();
    await f.other.post(f.run, 1, 'entry');
    await f.append(record(1, { snapshot: true }));
    await f.store.truncate(f.run, 1);
    await f.other.acquire(f.run, live('rival'), true);
    same(await f.other.head(f.run), { length: 2, posted: 1, inbox: ['entry'] });
  },
};

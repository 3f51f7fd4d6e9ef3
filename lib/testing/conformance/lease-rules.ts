import { brief, lapse, live, mark, OWNER, record, same, type Rules } from './fixture';

export const leaseRules: Rules = {
  async 'create takes the lease, which keeps others out'(f) {
    await f.create();
    same(await f.other.acquire(f.run, live('rival'), false), false);
    same(await f.other.renew(f.run, live('rival')), false);
    same(await f.other.append(f.run, record(1), mark(), 'rival'), false);
    await f.append(record(1));
  },

  async 'a holder may acquire again, which sets a new term'(f) {
    await f.create();
    same(await f.store.acquire(f.run, brief(OWNER), false), true);
    await lapse();
    same(await f.other.acquire(f.run, live('rival'), false), true);
  },

  async 'force takes a live lease and fences its holder'(f) {
    await f.create();
    same(await f.other.acquire(f.run, live('rival'), true), true);
    same(await f.store.append(f.run, record(1), mark(), OWNER), false);
    same(await f.store.append(f.run, record(1, { snapshot: true }), mark(), OWNER), false);
    same(await f.store.renew(f.run, live(OWNER)), false);
    same(await f.store.acquire(f.run, live(OWNER), false), false);
    same(await f.other.append(f.run, record(1), mark(), 'rival'), true);
  },

  async 'anyone may take a lapsed lease, which fences its holder'(f) {
    await f.create(f.run, mark(), brief(OWNER));
    await lapse();
    same(await f.other.acquire(f.run, live('rival'), false), true);
    same(await f.store.append(f.run, record(1), mark(), OWNER), false);
    same(await f.store.renew(f.run, live(OWNER)), false);
    same(await f.store.acquire(f.run, live('third'), false), false);
  },

  async 'a lapsed lease that nobody took still appends and renews'(f) {
    await f.create(f.run, mark(), brief(OWNER));
    await lapse();
    await f.append(record(1));
    same(await f.store.renew(f.run, live(OWNER)), true);
    same(await f.other.acquire(f.run, live('rival'), false), false);
  },

  async 'release frees the run and fences its holder'(f) {
    await f.create();
    await f.store.release(f.run, OWNER);
    same(await f.store.renew(f.run, live(OWNER)), false);
    same(await f.store.append(f.run, record(1), mark(), OWNER), false);
    same(await f.other.acquire(f.run, live('rival'), false), true);
  },

  async 'a release by anyone else does nothing'(f) {
    await f.create();
    await f.other.release(f.run, 'rival');
    same(await f.other.acquire(f.run, live('rival'), false), false);
    await f.append(record(1));
  },

  async 'one holder has a separate lease on each run'(f) {
    await f.create();
    await f.create(f.key('second'));
    await f.store.release(f.key('second'), OWNER);
    same(await f.other.acquire(f.run, live('rival'), false), false);
    same(await f.other.acquire(f.key('second'), live('rival'), false), true);
    await f.append(record(1));
  },
};

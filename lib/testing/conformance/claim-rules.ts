import { setTimeout } from 'node:timers/promises';
import type { ClaimedRun } from '../../checkpoints/storage-work';
import {
  ALL,
  brief,
  lapse,
  live,
  mark,
  OWNER,
  QUEUED,
  record,
  renews,
  RESTING,
  same,
  WORKER,
  type Fixture,
  type Rules,
} from './fixture';

const countsOf = (claimed: readonly ClaimedRun[]) =>
  Object.fromEntries(claimed.map(({ runId, takeovers }) => [runId, takeovers]));

/** Lets the brief leases on `runIds` lapse and takes them over, so many times. */
async function takeOver(f: Fixture, times: number, runIds = ['run']): Promise<void> {
  for (let count = 1; count <= times; count++) {
    await lapse();
    const claimed = await f.claim(brief(`worker ${count}`));
    same(countsOf(claimed), Object.fromEntries(runIds.map((id) => [id, count])));
  }
}

export const claimRules: Rules = {
  async 'claim takes the runs that have work and no live lease, of one workflow'(f) {
    await f.create(f.key('held'));
    await f.create(f.key('own'), mark(), live(WORKER));
    await f.create(f.key('lapsed'), mark(), brief(OWNER));
    await f.create({ workflow: `${f.workflow} too`, runId: 'elsewhere' }, mark(), brief(OWNER));
    await f.create(f.key('lapsed at rest'), RESTING, brief(OWNER));
    await f.leave('released', mark({ status: 'INTERRUPTED' }));
    await f.leave('resting', RESTING);
    await f.enqueue('queued');
    await lapse();
    same(await f.claimIds(), ['lapsed', 'released', 'queued']);
    same(await f.claimIds({}, 'rival'), []);
    same(await f.store.acquire(f.key('queued'), live('rival'), false), false);
    same(await f.store.append(f.key('lapsed'), record(1), mark(), OWNER), false);
    same(await f.store.append(f.key('lapsed'), record(1), mark(), WORKER), true);
  },

  async 'a run that is not due has work only while its inbox has something'(f) {
    await f.leave('run', RESTING);
    await f.store.post(f.run, 1, 'entry');
    same(await f.claimIds(), ['run']);
    await f.store.post(f.run, 2, 'entry');
    same(await f.claimIds({}, 'rival'), []);
    await f.store.append(f.run, record(2), { ...RESTING, inboxRead: 1, releases: true }, WORKER);
    same(await f.claimIds(), ['run']);
    await f.store.append(f.run, record(3), { ...RESTING, inboxRead: 2, releases: true }, WORKER);
    same(await f.claimIds(), []);
  },

  async 'a claim has the head, and the whole log from the last snapshot or none of it'(f) {
    const tail = [record(2, { snapshot: true }), record(3, { checkpoint: true }), record(4)];
    await f.create();
    for (const position of [1, 2]) await f.store.post(f.run, position, `entry ${position}`);
    for (const next of [record(1), ...tail]) await f.append(next, mark({ inboxRead: 1 }));
    await f.store.release(f.run, OWNER);
    const claimed = await f.claim();
    const head = { length: 5, posted: 2, inbox: ['entry 2'] };
    const records = claimed[0]?.records.length ? tail : [];
    same(claimed, [{ runId: 'run', takeovers: 0, head, records }]);
  },

  async 'a takeover is the claim of a lapsed lease that another holder never released'(f) {
    for (const id of ['lapsed', 'released', 'acquired'])
      await f.create(f.key(id), mark(), brief(OWNER));
    await f.create(f.key('own'), mark(), brief(WORKER));
    await f.enqueue('queued');
    await lapse();
    await f.store.release(f.key('released'), OWNER);
    await f.store.acquire(f.key('acquired'), live('rival'), false);
    await f.store.release(f.key('acquired'), 'rival');
    same(countsOf(await f.claim()), { lapsed: 1, released: 0, acquired: 0, own: 0, queued: 0 });
  },

  async 'only progress sets the count of takeovers back'(f) {
    const ids = ['stuck', 'progressed'];
    for (const id of ids) await f.create(f.key(id), mark(), brief(OWNER));
    await takeOver(f, 2, ids);
    const progress = mark({ hasProgressed: true });
    same(await f.store.append(f.key('stuck'), record(1), progress, OWNER), false);
    await f.store.append(f.key('stuck'), record(1), mark(), 'worker 2');
    await f.store.append(f.key('progressed'), record(1), progress, 'worker 2');
    for (const id of ids) await f.store.release(f.key(id), 'worker 2');
    same(countsOf(await f.claim()), { stuck: 2, progressed: 0 });
  },

  async 'the range of takeovers counts this claim, and filters before the limit'(f) {
    await f.create(f.key('twice'), mark(), brief(OWNER));
    await takeOver(f, 1, ['twice']);
    await f.create(f.key('once'), mark(), brief(OWNER));
    await f.enqueue('never');
    await lapse();
    same(await f.claimIds({ takeovers: [3, ALL] }), []);
    same(await f.claimIds({ takeovers: [0, 0], limit: 1 }), ['never']);
    same(await f.claimIds({ takeovers: [0, 1], limit: 1 }), ['once']);
    same(countsOf(await f.claim(live(WORKER), { takeovers: [2, 2] })), { twice: 2 });
  },

  async 'each of the first five takeovers doubles the lease, whoever takes or renews it'(f) {
    const ids = ['renewed', 'acquired', 'progressed', 'claimed'];
    for (const id of ids) await f.create(f.key(id), mark(), brief(OWNER));
    // With no end to the doubling, the last of these leases would not lapse in time.
    await takeOver(f, 8, ids);
    const lease = { holder: 'worker 8', ttlMs: 100 };
    const began = performance.now();
    await f.store.append(
      f.key('progressed'),
      record(1),
      mark({ hasProgressed: true }),
      lease.holder,
    );
    await f.store.renew(f.workflow, ['renewed', 'progressed'], lease);
    await f.store.acquire(f.key('acquired'), { ...lease, holder: 'rival' }, true);
    await f.store.release(f.key('claimed'), lease.holder);
    await f.claim(lease, { takeovers: [1, ALL] });
    await setTimeout(lease.ttlMs + 50);
    const unheld = await f.unheld(ids);
    // A machine that has stalled for the whole of the long lease cannot tell the two apart.
    const hasStalled = performance.now() - began > 30 * lease.ttlMs;
    same(hasStalled ? unheld.filter((id) => id === 'progressed') : unheld, ['progressed']);
  },

  async 'a holder that shuns a run passes it over, and others do not'(f) {
    for (const id of ['run', 'next']) await f.enqueue(id);
    await f.store.release(f.run, 'rival', true);
    await f.claim(live(WORKER), { limit: 1 });
    await f.store.release(f.run, WORKER, true);
    same(await f.claimIds({ limit: 1 }), ['next']);
    same((await f.backlog()).hasWork, false);
    same((await f.backlog(QUEUED.at, 'rival')).hasWork, true);
    // One name may be part of another.
    for (const holder of ['rival', 'work', 'worker "2"']) {
      same(await f.claimIds({}, holder), ['run']);
      await f.store.release(f.run, holder);
    }
    same(await f.claimIds(), []);
    same(await f.store.acquire(f.run, live(WORKER), false), true);
    same(await renews(f.other, f.run, live(WORKER)), true);
  },

  async 'shunning ends with the next record or inbox entry'(f) {
    for (const id of ['posted', 'appended', 'untouched']) {
      await f.create(f.key(id), mark(), live(WORKER));
      await f.store.release(f.key(id), WORKER, true);
    }
    await f.store.post(f.key('posted'), 1, 'entry');
    await f.store.acquire(f.key('appended'), live(OWNER), false);
    await f.append(record(1), mark(), f.key('appended'));
    await f.store.release(f.key('appended'), OWNER);
    same(await f.claimIds(), ['posted', 'appended']);
  },

  async 'the last 64 holders that shun a run are remembered'(f) {
    await f.enqueue('run');
    const holders = Array.from({ length: 65 }, (_, at) => `worker ${at}`);
    for (const holder of holders) {
      await f.store.acquire(f.run, live(holder), false);
      await f.store.release(f.run, holder, true);
    }
    const workflows = holders.slice(1).map((holder) => ({ workflow: f.workflow, holder }));
    const polled = await f.other.poll({ now: QUEUED.at, workflows, runs: [] });
    same(
      polled.workflows,
      workflows.map(() => ({ hasWork: false, lines: [] })),
    );
  },
};

import assert from 'node:assert/strict';
import {
  brief,
  EPOCH,
  FINISHED,
  lapse,
  live,
  mark,
  OWNER,
  QUEUED,
  record,
  RESTING,
  same,
  WORKER,
  type Fixture,
  type Rules,
} from './fixture';

const statsOf = (f: Fixture, now = EPOCH) => f.other.stats(f.workflow, now);

/** Expects the oldest work to date from within `action`, by the store's clock. */
async function expectDueSince(f: Fixture, action: () => Promise<unknown>): Promise<void> {
  await lapse();
  const before = await f.now();
  await action();
  const after = await f.now();
  await lapse();
  const { oldestDueAt = NaN } = await statsOf(f);
  const isWithin = oldestDueAt >= before - 1 && oldestDueAt <= after + 2;
  assert.ok(isWithin, `oldestDueAt is ${oldestDueAt}, and not from ${before} to ${after}.`);
}

export const pollRules: Rules = {
  async 'each answer is in the place of its question'(f) {
    await f.enqueue('run');
    await f.leave('resting', RESTING);
    const asked = [f.workflow, `${f.workflow} too`, f.workflow];
    const polled = await f.other.poll({
      now: EPOCH,
      workflows: asked.map((workflow) => ({ workflow, holder: WORKER })),
      runs: ['resting', 'missing', 'run', 'resting'].map((id) => f.key(id)),
    });
    same(polled.workflows, [
      { hasWork: true, lines: [] },
      { hasWork: false, lines: [] },
      { hasWork: true, lines: [] },
    ]);
    same(
      polled.runs.map((run) => run?.length),
      [2, undefined, 1, 2],
    );
    assert.equal(polled.runs[1], undefined);
    same(await f.other.poll({ now: EPOCH, workflows: [], runs: [] }), { workflows: [], runs: [] });
    same(await f.claimIds(), ['run']);
  },

  async 'a pulse follows the log, the mark, the inbox and the lease'(f) {
    await f.create();
    await f.append(record(1));
    const pulse = { length: 2, posted: 0, status: 'IN_PROGRESS', due: true, hasInbox: false };
    same(await f.pulse(), { ...pulse, isHeld: true });
    await f.store.post(f.run, 1, 'entry');
    await f.store.acquire(f.run, brief(OWNER), false);
    await lapse();
    same(await f.pulse(), { ...pulse, posted: 1, hasInbox: true, isHeld: false });
    await f.append(record(2), { ...FINISHED, inboxRead: 1, releases: true });
    const last = { length: 3, posted: 1, status: 'IDLE', due: false };
    same(await f.pulse(), { ...last, hasInbox: false, isHeld: false });
  },

  async 'hasWork says whether a claim would find a run'(f) {
    const expectWork = async (hasWork: boolean) => same((await f.backlog()).hasWork, hasWork);
    await f.create();
    await expectWork(false);
    await f.store.acquire(f.run, brief(OWNER), false);
    await lapse();
    await expectWork(true);
    await f.append(record(1), { ...RESTING, releases: true });
    await expectWork(false);
    await f.store.post(f.run, 1, 'entry');
    await expectWork(true);
    await f.claim();
    await expectWork(false);
  },

  async 'nextDueAt is the first dueAt after now'(f) {
    for (const ms of [30, 10, 20]) await f.enqueue(`in ${ms}`, { ...QUEUED, dueAt: EPOCH + ms });
    await f.leave('not due', { ...RESTING, dueAt: EPOCH + 5 });
    same(await f.backlog(), { hasWork: false, lines: [], nextDueAt: EPOCH + 10 });
    same(await f.backlog(EPOCH + 10), { hasWork: true, lines: [], nextDueAt: EPOCH + 20 });
    same(await f.backlog(EPOCH + 30), { hasWork: true, lines: [] });
  },

  async 'oldestFinishedAt is the oldest last record of the IDLE and CANCELLED runs'(f) {
    await f.leave('resting', RESTING);
    await f.leave('failed', { ...FINISHED, status: 'FAILED' });
    same(await f.backlog(), { hasWork: false, lines: [] });
    await f.leave('idle', { ...FINISHED, at: EPOCH + 20 });
    await f.leave('cancelled', { ...FINISHED, status: 'CANCELLED', at: EPOCH + 10 });
    same((await f.backlog()).oldestFinishedAt, EPOCH + 10);
    await f.store.delete(f.key('cancelled'), OWNER);
    same((await f.backlog()).oldestFinishedAt, EPOCH + 20);
  },

  async 'stats counts the runs of each status that has any'(f) {
    same(await statsOf(f), { counts: {} });
    await f.create();
    await f.create({ workflow: `${f.workflow} too`, runId: 'elsewhere' });
    for (const id of ['a', 'b', 'c']) await f.leave(id, FINISHED);
    same(await statsOf(f), { counts: { IN_PROGRESS: 1, IDLE: 3 } });
    await f.append(record(1), RESTING);
    await f.store.delete(f.key('a'), OWNER);
    await f.store.purge(f.workflow, EPOCH, 1);
    same(await statsOf(f), { counts: { IDLE_WITH_PENDING_REQUESTS: 1, IDLE: 1 } });
  },

  async 'a run has waited since its work arrived'(f) {
    await f.leave('run', RESTING);
    await expectDueSince(f, async () => {
      await f.store.post(f.run, 1, 'entry');
    });
    const stats = await statsOf(f);
    await f.store.post(f.run, 2, 'entry');
    await f.enqueue('newer', { ...QUEUED, at: await f.now() }, { priority: 1 });
    same((await statsOf(f)).oldestDueAt, stats.oldestDueAt);
  },

  async 'work that arrives after a lease has lapsed dates from its arrival'(f) {
    await f.create(f.run, RESTING, brief(OWNER));
    await expectDueSince(f, () => f.store.post(f.run, 1, 'entry'));
  },

  async 'a run in a line has waited since it was put there'(f) {
    await f.create();
    await expectDueSince(f, () => f.append(record(1), { ...QUEUED, line: 'a', releases: true }));
  },

  async 'a run has waited since its lease ended, shunned or not'(f) {
    await f.create();
    await expectDueSince(f, () => f.store.release(f.run, OWNER, true));
    await expectDueSince(f, () => f.store.acquire(f.run, brief(WORKER), false));
    await f.store.acquire(f.run, live(OWNER), false);
    same((await statsOf(f)).oldestDueAt, undefined);
  },

  async 'a run has waited since its dueAt'(f) {
    const dueAt = (await f.now()) + 3_600_000;
    await f.enqueue('run', { ...QUEUED, dueAt });
    await f.leave('later', mark({ dueAt: dueAt + 1 }));
    same((await statsOf(f, dueAt - 1)).oldestDueAt, undefined);
    same((await statsOf(f, dueAt + 5)).oldestDueAt, dueAt);
  },
};

import assert from 'node:assert/strict';
import type { RunStatus } from '../../index';
import type { RunMark } from '../../checkpoints/storage';
import {
  ALL,
  brief,
  EPOCH,
  lapse,
  mark,
  OWNER,
  QUEUED,
  record,
  RESTING,
  same,
  WORKER,
  type Rules,
} from './fixture';

/** The last moment that a `Date` can hold. */
const END_OF_TIME = 8.64e15;

const sleeping = (ms: number) => mark({ status: 'SLEEPING', dueAt: EPOCH + ms });
/** A run that asks, and has a deadline or a timer as well. */
const asking = (ms: number) =>
  mark({ status: 'IDLE_WITH_PENDING_REQUESTS', hasPendingRequests: true, dueAt: EPOCH + ms });

export const timerRules: Rules = {
  async 'a resting run has work from its dueAt on'(f) {
    await f.leave('asking', asking(20));
    await f.leave('sleeping', sleeping(10));
    same(await f.backlog(EPOCH + 9), { hasWork: false, lines: [], nextDueAt: EPOCH + 10 });
    same(await f.claimIds({ now: EPOCH + 9 }), []);
    same(await f.claimIds({ now: EPOCH + 10 }), ['sleeping']);
    same(await f.backlog(EPOCH + 19), { hasWork: false, lines: [], nextDueAt: EPOCH + 20 });
    same((await f.backlog(EPOCH + 20)).hasWork, true);
    same(await f.claimIds({ now: EPOCH + 20 }), ['asking']);
  },

  async 'a dueAt may be any moment that a Date can hold'(f) {
    await f.leave('last', mark({ status: 'SLEEPING', dueAt: END_OF_TIME }));
    await f.leave('zero', mark({ status: 'SLEEPING', dueAt: 0 }));
    await f.leave('first', mark({ status: 'SLEEPING', dueAt: -END_OF_TIME }));
    same(await f.claimIds({ now: END_OF_TIME - 1 }), ['zero', 'first']);
    same((await f.backlog()).nextDueAt, END_OF_TIME);
    same(await f.claimIds({ now: END_OF_TIME }), ['last']);
  },

  async 'a run that goes back to sleep waits again, for the same dueAt or another'(f) {
    const rest = (index: number, last: RunMark) =>
      f.store.append(f.run, record(index), { ...last, inboxRead: 1, releases: true }, WORKER);
    await f.leave('run', sleeping(10));
    await f.store.post(f.run, 1, 'entry');
    same(await f.claimIds(), ['run']);
    await rest(2, sleeping(10));
    same(await f.backlog(), { hasWork: false, lines: [], nextDueAt: EPOCH + 10 });
    same(await f.claimIds({ now: EPOCH + 10 }), ['run']);
    await rest(3, sleeping(20));
    same(await f.backlog(EPOCH + 10), { hasWork: false, lines: [], nextDueAt: EPOCH + 20 });
    same(await f.claimIds({ now: EPOCH + 20 }), ['run']);
    await rest(4, RESTING);
    same(await f.backlog(), { hasWork: false, lines: [] });
    same(await f.claimIds({ now: END_OF_TIME }), []);
  },

  async 'a run that was woken stays due until its next record'(f) {
    await f.leave('run', sleeping(0));
    same(await f.claimIds(), ['run']);
    await f.store.release(f.run, WORKER);
    same((await f.claim(brief('rival'))).length, 1);
    await lapse();
    same(await f.claimIds(), ['run']);
  },

  async 'a look at a later time hides no dueAt from a look at an earlier one'(f) {
    await f.leave('run', sleeping(10));
    same((await f.backlog(EPOCH + 10)).hasWork, true);
    await f.other.stats(f.workflow, EPOCH + 10);
    same(await f.backlog(), { hasWork: false, lines: [], nextDueAt: EPOCH + 10 });
  },

  async 'isResting claims only runs that sleep or ask, and filters before the limit'(f) {
    const others: RunStatus[] = ['IN_PROGRESS', 'UNDOING', 'INTERRUPTED', 'FAILED', 'IDLE'];
    await f.enqueue('urgent', { ...QUEUED, dueAt: EPOCH }, { priority: 1 });
    for (const status of others) await f.leave(status, mark({ status, hasPendingRequests: true }));
    await f.leave('sleeping', sleeping(0));
    await f.leave('too early', sleeping(1));
    await f.leave('no timer', RESTING);
    await f.leave('asking', asking(0));
    await f.leave('mail', sleeping(1));
    await f.store.post(f.key('mail'), 1, 'entry');
    same(await f.claimIds({ isResting: true, limit: 1 }), ['sleeping']);
    same(await f.claimIds({ isResting: true }), ['asking', 'mail']);
    same(await f.claimIds({ isResting: false, limit: 1 }), ['urgent']);
    same(await f.claimIds(), others);
  },

  async 'isResting holds among the runs that were taken over'(f) {
    await f.create(f.key('working'), mark(), brief(OWNER));
    await f.create(f.key('sleeping'), sleeping(0), brief(OWNER));
    await lapse();
    await f.claim(brief('rival'));
    await lapse();
    same(await f.claimIds({ isResting: true, takeovers: [2, ALL] }), ['sleeping']);
  },

  async 'SLEEPING and UNDOING runs are found and counted, and are not finished'(f) {
    await f.leave('sleeping', sleeping(10));
    await f.leave('undoing', mark({ status: 'UNDOING' }));
    same(await f.ids({ status: 'SLEEPING' }), ['sleeping']);
    same(await f.ids({ status: 'UNDOING' }), ['undoing']);
    same(await f.other.count(f.workflow, { status: 'SLEEPING' }), 1);
    same((await f.other.stats(f.workflow, EPOCH)).counts, { SLEEPING: 1, UNDOING: 1 });
    const pulse = await f.pulse(f.key('sleeping'));
    same([pulse?.status, pulse?.due], ['SLEEPING', true]);
    same((await f.backlog()).oldestFinishedAt, undefined);
    same(await f.store.purge(f.workflow, EPOCH + 20, 10), 0);
    same(await f.claimIds(), ['undoing']);
  },

  async "a swap that only reads tells the store's present time, which all its users share"(f) {
    const read = async () => (await f.other.swap([{ name: 'clock', expected: '', text: '' }])).now;
    const first = await read();
    await lapse();
    const [second, third] = [await f.now(), await read()];
    assert.ok(first < second && second <= third, `The times are ${first}, ${second}, ${third}.`);
  },
};

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { add, DONE, fileStore, idsIn, key } from '../checkpoints/file-support';
import { compiled, ROOT } from '../processes/compile';

const children = [];
afterEach(() => children.splice(0).forEach((child) => child.kill('SIGKILL')));

/** Starts a process for each role, all at the same moment. */
async function start(root, roles, count) {
  // In the repository, the program would load dist/ as `superstep`.
  const program = join(compiled(), 'file-racer.cjs');
  cpSync(join(__dirname, 'support/file-racer.cjs'), program);
  const racers = roles.map((role) => {
    const values = [root, role, `holder ${children.length}`, count];
    const child = fork(program, values, {
      env: { ...process.env, NODE_PATH: join(ROOT, 'node_modules') },
      stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
    });
    children.push(child);
    let printed = '';
    child.stdout.on('data', (text) => (printed += text));
    const ended = Promise.all([once(child, 'exit'), once(child.stdout, 'end')]);
    return { child, ended: ended.then(([[code]]) => ({ code, lines: printed.split('\n') })) };
  });
  await Promise.all(racers.map(({ child }) => once(child, 'message')));
  for (const { child } of racers) child.send('go');
  return racers;
}

/** Gives what the processes have won. */
async function race(root, roles, count) {
  const ends = await Promise.all((await start(root, roles, count)).map(({ ended }) => ended));
  expect(ends.map(({ code }) => code)).toEqual(roles.map(() => 0));
  return ends.flatMap(({ lines }) => lines.slice(0, -1));
}

const numbered = (count, name) => Array.from({ length: count }, (_, at) => name(at));

describe('processes that share a file store', () => {
  it('claim each run once, while the index is compacted under them', async () => {
    const { root, open, paths } = fileStore();
    const claims = await race(root, Array(4).fill('enqueueAndWork'), 150);
    expect(claims.sort()).toEqual(numbered(150, (at) => `claimed r${at}`).sort());
    expect((await open().stats('test', 2)).counts).toEqual({ IDLE: 150 });
    expect(paths(/0000000001\.map$/)).toEqual([]);
  });

  it('never both change a cell from the same text', async () => {
    const { root, paths } = fileStore();
    const numbers = await race(root, Array(4).fill('count'), 300);
    expect(numbers.map(Number).sort((a, b) => a - b)).toEqual(numbered(1200, (at) => at + 1));
    expect(paths(/\.map/)).toHaveLength(1);
  });

  it('purge each run once, and none that has taken input', async () => {
    const { root, open } = fileStore();
    const storage = open();
    await Promise.all(numbered(300, (at) => add(storage, `r${at}`, DONE)));
    const wins = await race(root, ['post', 'post', 'purge', 'purge'], 300);
    const posted = wins.filter((one) => one !== 'purged').map((one) => one.split(' ')[1]);
    expect([wins.length, (await idsIn(open())).sort()]).toEqual([300, posted.sort()]);
  });

  it('leave an index that agrees with the runs, whenever they are killed', async () => {
    const { root, open } = fileStore();
    const survivor = open();
    const runs = numbered(12, (at) => key(`r${at}`));
    for (let round = 0; round < 4; round++) {
      const racers = await start(root, Array(3).fill('churn'), runs.length);
      await Promise.all(
        racers.map(({ child, ended }) => Promise.race([once(child.stdout, 'data'), ended])),
      );
      for (const { child, ended } of racers) {
        await idsIn(survivor);
        await sleep(Math.random() * 100);
        child.kill('SIGKILL');
        expect((await ended).code).toBe(null);
      }
      // A folder whose row was never written is noticed after a second.
      await sleep(1100);
      const pulses = (await survivor.poll({ now: 2, workflows: [], runs })).runs;
      const stored = runs.map(({ runId }, at) => ({ runId, ...pulses[at] }));
      const statuses = (rows) => rows.map(({ runId, status }) => `${runId} ${status}`).sort();
      for (const storage of [survivor, open()]) {
        const rows = await storage.list('test', { limit: 99 });
        expect(statuses(rows)).toEqual(statuses(stored.filter(({ status }) => status)));
      }
      const query = { now: 2, limit: 99, takeovers: [0, 999] };
      const claimed = await survivor.claim('test', { holder: 'survivor', ttlMs: 0 }, query);
      const due = stored.filter(({ due, hasInbox }) => due || hasInbox);
      const idsOf = (all) => all.map(({ runId }) => runId).sort();
      expect(idsOf(claimed)).toEqual(idsOf(due));
    }
  });
});

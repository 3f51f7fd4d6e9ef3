import { setTimeout as sleep } from 'node:timers/promises';
import { LOCAL_PLACES, Site, until } from '../processes/child';
import { expectStableKeys, killRepeatedly, SEED, seeded } from '../processes/kills';
import { workflowsOn } from '../processes/program/workflows';
import { newDatabase } from '../services/support/database';
import { chain, collect, never, node } from '../support/helpers';

jest.setTimeout(30 * 60_000);

const PLACES = {
  ...LOCAL_PLACES,
  postgres: async () => ({ kind: 'postgres', at: await newDatabase() }),
};

const report = (what, figures) => process.stdout.write(`${what}: ${JSON.stringify(figures)}\n`);

test('four workers finish 1,000 runs once each, while they are killed and one is frozen', async () => {
  const [RUNS, COUNT, KILL_EVERY_MS, FROZEN_MS] = [1000, 10, 3000, 15_000];
  const site = new Site(await PLACES.postgres());
  const workflow = workflowsOn(site.storage).countdown();
  await leaveForRecovery(site, RUNS, COUNT);

  const failures = [];
  const spawn = () => site.spawn({ settings: { stepMs: 1000 } });
  const employ = (worker) => {
    const work = worker.call('recoverForEver', 'countdown');
    work.catch((error) => worker.process.signalCode === 'SIGKILL' || failures.push(error));
    return worker;
  };
  const [sleeper, ...victims] = (await Promise.all([0, 1, 2, 3].map(spawn))).map(employ);
  const runsOf = (trace, isBy) => new Set(trace.filter(isBy).map(({ runId }) => runId));
  const bySleeper = ({ pid }) => pid === sleeper.process.pid;

  let frozenAt, thawedAt;
  const freeze = async () => {
    await until(() => runsOf(site.trace(), bySleeper).size >= 100, 100);
    sleeper.process.kill('SIGSTOP');
    frozenAt = site.trace().length;
    await sleep(FROZEN_MS);
    thawedAt = site.trace().length;
    sleeper.process.kill('SIGCONT');
  };
  const random = seeded(SEED);
  let kills = 0;
  const kill = async () => {
    const countOf = async (status) => (await workflow.runs.list({ status })).length;
    while (failures.length === 0 && (await countOf('IDLE')) + (await countOf('FAILED')) < RUNS) {
      await sleep(KILL_EVERY_MS);
      const at = Math.floor(random() * victims.length);
      await victims[at].kill();
      kills++;
      victims[at] = employ(await spawn());
    }
  };
  await Promise.all([freeze(), kill()]);

  expect(failures).toEqual([]);
  const runs = await workflow.runs.list();
  expect(runs).toHaveLength(RUNS);
  const expected = Array.from({ length: COUNT }, (_, at) => COUNT - at);
  for (const { runId } of runs) {
    const { events } = await collect(workflow.runs.watch(runId));
    const ends = events.filter(({ type, status }) => type === 'failed' || status === 'IDLE');
    const outputs = events.filter(({ type }) => type === 'output').map(({ data }) => data);
    expect([runId, ends, outputs]).toMatchObject([runId, [{ status: 'IDLE' }], expected]);
  }
  const trace = site.trace();
  const held = runsOf(trace.slice(0, frozenAt), bySleeper);
  const isTaken = (entry) => held.has(entry.runId) && !bySleeper(entry);
  const takenFromFrozen = runsOf(trace.slice(frozenAt, thawedAt), isTaken).size;
  expect(takenFromFrozen).toBeGreaterThan(0);
  const started = expectStableKeys(trace);
  report('workers', {
    runs: RUNS,
    kills,
    takenFromFrozen,
    started,
    reruns: trace.length - started,
  });
});

/** Starts runs whose first step outlasts this process's shutdown, as in a deployment. */
async function leaveForRecovery(site, runs, input) {
  const stuck = node('count', never);
  const workflow = chain([stuck], { name: 'countdown' })
    .addEdge(stuck, stuck)
    .withCheckpointing(site.storage)
    .build();
  for (let number = 0; number < runs; number++) await workflow.runs.start(input);
  await workflow.runs.shutdown();
}

describe.each(Object.entries(PLACES))('the %s store', (kind, newPlace) => {
  test('300 kills lose nothing and repeat nothing that was saved', async () => {
    const figures = await killRepeatedly(new Site(await newPlace()), 300);
    report(`kills, ${kind}`, { seed: SEED, ...figures });
  });

  test('10,000 waiting runs hold no memory and no timer', async () => {
    const child = await new Site(await newPlace()).spawn({ traced: false });
    const { bytes, timers } = await child.call('leaveWaiting', 10_000);
    report(`waiting, ${kind}`, { runs: 10_000, heapGrowthBytes: bytes, timers });
    // Less than a run's id would take. The file store keeps its index in memory, with a row for every run.
    expect(bytes / 10_000).toBeLessThan(kind === 'file' ? 1000 : 50);
    // A pool has one timer for each idle connection.
    expect(timers).toBeLessThanOrEqual(kind === 'postgres' ? 10 : 0);
  });
});

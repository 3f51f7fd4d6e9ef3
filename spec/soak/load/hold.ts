/** Keeps `runs` runs open for `seconds`, accounts for each, prints a report, and must then end. */
import assert from 'node:assert/strict';
import { getEventListeners } from 'node:events';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { openStore } from '../../processes/program/stores';
import { drive } from './drive';
import { heapBytes, holdings } from './gauges';
import { ALL_KINDS, endOf, idOf, mixOn, ORDERS, planOf } from './mix';
import { driveOrder, ordersOn } from './orders';
import { isStoreFault, lapses, storeFaults } from './outage';

const settings = JSON.parse(process.argv[2]);
const { place, runs, seconds } = settings;
const SAMPLES = 20;

/** Only the first few are kept, so that they cannot fill the heap. */
const problems = { count: 0, first: [] };
function note(what, error) {
  if (problems.count++ < 10) problems.first.push(`${what}: ${error.code} ${error.message}`);
}
process.on('warning', (warning) => {
  if (isStoreFault(warning)) storeFaults.add();
  else if (warning.name !== 'ExperimentalWarning') note('warning', warning);
});

async function hasWork(storage, workflow) {
  const workflows = [{ workflow, holder: 'rival' }];
  return (await storage.poll({ now: Date.now(), workflows, runs: [] })).workflows[0].hasWork;
}

async function hold(storage, rival) {
  const [workflow, afar] = [mixOn(storage), mixOn(storage)];
  const [orders, ordersAfar] = [ordersOn(storage), ordersOn(storage)];
  orders.runs.work();
  const { signal } = new AbortController();
  const ended = Object.fromEntries(ALL_KINDS.map((kind) => [kind, 0]));
  /** For each kind, the most that a run took beyond its two waits. */
  const overrunMs = { ...ended };
  const working = new Set();
  let [started, events, isOver] = [0, 0, false];
  const subscription = workflow.events$.subscribe(({ type, status, runId }) => {
    events++;
    if (type === 'status') working[status === 'IN_PROGRESS' ? 'add' : 'delete'](runId);
  });

  const keepOneOpen = async () => {
    while (!isOver) {
      const plan = planOf(settings, started++);
      const blame = (error) => note(`${idOf(plan.number)} (${plan.kind})`, error);
      const dueAt = Date.now() + plan.firstMs + plan.secondMs;
      const driving = ORDERS.includes(plan.kind)
        ? driveOrder({ orders, afar: ordersAfar }, plan)
        : drive({ workflow, afar, signal }, plan);
      await driving.catch(blame);
      ended[plan.kind]++;
      overrunMs[plan.kind] = Math.max(overrunMs[plan.kind], Date.now() - dueAt);
      // A call that has lost its run tells of no status.
      working.delete(idOf(plan.number));
    }
  };
  let [looks, isDrained] = [0, false];
  const look = async () => {
    if (!(await hasWork(rival, 'load'))) return;
    // An answer that is on its way to a resting run is work too, and no lapse.
    const keys = Array.from(working, (runId) => ({ workflow: 'load', runId }));
    const { runs: pulses } = await rival.poll({ now: Date.now(), workflows: [], runs: keys });
    lapses.add(pulses.filter((one) => one?.status === 'IN_PROGRESS' && !one.isHeld).length);
  };
  const lookForLapses = async () => {
    // A store's own methods reject with its driver's errors, which have no code of superstep's.
    for (; !isDrained; looks++, await sleep(1000)) await look().catch(() => storeFaults.add());
  };

  const delay = monitorEventLoopDelay({ resolution: 10 });
  delay.enable();
  const began = performance.now();
  // All at once, as after a restart.
  const lanes = Promise.all(Array.from({ length: runs }, keepOneOpen));
  const looking = lookForLapses();
  const samples = [];
  while (samples.length < SAMPLES) {
    await sleep(
      Math.max(0, began + ((samples.length + 1) * seconds * 1000) / SAMPLES - performance.now()),
    );
    samples.push({ at: Date.now(), heap: await heapBytes(1), working: working.size, started });
  }
  isOver = true;
  await lanes;
  isDrained = true;
  await looking;
  delay.disable();
  subscription.unsubscribe();

  const loopDelayP99Ms = Math.round(delay.percentile(99) / 1e6);
  const abortListeners = getEventListeners(signal, 'abort').length;
  const figures = {
    started,
    ended,
    events,
    lapses,
    storeFaults,
    looks,
    overrunMs,
    samples,
    loopDelayP99Ms,
  };
  return {
    workflows: [workflow, orders],
    others: [afar, ordersAfar],
    figures: { ...figures, abortListeners },
  };
}

/** Reads every run back, a page at a time, and gives their number. */
async function account({ runs }) {
  let count = 0;
  const check = async ({ runId, status: listed }) => {
    const number = Number(/\d+/.exec(runId)[0]);
    assert.equal(runId, idOf(number));
    const result = await runs.get(runId);
    const { status, error } = result;
    const end = { status, code: error?.code, outputs: result.getOutputs() };
    assert.deepEqual(end, endOf(planOf(settings, number)));
    const open = [
      ...result.getPendingRequests(),
      ...result.getPendingTimers(),
      ...result.getKeptSignals(),
    ];
    assert.deepEqual([listed, open], [status, []]);
  };
  for (let cursor, page; (page = await runs.list({ cursor, limit: 200 })).length > 0;) {
    await Promise.all(page.map((run) => check(run).catch((e) => note(run.runId, e))));
    count += page.length;
    cursor = page.at(-1).cursor;
  }
  return count;
}

async function main() {
  // Opens the handles of the output, which would otherwise count as leaks.
  for (const stream of [process.stdout, process.stderr]) stream.write('');
  await sleep(10);
  const heapBefore = await heapBytes();
  const before = holdings();

  const [storage, rival] = [openStore(place), openStore(place)];
  const { workflows, others, figures } = await hold(storage, rival);
  let [stored, abandoned] = [0, 0];
  for (const workflow of workflows) {
    stored += await account(workflow);
    abandoned += Number(await hasWork(rival, workflow.name));
  }
  // Measured while the workflow and the store are still in use, so that what they keep counts.
  const heapKept = (await heapBytes()) - heapBefore;
  for (const { runs } of [...workflows, ...others]) await runs.shutdown();
  await Promise.all([storage.close(), rival.close()]);

  // Sockets close a moment after their pool has ended.
  for (let tries = 0; tries < 50 && holdings().descriptors > before.descriptors; tries++) {
    await sleep(100);
  }
  const leaks = { before, after: holdings() };
  console.log(JSON.stringify({ ...figures, stored, abandoned, heapKept, problems, leaks }));
}

void main();

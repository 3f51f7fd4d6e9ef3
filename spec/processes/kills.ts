import { InMemoryCheckpointStorage } from 'superstep';
import { collect } from '../support/helpers';
import type { Site } from './child';
import { finishOrder, MARKERS, orderId, workflowsOn } from './program/workflows';

/** Some two thirds of the writes of one order, so most runs are killed more than once. */
const MOST_WRITES_PER_LIFE = 30;

export const SEED = Number(process.env.SUPERSTEP_SEED ?? 1);

/** Numbers from 0 to 1 that depend only on the seed. */
export function seeded(seed: number) {
  let state = seed;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Kills `kills` processes in turn while they work through orders, and checks every run. */
export async function killRepeatedly(site: Site, kills: number) {
  const random = seeded(SEED);
  const workflow = workflowsOn(site.storage).order();
  /** From `run label` to the length of the trace when it was first found in the store. */
  const savedAt = new Map();
  let current = 0;
  let midRun = 0;
  for (let kill = 0; kill < kills; kill++) {
    await killAtWork(await site.spawn(), current, random);
    const { length } = site.trace();
    const after = current > 0 ? orderId(current - 1) : undefined;
    const touched = await workflow.runs.list({ cursor: after });
    for (const { runId } of touched) {
      const records = await site.storage.read({ workflow: 'order', runId }, { limit: 10_000 });
      for (const label of records.flatMap(({ text }) => text.match(MARKERS) ?? [])) {
        if (!savedAt.has(`${runId} ${label}`)) savedAt.set(`${runId} ${label}`, length);
      }
      current = Number(runId);
    }
    if (touched.some(({ status }) => status !== 'IDLE')) midRun++;
  }
  await (await site.spawn()).call('workThrough', current, current);

  const trace = site.trace();
  expect(savedAt.size).toBeGreaterThan(0);
  const ranAgain = trace.filter(({ runId, label }, at) => at >= savedAt.get(`${runId} ${label}`));
  expect(ranAgain).toEqual([]);
  const distinct = expectStableKeys(trace);

  const undisturbed = workflowsOn(new InMemoryCheckpointStorage()).order();
  await finishOrder(undisturbed, 'run');
  const expected = await storyOf(undisturbed, 'run');
  for (let number = 0; number <= current; number++) {
    expect([number, await storyOf(workflow, orderId(number))]).toEqual([number, expected]);
  }
  return { kills, midRun, runs: current + 1, started: distinct, reruns: trace.length - distinct };
}

/** The moment is a write chosen by the seed, plus up to 2 ms, so that it also falls inside writes. */
async function killAtWork(child, first: number, random: () => number) {
  let writesLeft = 1 + Math.floor(random() * MOST_WRITES_PER_LIFE);
  const delayMs = random() * 2;
  child.on('write', () => {
    if (--writesLeft !== 0) return;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, delayMs);
    child.process.kill('SIGKILL');
  });
  await expect(child.call('workThrough', first, Infinity)).rejects.toThrow('ended with SIGKILL');
}

/** Each delivery and step has one key on all its attempts, and shares it with no other. */
export function expectStableKeys(trace): number {
  const countOf = (nameOf) => new Set(trace.map(nameOf)).size;
  const distinct = countOf(({ runId, label }) => `${runId} ${label}`);
  expect(countOf(({ runId, label, key }) => `${runId} ${label} ${key}`)).toBe(distinct);
  expect(countOf(({ key }) => key)).toBe(distinct);
  return distinct;
}

/** What a user can see of a run, less what an interruption may change. */
async function storyOf(workflow, runId: string) {
  const result = await workflow.runs.get(runId);
  const { events, error } = await collect(workflow.runs.watch(runId));
  const told = events.filter(({ type }) => type === 'output' || type === 'request_info');
  return {
    error,
    status: result.status,
    outputs: result.getOutputs(),
    events: told.map(({ type, executorId, data }) => [type, executorId, data]),
    checkpoints: (await workflow.checkpoints.list(runId)).map(({ kind }) => kind),
  };
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { LOCAL_PLACES } from '../processes/child';
import { compiled, ROOT } from '../processes/compile';
import { SEED } from '../processes/kills';
import { newDatabase, sql, terminateConnections } from '../services/support/database';
import { PostgresServer } from '../services/support/postgres-server';
import { installPrograms } from './programs';

const SECONDS = Number(process.env.SUPERSTEP_LOAD_SECONDS ?? 600);
const RUNS = Number(process.env.SUPERSTEP_LOAD_RUNS ?? 10_000);
/**
 * A run waits twice, so it lives for twice this on average: 250 runs start each second, or 167 where a
 * server needs part of the two cores. A faster pace only moves the runs into the worker's queue.
 */
const WAIT_MS = { sqlite: 20_000, postgres: 30_000 };
const DOWN_MS = 3000;
/** How long after a restart its effects may still show: a lease, and the repeats of what failed. */
const AFTERMATH_MS = 30_000;

jest.setTimeout((SECONDS + 20 * 60) * 1000);

const PLACES = {
  none: async () => undefined,
  memory: async () => ({ kind: 'memory' }),
  ...LOCAL_PLACES,
  postgres: async () => ({ kind: 'postgres', at: await newDatabase() }),
};

const report = (what, figures) => process.stdout.write(`${what}: ${JSON.stringify(figures)}\n`);

let child;
afterEach(() => child?.kill('SIGKILL'));

/** Gives the program's one line of figures. Nothing ends the process but its having nothing to do. */
async function figuresOf(program, settings) {
  const folder = installPrograms(compiled(), 'soak/load', 'processes/program');
  const main = join(folder, 'soak/load', program);
  child = spawn(
    process.execPath,
    ['--expose-gc', '--disable-warning=ExperimentalWarning', main, JSON.stringify(settings)],
    {
      env: { ...process.env, NODE_PATH: join(ROOT, 'node_modules') },
      stdio: ['ignore', 'pipe', 'inherit'],
    },
  );
  const exit = once(child, 'exit');
  const { value: line } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  const stuck = sleep(30_000, 'it did not end by itself', { ref: false });
  expect(await Promise.race([exit, stuck])).toEqual([0, null]);
  return JSON.parse(line);
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
const megabytes = (bytes) => Math.round(bytes / 1e5) / 10;

/** The most connections that the child had at once, asked until `work` settles. */
async function mostConnections(url, work) {
  let [most, isOver] = [0, false];
  const over = work.catch(() => {}).then(() => (isOver = true));
  while (!isOver) {
    // The database is away for a part of the time.
    most = Math.max(most, await connectionsTo(url).catch(() => 0));
    await Promise.race([over, sleep(5000, undefined, { ref: false })]);
  }
  return most;
}

async function connectionsTo(url) {
  const others = await sql(
    url,
    `SELECT FROM pg_stat_activity
     WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid()
       AND backend_type = 'client backend'`,
  );
  return others.length;
}

/** Stops the database as a crash would, halfway through. Gives the time in which that may be felt. */
async function restartHalfway(url) {
  await sleep((SECONDS * 1000) / 2, undefined, { ref: false });
  const from = Date.now();
  const folder = process.env.SUPERSTEP_POSTGRES_FOLDER;
  if (folder) {
    const server = new PostgresServer(folder);
    server.stop('immediate');
    await sleep(DOWN_MS);
    server.start();
  } else await terminateConnections(url);
  return { from, downMs: Date.now() - from, to: Date.now() + AFTERMATH_MS };
}

test.each(['sqlite', 'postgres'])(
  '10,000 concurrent runs on %s are all accounted for, and leak nothing',
  async (kind) => {
    const place = await PLACES[kind]();
    const waitMs = Number(process.env.SUPERSTEP_LOAD_WAIT_MS ?? WAIT_MS[kind]);
    const settings = { place, runs: RUNS, seconds: SECONDS, seed: SEED, waitMs };
    const holding = figuresOf('hold.js', settings);
    const [connections, outage] =
      kind === 'postgres'
        ? await Promise.all([mostConnections(place.at, holding), restartHalfway(place.at)])
        : [];
    const { samples, problems, leaks, ended, lapses, storeFaults, ...figures } = await holding;
    const isInOutage = (at) => outage !== undefined && at >= outage.from && at <= outage.to;

    // The first quarter is warm-up: the runs start together, and drift apart only in time.
    const steady = samples.slice(samples.length / 4).filter(({ at }) => !isInOutage(at));
    const [early, late] = [steady.slice(0, 5), steady.slice(-5)];
    const [heapEarly, heapLate] = [early, late].map((part) => median(part.map(({ heap }) => heap)));
    const leastWorking = Math.min(...steady.map(({ working }) => working));
    report(`load, ${kind}`, {
      seed: SEED,
      seconds: SECONDS,
      runs: figures.started,
      ended,
      events: figures.events,
      working: samples.map(({ working }) => working),
      heapMB: samples.map(({ heap }) => megabytes(heap)),
      heapKeptMB: megabytes(figures.heapKept),
      loopDelayP99Ms: figures.loopDelayP99Ms,
      lapsed: lapses.count,
      overrunMs: figures.overrunMs,
      downMs: outage?.downMs,
      storeFaults: storeFaults.count,
      lastFaultMs: outage && storeFaults.lastAt - outage.from,
      connections,
    });

    expect(problems).toEqual({ count: 0, first: [] });
    expect(figures).toMatchObject({ stored: figures.started, abandoned: 0 });
    expect(storeFaults.count > 0).toBe(outage !== undefined);
    for (const { firstAt, lastAt } of [storeFaults, lapses].filter(({ count }) => count > 0)) {
      expect([firstAt, lastAt].filter((at) => !isInOutage(at))).toEqual([]);
    }
    expect(Object.values(ended).reduce((sum, count) => sum + count)).toBe(figures.started);
    expect(Math.min(...Object.values(ended))).toBeGreaterThan(RUNS / 50);
    expect(leastWorking).toBeGreaterThan(RUNS / 2);
    expect(figures.looks).toBeGreaterThan(SECONDS / 4);

    expect(heapLate).toBeLessThan(heapEarly * 1.1);
    // The open runs hide a small leak, so this is measured without them. It is mostly code.
    expect(figures.heapKept).toBeLessThan(16e6);
    expect(leaks.after).toEqual(leaks.before);
    expect(figures.abortListeners).toBe(0);
    if (kind === 'postgres') {
      // The store's pool, its three other connections, and the one that looks for lapsed leases.
      expect(connections).toBeGreaterThan(0);
      expect(connections).toBeLessThanOrEqual(14);
      expect(await connectionsTo(place.at)).toBe(0);
    }
  },
);

test.each(Object.keys(PLACES))(
  'one run that loops at full speed (store: %s) delays the event loop by under 20 ms',
  async (kind) => {
    const seconds = Math.min(SECONDS / 6, 10);
    const figures = await figuresOf('loop.js', { place: await PLACES[kind](), seconds });
    report(`loop, ${kind}`, figures);
    expect(figures.supersteps).toBeGreaterThan(100);
    // A loop that never let go would leave no samples at all, and so no delay.
    expect(figures.samples).toBeGreaterThan((seconds * 1000) / 20);
    expect(figures.p99Ms).toBeLessThan(20);
  },
);

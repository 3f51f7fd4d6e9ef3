/** Starts the services, runs one folder's tests against them, and cleans up. Other arguments go to jest. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { postgres } from './postgres-server';
import { scratch } from './scratch';
import type { Service } from './service';
import { temporal } from './temporal-server';

/** Each of jest's workers gets its own, since a test may restart one. */
const SERVICES: Service[] = [postgres, temporal];
const MOST_WORKERS = 4;

/** The soak measures the event loop, so it has one. The other tests often wait, so they have more than there are cores. */
const workersFor = (folder: string) =>
  folder.endsWith('soak') ? 1 : Math.min(availableParallelism() + 1, MOST_WORKERS);

async function main(folder: string, jestArguments: string[]): Promise<number> {
  const cleanUps = [];
  const env = { ...process.env };
  let jest;
  let isInterrupted = false;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      isInterrupted = true;
      jest?.kill(signal);
    });
  }
  try {
    const onCleanUp = (undo) => cleanUps.unshift(undo);
    Object.assign(env, await scratch(onCleanUp));
    const byWorker = Array.from({ length: workersFor(folder) }, () => ({}));
    for (const own of byWorker)
      for (const start of SERVICES) Object.assign(own, await start(onCleanUp));
    env.SUPERSTEP_SERVICES = JSON.stringify(byWorker);
    execFileSync(process.execPath, [require.resolve('../../../lib/inspector/build.mjs')]);
    if (isInterrupted) return 1;
    const selection = ['--roots', folder, '--testPathIgnorePatterns', '/node_modules/'];
    const command = [
      require.resolve('jest/bin/jest'),
      ...selection,
      `--maxWorkers=${byWorker.length}`,
    ];
    jest = spawn(process.execPath, [...command, ...jestArguments], { env, stdio: 'inherit' });
    const [code] = await once(jest, 'exit');
    return code ?? 1;
  } finally {
    for (const undo of cleanUps) await Promise.resolve().then(undo).catch(report);
  }
}

function report(error: Error): void {
  console.error(error.message);
  process.exitCode = 1;
}

main(process.argv[2], process.argv.slice(3)).then((code) => (process.exitCode ||= code), report);

/** Starts the services, runs one folder's tests against them, and cleans up. Other arguments go to jest. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { postgres } from './postgres-server';
import { scratch } from './scratch';
import type { Service } from './service';
import { temporal } from './temporal-server';

const SERVICES: Service[] = [scratch, postgres, temporal];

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
    for (const start of SERVICES) Object.assign(env, await start((undo) => cleanUps.unshift(undo)));
    if (isInterrupted) return 1;
    const selection = ['--roots', folder, '--testPathIgnorePatterns', '/node_modules/'];
    // One file at a time, since a test may restart a service.
    const command = [require.resolve('jest/bin/jest'), ...selection, '--runInBand'];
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

import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const INSTALL_TIMEOUT_MS = 900_000;
/** Below a test's limit, so that a program that hangs is ended and shows what it printed. */
export const PROGRAM_TIMEOUT_MS = 110_000;

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

/** Gives the output. A failure shows it too, since compilers print their errors there. */
export function run(cwd, command, args, env = {}, timeout = INSTALL_TIMEOUT_MS): Promise<string> {
  const options = {
    cwd,
    env: { ...process.env, ...env },
    maxBuffer: 2 ** 26,
    timeout,
    killSignal: 'SIGKILL' as const,
  };
  return new Promise((resolve, reject) =>
    execFile(command, args, options, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    ),
  );
}

export const install = (project, args, env = {}) =>
  run(project, 'npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', ...args], env);

import { spawn } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tempFolder } from '../support/helpers';
import { installLibrary } from '../support/install';
import { root } from '../support/root';

export { root };

/** Builds the package apart from dist/, and gives the command's path. */
export function buildCommand() {
  const folder = tempFolder();
  installLibrary(folder);
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'), 'junction');
  return join(folder, 'dist/cli/main.js');
}

export function write(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** A user's folder, in which `packages` are installed. */
export function project(files, packages = []) {
  const folder = tempFolder();
  write(folder, { 'package.json': '{}', ...files });
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  for (const name of packages) {
    symlinkSync(join(root, 'node_modules', name), join(folder, 'node_modules', name), 'junction');
  }
  return folder;
}

const children = new Set();
afterAll(() => children.forEach((child) => child.kill('SIGKILL')));

/** Starts a program without the settings of whoever runs the tests. */
export function start(cwd, [program, ...args], env = {}) {
  const personal = /^(NO_COLOR|FORCE_COLOR|NODE_DISABLE_COLORS|CI|SUPERSTEP_.*|LANGFUSE_.*)$/;
  const inherited = Object.entries(process.env).filter(([name]) => !personal.test(name));
  const child = spawn(program, args, { cwd, env: { ...Object.fromEntries(inherited), ...env } });
  children.add(child);
  const output = { stdout: '', stderr: '' };
  const seen = { stdout: 0, stderr: 0 };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  }
  // This waits for every process that shares the pipes, so it also shows that none is left.
  const ended = new Promise((resolve) => child.on('close', (code) => resolve({ code, ...output })));

  /** Gives the match once it is written, after whatever was last waited for. */
  const waitOn = (name) => (pattern) =>
    new Promise((resolve, reject) => {
      const look = () => {
        const match = pattern.exec(output[name].slice(seen[name]));
        if (!match) return child[name].once('data', look);
        seen[name] += match.index + match[0].length;
        resolve(match);
      };
      look();
      ended.then(() => reject(new Error(`No ${pattern} in:\n${output.stdout}${output.stderr}`)));
    });
  return { child, ended, printed: waitOn('stdout'), told: waitOn('stderr') };
}

/** Gives the ways to call the command, which is built before the file's first test. */
export function useCommand() {
  let main;
  beforeAll(() => {
    main = buildCommand();
  });
  const argv = (...args) => [process.execPath, main, ...args];
  const begin = (cwd, args, env = {}) => start(cwd, argv(...args), env);
  const call = (cwd, args, stdin = '') => {
    const { child, ended } = begin(cwd, args);
    child.stdin.on('error', () => {}).end(stdin);
    return ended;
  };
  return { argv, begin, call };
}

export const jsonLines = (text) => text.trimEnd().split('\n').map(JSON.parse);

export const shellWords = (words) =>
  words.map((word) => `'${word.replaceAll("'", String.raw`'\''`)}'`).join(' ');

import { spawn } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { installLibrary, installProgram } from '../support/install';
import { root } from '../support/root';

export { root };
export const tsNode = require.resolve('ts-node/dist/bin.js');

const children = new Set();
afterAll(() => children.forEach((child) => child.kill('SIGKILL')));

/** Starts Node without the settings of whoever runs the tests. */
export function startNode(args, env = {}, cwd = root) {
  // With a provider's key, a sample would call a real model.
  const personal =
    /^(NO_COLOR|FORCE_COLOR|NODE_DISABLE_COLORS|CI|TERM|INIT_CWD)$|^(OPENAI|ANTHROPIC|AZURE|LLM|LANGFUSE|GUARDRAILS)_/;
  const inherited = Object.entries(process.env).filter(([name]) => !personal.test(name));
  const child = spawn(process.execPath, args, {
    cwd,
    env: { ...Object.fromEntries(inherited), ...env },
  });
  children.add(child);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  }
  const ended = new Promise((resolve) => child.on('close', (code) => resolve({ code, ...output })));

  let seen = 0;
  /** Resolves once `text` is printed, after whatever was last waited for. */
  const printed = (text) =>
    new Promise((resolve, reject) => {
      const look = () => {
        const at = output.stdout.indexOf(text, seen);
        if (at < 0) return child.stdout.once('data', look);
        seen = at + text.length;
        resolve();
      };
      look();
      ended.then(() => reject(new Error(`No "${text}" in:\n${output.stdout}${output.stderr}`)));
    });
  return { child, ended, printed };
}

/** Installs the samples and the library in `folder`, and gives the samples' path. */
export function compileInto(folder) {
  installProgram(join(root, 'samples'), join(folder, 'samples'));
  installLibrary(join(folder, 'samples/node_modules/superstep'));
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'), 'junction');
  return join(folder, 'samples');
}

import { spawn } from 'node:child_process';
import {
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import {
  ModuleKind,
  readConfigFile,
  convertCompilerOptionsFromJson,
  sys,
  transpileModule,
} from 'typescript';

export const root = join(__dirname, '../..');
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

/** Compiles the samples and the library once, since ts-node would do so again in every process. */
export function compileInto(folder) {
  const { config } = readConfigFile(join(root, 'tsconfig.json'), sys.readFile);
  const { options } = convertCompilerOptionsFromJson(config.compilerOptions, root);
  const compilerOptions = { ...options, module: ModuleKind.CommonJS };
  const compile = (from, to) => {
    for (const name of readdirSync(from, { recursive: true })) {
      if (!/\.(ts|mjs|json)$/.test(name)) continue;
      const text = readFileSync(join(from, name), 'utf8');
      const target = join(to, name.replace(/\.ts$/, '.js'));
      mkdirSync(dirname(target), { recursive: true });
      const isCode = name.endsWith('.ts');
      writeFileSync(target, isCode ? transpileModule(text, { compilerOptions }).outputText : text);
    }
  };
  compile(join(root, 'samples'), join(folder, 'samples'));
  const installed = join(folder, 'samples/node_modules/superstep');
  compile(join(root, 'lib'), join(installed, 'dist'));
  copyFileSync(join(root, 'package.json'), join(installed, 'package.json'));
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'), 'junction');
  return join(folder, 'samples');
}

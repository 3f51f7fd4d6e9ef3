/* eslint-disable @typescript-eslint/no-require-imports -- Node loads this as it is */
/* global __dirname, module, require */
const { createHash, randomUUID } = require('node:crypto');
const { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const { basename, join } = require('node:path');
const { version } = require('typescript/package.json');
const project = require('../../tsconfig.json');

const CACHE = join(__dirname, '../../node_modules/.cache/superstep');

function jobOf(source, path, overrides) {
  const compilerOptions = { ...project.compilerOptions, inlineSourceMap: true, ...overrides };
  const settings = { fileName: basename(path), compilerOptions };
  // The key holds all that shapes the output, so an entry is never stale.
  const inputs = JSON.stringify([version, settings, source]);
  return { settings, key: createHash('sha256').update(inputs).digest('hex') };
}

/** The JavaScript of one TypeScript file, from a cache that all workers and runs share. */
function transpile(source, path, overrides) {
  const { settings, key } = jobOf(source, path, overrides);
  const entry = join(CACHE, key);
  if (existsSync(entry)) return readFileSync(entry, 'utf8');

  const { outputText } = require('typescript').transpileModule(source, settings);
  // The rename keeps another worker from reading half an entry.
  const draft = `${entry}.${randomUUID()}`;
  mkdirSync(CACHE, { recursive: true });
  writeFileSync(draft, outputText);
  renameSync(draft, entry);
  return outputText;
}

module.exports = {
  transpile,
  // These make it a transformer, so that jest and the child processes share one build of lib/.
  process: (source, path) => ({ code: transpile(source, path) }),
  getCacheKey: (source, path, { instrument }) => `${jobOf(source, path).key}${+instrument}`,
};

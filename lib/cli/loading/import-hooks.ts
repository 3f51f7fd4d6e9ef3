import type { InitializeHook, LoadHook, ResolveHook } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { MessagePort } from 'node:worker_threads';
import { formatOf, isOwnPackage, isTypeScript, Sources } from './sources';

/* Node runs these for `import`, in a thread of their own. */

export interface HookData {
  readonly entry: string;
  /** Told of each file that matters. */
  readonly port: MessagePort;
}

let sources: Sources;

const pathOf = (url = '') => (url.startsWith('file:') ? fileURLToPath(url) : undefined);

export const initialize: InitializeHook<HookData> = ({ entry, port }) => {
  sources = new Sources(entry, 'module', (file) => port.postMessage(file));
};

export const resolve: ResolveHook = async (specifier, context, next) => {
  if (isOwnPackage(specifier)) {
    return next(specifier, { ...context, parentURL: pathToFileURL(__filename).href });
  }
  const parent = pathOf(context.parentURL);
  if (parent && isTypeScript(parent)) await sources.importCompiler();
  const located = parent && sources.locate(specifier, parent);
  const resolved = await next(located ? pathToFileURL(located).href : specifier, context);
  const file = pathOf(resolved.url);
  if (file) sources.note(file);
  return resolved;
};

export const load: LoadHook = async (url, context, next) => {
  const file = pathOf(url);
  if (!file || !isTypeScript(file)) return next(url, context);
  await sources.importCompiler();
  const source = formatOf(file) === 'module' ? sources.compiler.compile(file) : facadeOf(file);
  return { format: 'module', source, shortCircuit: true };
};

/** Node would look for a CommonJS file's exports in its source, and finds none in TypeScript. */
function facadeOf(file: string): string {
  const names = sources.compiler
    .exportsOf(file)
    .filter((name) => name !== 'default')
    .map((name) => JSON.stringify(name));
  return [
    `import { createRequire } from 'node:module';`,
    `const all = createRequire(import.meta.url)(${JSON.stringify(file)});`,
    'export default all;',
    ...names.map((name, at) => `const _${at} = all[${name}]; export { _${at} as ${name} };`),
  ].join('\n');
}

import {
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { tempFolder } from '../support/helpers';

export const ROOT = join(__dirname, '..', '..');

let folder;

/**
 * A folder with the child program, and the library installed beside it as a package. Plain
 * JavaScript starts far faster than ts-node, and dist/ may be stale.
 */
export function compiled(): string {
  if (folder) return folder;
  folder = tempFolder();
  const library = join(folder, 'node_modules', 'superstep');
  transpile(join(ROOT, 'lib'), join(library, 'dist'));
  copyFileSync(join(ROOT, 'package.json'), join(library, 'package.json'));
  // Temporal's bundler looks for packages beside the library, and not on NODE_PATH.
  symlinkSync(
    join(ROOT, 'node_modules', '@temporalio'),
    join(library, '..', '@temporalio'),
    'junction',
  );
  transpile(join(__dirname, 'program'), folder);
  return folder;
}

function transpile(from: string, to: string): void {
  const compilerOptions = { target: 'ES2022', module: 'commonjs', experimentalDecorators: true };
  for (const name of readdirSync(from, { recursive: true })) {
    if (!name.endsWith('.ts')) continue;
    const source = readFileSync(join(from, name), 'utf8');
    const target = join(to, name.replace(/\.ts$/, '.js'));
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, ts.transpileModule(source, { compilerOptions }).outputText);
  }
}

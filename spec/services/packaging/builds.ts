import { mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../support/commands';
import { bin, nest11, tool } from './projects';

/* Each build compiles a project's program, and gives the folder of the result. */

const outFolder = (project) => mkdtempSync(join(project, 'out-'));

export const STANDARD_DECORATORS = { experimentalDecorators: false, emitDecoratorMetadata: false };

/** A tsconfig for the program alone, with `compilerOptions` on top of the project's. */
export function tsconfig(project, compilerOptions = {}) {
  const path = join(outFolder(project), 'tsconfig.json');
  const config = { extends: '../tsconfig.json', compilerOptions, include: ['../program'] };
  writeFileSync(path, JSON.stringify(config));
  return path;
}

/** It also checks the program against the package's types. */
export async function tsc(project, compilerOptions = {}) {
  const outDir = outFolder(project);
  const config = tsconfig(project, { ...compilerOptions, outDir });
  await run(project, bin('tsc', project), ['-p', config]);
  return join(outDir, 'program');
}

export async function swc(project, { target, ...transform }) {
  const out = outFolder(project);
  const files = readdirSync(join(project, 'program')).map((name) => name.replace(/\.ts$/, ''));
  const options = {
    jsc: { parser: { syntax: 'typescript', decorators: true }, target, transform },
    module: { type: project === nest11 ? 'commonjs' : 'es6' },
  };
  // In a process of its own, since SWC is a native add-on.
  const script = `
    const { transformFileSync } = require(${JSON.stringify(tool('@swc/core'))});
    for (const name of ${JSON.stringify(files)}) {
      const { code } = transformFileSync('program/' + name + '.ts', ${JSON.stringify(options)});
      fs.writeFileSync(path.join(${JSON.stringify(out)}, name + '.js'), code);
    }`;
  await run(project, process.execPath, ['--eval', script]);
  return out;
}

/** One file that holds superstep and its dependencies too. Nest stays outside, as it must. */
export async function minified(project, entry, flags = []) {
  const outfile = join(outFolder(project), 'main.js');
  await run(project, bin('esbuild'), [
    ...[
      entry,
      '--bundle',
      '--minify',
      '--platform=node',
      '--target=node20',
      '--external:@nestjs/*',
    ],
    ...[`--outfile=${outfile}`, ...flags],
  ]);
  return join(outfile, '..');
}

/** An ESM bundle has no `require` of its own for the CommonJS code inside it. */
export const AS_ESM = [
  '--format=esm',
  "--banner:js=import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);",
];

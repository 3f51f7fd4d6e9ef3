import { createRequire } from 'node:module';
import { dirname, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type * as TS from 'typescript';
import { loadFailed, type Compiler, type CompilerSetup } from './compiler';
import { TypeScript6 } from './typescript-6';
import { TypeScript7 } from './typescript-7';
import type { FsModule, SyncModule } from './typescript-7-api';

const INSTALL = 'npm install --save-dev typescript@7';

/** The `typescript` that the entry's project has installed. */
export function requireCompiler(setup: CompilerSetup): Compiler {
  const { ts, load } = installed(setup);
  if (!isSeven(ts)) return new TypeScript6(ts, setup);
  if (!process.features.require_module) {
    throw loadFailed(
      `TypeScript 7 needs Node 20.19, or 22.12 or later, but this is ${process.version}. ` +
        'Upgrade Node, or run: npm install --save-dev typescript@6',
    );
  }
  return new TypeScript7(
    load('typescript/sync') as SyncModule,
    load('typescript/fs') as FsModule,
    setup,
  );
}

/** The same for the thread of `import`'s hooks, where Node 22 cannot `require` an ES module. */
export async function importCompiler(setup: CompilerSetup): Promise<Compiler> {
  const { ts, load } = installed(setup);
  if (!isSeven(ts)) return new TypeScript6(ts, setup);
  const part = <T>(name: string) => import(pathToFileURL(load.resolve(name)).href) as Promise<T>;
  return new TypeScript7(
    await part<SyncModule>('typescript/sync'),
    await part<FsModule>('typescript/fs'),
    setup,
  );
}

/** The main module of TypeScript 7 holds only its version. The API of 7.0 cannot emit. */
const isSeven = ({ version }: typeof TS) => /^7\.[1-9]/.test(version);

function installed({ entry }: CompilerSetup): { ts: typeof TS; load: NodeJS.Require } {
  // Not from the entry itself, whose imports are resolved by the compiler that is being made.
  const load = createRequire(dirname(entry) + sep);
  let ts: typeof TS;
  try {
    ts = load('typescript') as typeof TS;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND') throw error;
    throw loadFailed(`TypeScript files need typescript in their project. Run: ${INSTALL}`);
  }
  if (/^[56]\./.test(ts.version) || isSeven(ts)) return { ts, load };
  throw loadFailed(
    `This needs typescript 5, 6, or 7 from 7.1, but the project has ${ts.version}. Run: ${INSTALL}`,
  );
}

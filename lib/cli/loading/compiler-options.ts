import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type * as TS from 'typescript';
import type { CompilerSetup } from './compiler';

/** What TypeScript 5, 6 and 7 all export. */
export type Enums = Pick<typeof TS, 'ScriptTarget' | 'ModuleKind' | 'ModuleResolutionKind'>;

/** These say that a tsconfig lists no files, and its list is not read. */
export const NO_INPUTS = [18002, 18003];

const WITHOUT_TSCONFIG = { experimentalDecorators: true, emitDecoratorMetadata: true };

/** JavaScript with its source map, whatever the project builds, and without a type check. */
const IN_MEMORY: TS.CompilerOptions = {
  noCheck: true,
  noLib: true,
  types: [],
  allowJs: false,
  checkJs: false,
  esModuleInterop: true,
  noEmit: false,
  noEmitOnError: false,
  noEmitHelpers: false,
  importHelpers: false,
  rewriteRelativeImportExtensions: false,
  composite: false,
  incremental: false,
  declaration: false,
  emitDeclarationOnly: false,
  sourceMap: false,
  inlineSourceMap: true,
  sourceRoot: undefined,
  mapRoot: undefined,
  outDir: undefined,
  outFile: undefined,
};

/** The options of the nearest tsconfig.json, changed so that Node can run what they emit. */
export function compilerOptions(
  ts: Enums,
  setup: CompilerSetup,
  readConfig: (file: string) => TS.CompilerOptions,
): TS.CompilerOptions {
  const configFile = nearestConfig(setup);
  const own: TS.CompilerOptions = configFile ? readConfig(configFile) : WITHOUT_TSCONFIG;
  const { ES2022 } = ts.ScriptTarget;
  return {
    useDefineForClassFields: (own.target ?? ES2022) >= ES2022,
    ...own,
    ...IN_MEMORY,
    // Any later target would leave standard decorators to Node, which cannot run them.
    target: ES2022,
    // Both pairs resolve imports without an extension, and keep `import()` as it is.
    ...(setup.format === 'module'
      ? { module: ts.ModuleKind.ESNext, moduleResolution: ts.ModuleResolutionKind.Bundler }
      : { module: ts.ModuleKind.Node16, moduleResolution: ts.ModuleResolutionKind.Node16 }),
  };
}

function nearestConfig({ entry, onFile }: CompilerSetup): string | undefined {
  for (let folder = dirname(entry); ; folder = dirname(folder)) {
    const file = join(folder, 'tsconfig.json');
    onFile(file);
    if (existsSync(file)) return file;
    if (folder === dirname(folder)) return undefined;
  }
}

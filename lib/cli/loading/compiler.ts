import { createRequire } from 'node:module';
import { dirname, relative, sep } from 'node:path';
import type * as TS from 'typescript';
import { SuperstepError } from '../../errors/superstep-error';

export type Format = 'commonjs' | 'module';

/** TypeScript 7 has no compiler API, so a bare `typescript` would install one that is of no use. */
const INSTALL = 'npm install --save-dev typescript@6';
/** These say that a tsconfig lists no files, and its list is not read. */
const NO_INPUTS = [18002, 18003];
const WITHOUT_TSCONFIG = { experimentalDecorators: true, emitDecoratorMetadata: true };

export function loadFailed(message: string, cause?: unknown): SuperstepError {
  return new SuperstepError('LOAD_FAILED', message, { cause });
}

export function isInPackage(file: string): boolean {
  return /[\\/]node_modules[\\/]/.test(file);
}

/** The `typescript` of the entry's project, set up to emit one module format into memory. */
export class Compiler {
  private readonly ts: typeof TS;
  private readonly options: TS.CompilerOptions;
  private readonly host: TS.CompilerHost;
  private program: TS.Program | undefined;

  /** `onFile` hears of each file whose content, or absence, matters. */
  constructor(
    entry: string,
    format: Format,
    private readonly onFile: (file: string) => void,
  ) {
    const ts = (this.ts = typescriptOf(entry));
    const configFile = ts.findConfigFile(dirname(entry), (file) => this.exists(file));
    const own: TS.CompilerOptions = configFile ? this.readConfig(configFile) : WITHOUT_TSCONFIG;
    const { ES2022 } = ts.ScriptTarget;
    this.options = {
      useDefineForClassFields: (own.target ?? ES2022) >= ES2022,
      ...own,
      ...IN_MEMORY,
      // Any later target would leave standard decorators to Node, which cannot run them.
      target: ES2022,
      // Both pairs resolve imports without an extension, and keep `import()` as it is.
      ...(format === 'module'
        ? { module: ts.ModuleKind.ESNext, moduleResolution: ts.ModuleResolutionKind.Bundler }
        : { module: ts.ModuleKind.Node16, moduleResolution: ts.ModuleResolutionKind.Node16 }),
    };
    this.host = ts.createCompilerHost(this.options);
    // Packages' types take seconds to read, and only an ES module fails on importing a mere type.
    if (format === 'commonjs') {
      this.host.fileExists = (file) => !isInPackage(file) && ts.sys.fileExists(file);
    }
  }

  /** The project's file that an import means. Packages are left to Node. */
  resolve(specifier: string, parent: string): string | undefined {
    const { ts } = this;
    const fileExists = (file: string) => !/\.d\.[cm]?ts$/.test(file) && this.exists(file);
    const host = { ...ts.sys, fileExists };
    const found = ts.resolveModuleName(specifier, parent, this.options, host).resolvedModule;
    return found?.isExternalLibraryImport ? undefined : found?.resolvedFileName;
  }

  compile(file: string): string {
    const { program, source } = this.open(file);
    this.check(program.getSyntacticDiagnostics(source));
    let code = '';
    program.emit(source, (_, text) => (code = text));
    return code;
  }

  exportsOf(file: string): string[] {
    const { program, source } = this.open(file);
    const checker = program.getTypeChecker();
    const module = checker.getSymbolAtLocation(source);
    return module ? checker.getExportsOfModule(module).map(({ name }) => name) : [];
  }

  /** A whole program, since a file alone does not show which of its imports are only types. */
  private open(file: string): { program: TS.Program; source: TS.SourceFile } {
    const known = this.program?.getSourceFile(file);
    if (!this.program || !known || this.program.isSourceFileFromExternalLibrary(known)) {
      this.program = this.ts.createProgram([file], this.options, this.host);
    }
    return { program: this.program, source: this.program.getSourceFile(file)! };
  }

  private exists(file: string): boolean {
    this.onFile(file);
    return this.ts.sys.fileExists(file);
  }

  private readConfig(file: string): TS.CompilerOptions {
    const { ts } = this;
    const parsed = ts.getParsedCommandLineOfConfigFile(file, undefined, {
      ...ts.sys,
      fileExists: (one) => this.exists(one),
      readFile: (one) => (this.onFile(one), ts.sys.readFile(one)),
      readDirectory: () => [],
      onUnRecoverableConfigFileDiagnostic: (problem) => this.check([problem]),
    })!;
    const problems = ts.getConfigFileParsingDiagnostics(parsed);
    this.check(problems.filter(({ code }) => !NO_INPUTS.includes(code)));
    return parsed.options;
  }

  /** Later errors mostly follow from the first. */
  private check([problem]: readonly TS.Diagnostic[]): void {
    if (!problem) return;
    const { file, start = 0, messageText } = problem;
    const message = this.ts.flattenDiagnosticMessageText(messageText, ' ');
    if (!file) throw loadFailed(`tsconfig.json: ${message}`);
    const { line, character } = file.getLineAndCharacterOfPosition(start);
    const place = `${relative('', file.fileName)}:${line + 1}:${character + 1}`;
    const code = file.text.split(/\r?\n/)[line] ?? '';
    const pointer = `${code.slice(0, character).replace(/\S/g, ' ')}^`;
    throw loadFailed(`${place}: ${message}\n${code}\n${pointer}`);
  }
}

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

function typescriptOf(entry: string): typeof TS {
  let ts: typeof TS;
  try {
    // Not from the entry itself, whose imports are resolved by the compiler that is being made.
    ts = createRequire(dirname(entry) + sep)('typescript') as typeof TS;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND') throw error;
    throw loadFailed(`TypeScript files need typescript in their project. Run: ${INSTALL}`);
  }
  if (/^[56]\./.test(ts.version)) return ts;
  throw loadFailed(
    `This needs typescript 5 or 6, but the project has ${ts.version}. Run: ${INSTALL}`,
  );
}

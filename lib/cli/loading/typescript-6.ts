import type * as TS from 'typescript';
import {
  compileFailed,
  isDeclaration,
  isLeftUnread,
  type Compiler,
  type CompilerSetup,
} from './compiler';
import { compilerOptions, NO_INPUTS } from './compiler-options';

/** TypeScript 5 and 6, which run in this process. */
export class TypeScript6 implements Compiler {
  private readonly options: TS.CompilerOptions;
  private readonly host: TS.CompilerHost;
  private program: TS.Program | undefined;

  constructor(
    private readonly ts: typeof TS,
    private readonly setup: CompilerSetup,
  ) {
    this.options = compilerOptions(ts, setup, (file) => this.readConfig(file));
    this.host = ts.createCompilerHost(this.options);
    this.host.fileExists = (file) => !isLeftUnread(file, setup.format) && ts.sys.fileExists(file);
  }

  resolve(specifier: string, parent: string): string | undefined {
    const { ts } = this;
    const fileExists = (file: string) => !isDeclaration(file) && this.exists(file);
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
    this.setup.onFile(file);
    return this.ts.sys.fileExists(file);
  }

  private readConfig(file: string): TS.CompilerOptions {
    const { ts } = this;
    const parsed = ts.getParsedCommandLineOfConfigFile(file, undefined, {
      ...ts.sys,
      fileExists: (one) => this.exists(one),
      readFile: (one) => (this.setup.onFile(one), ts.sys.readFile(one)),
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
    if (!file) throw compileFailed(message);
    const { line, character } = file.getLineAndCharacterOfPosition(start);
    const code = file.text.split(/\r?\n/)[line] ?? '';
    throw compileFailed(message, { file: file.fileName, line, character, code });
  }
}

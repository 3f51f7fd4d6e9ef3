import { dirname } from 'node:path';
import type { CompilerOptions } from 'typescript';
import {
  compileFailed,
  isDeclaration,
  isLeftUnread,
  type Compiler,
  type CompilerSetup,
} from './compiler';
import { compilerOptions, NO_INPUTS } from './compiler-options';
import type {
  Api,
  Diagnostic,
  FileSystem,
  FsModule,
  Program,
  Resolver,
  SyncModule,
} from './typescript-7-api';

const IDLE_MS = 500;

interface Child {
  readonly api: Api;
  readonly idle: NodeJS.Timeout;
  resolver?: Resolver;
  program?: Program;
}

/** TypeScript 7, which runs in a child process. */
export class TypeScript7 implements Compiler {
  private readonly fs: FileSystem;
  private readonly options: CompilerOptions;
  /** So that an `import()` in a handler does not start a child each time. */
  private readonly resolved = new Map<string, string | undefined>();
  private running: Child | undefined;
  /** The child has one view of the files, and what it should see depends on the task. */
  private isResolving = false;

  constructor(
    private readonly ts: SyncModule,
    { serverFS: { useOS } }: FsModule,
    setup: CompilerSetup,
  ) {
    const { format, onFile } = setup;
    const isHidden = (file: string) =>
      this.isResolving ? isDeclaration(file) : isLeftUnread(file, format);
    this.fs = {
      fileExists: (file) => (onFile(file), isHidden(file) ? false : useOS),
      readFile: (file) => (onFile(file), useOS),
      directoryExists: useOS,
      getAccessibleEntries: useOS,
      realpath: useOS,
      stat: useOS,
      writeFile: useOS,
      removeFile: useOS,
    };
    this.options = compilerOptions(ts, setup, (file) => this.readConfig(file));
  }

  resolve(specifier: string, parent: string): string | undefined {
    const folder = dirname(parent);
    const key = `${folder}\0${specifier}`;
    if (!this.resolved.has(key)) this.resolved.set(key, this.lookUp(specifier, folder));
    return this.resolved.get(key);
  }

  compile(file: string): string {
    const program = this.open(file);
    check(program.getSyntacticDiagnostics(file));
    const [output] = program.getJavaScriptEmit([file]).outputFiles.values();
    return output?.text ?? '';
  }

  exportsOf(file: string): string[] {
    const { checker } = this.open(file).getProject();
    const module = checker.getSymbolOfSourceFile(file);
    return module ? checker.getExportsOfModule(module).map(({ name }) => name) : [];
  }

  /**
   * Started on demand and ended when idle. Ctrl-C would kill a child that was kept, and the runs
   * that are then allowed to finish may still import files.
   */
  private child(): Child {
    if (!this.running) {
      const api = new this.ts.API({ fs: this.fs });
      const end = () => {
        this.running = undefined;
        try {
          api.close();
        } catch {
          // Ctrl-C has ended it already.
        }
      };
      this.running = { api, idle: setTimeout(end, IDLE_MS).unref() };
    }
    this.running.idle.refresh();
    return this.running;
  }

  private lookUp(specifier: string, folder: string): string | undefined {
    const child = this.child();
    child.resolver ??= child.api.createModuleResolver(this.options);
    this.isResolving = true;
    try {
      const found = child.resolver.resolveModuleName(specifier, folder).resolvedModule;
      return found?.isExternalLibraryImport ? undefined : found?.resolvedFileName;
    } finally {
      this.isResolving = false;
    }
  }

  /** A whole program, since a file alone does not show which of its imports are only types. */
  private open(file: string): Program {
    const child = this.child();
    const known = child.program?.getSourceFileMetadata(file);
    if (!child.program || !known || known.isFromExternalLibrary) {
      child.program = child.api.createProgram([file], this.options);
      // Reading the types may have taken longer than the wait.
      child.idle.refresh();
    }
    return child.program;
  }

  private readConfig(file: string): CompilerOptions {
    const { options, errors } = this.child().api.parseConfigFile(file);
    check(errors.filter(({ code }) => !NO_INPUTS.includes(code)));
    return options;
  }
}

/** Later errors mostly follow from the first. */
function check([problem]: readonly Diagnostic[]): void {
  if (!problem) return;
  const { text, fileName: file, startPosition, sourceLines } = problem;
  if (!file || !startPosition) throw compileFailed(text);
  const code = sourceLines?.[0]?.text.replace(/\r?\n$/, '') ?? '';
  throw compileFailed(text, { file, ...startPosition, code });
}

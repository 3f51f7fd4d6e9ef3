import type { CompilerOptions } from 'typescript';
import type { Enums } from './compiler-options';

/* The parts of TypeScript 7.1 that the command uses. superstep is built with 6, which lacks these types. */

/** `typescript/sync` */
export interface SyncModule extends Enums {
  readonly API: new (options: { fs: FileSystem }) => Api;
}

/** `typescript/fs` */
export interface FsModule {
  /** `useOS` leaves a question about a file to the compiler's own process. */
  readonly serverFS: { readonly useOS: symbol };
}

export type FileSystem = Record<string, symbol | ((file: string) => symbol | boolean)>;

export interface Api {
  parseConfigFile(file: string): { options: CompilerOptions; errors: readonly Diagnostic[] };
  createModuleResolver(options: CompilerOptions): Resolver;
  createProgram(files: readonly string[], options: CompilerOptions): Program;
  close(): void;
}

export interface Resolver {
  resolveModuleName(
    specifier: string,
    folder: string,
  ): { resolvedModule?: { resolvedFileName: string; isExternalLibraryImport?: boolean } };
}

export interface Program {
  getSourceFileMetadata(file: string): { isFromExternalLibrary: boolean } | undefined;
  getSyntacticDiagnostics(file: string): readonly Diagnostic[];
  getJavaScriptEmit(files: readonly string[]): {
    outputFiles: ReadonlyMap<string, { text: string }>;
  };
  getProject(): { checker: Checker };
}

interface Checker {
  getSymbolOfSourceFile(file: string): object | undefined;
  getExportsOfModule(module: object): readonly { name: string }[];
}

export interface Diagnostic {
  readonly code: number;
  readonly text: string;
  readonly fileName?: string;
  readonly startPosition?: { line: number; character: number };
  readonly sourceLines?: readonly { text: string }[];
}

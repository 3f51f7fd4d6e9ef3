import { relative } from 'node:path';
import { SuperstepError } from '../../errors/superstep-error';

export type Format = 'commonjs' | 'module';

/** The `typescript` of the entry's project, set up to emit one module format into memory. */
export interface Compiler {
  /** The project's file that an import means. Packages are left to Node. */
  resolve(specifier: string, parent: string): string | undefined;
  compile(file: string): string;
  exportsOf(file: string): string[];
}

export interface CompilerSetup {
  readonly entry: string;
  readonly format: Format;
  /** Hears of each file whose content, or absence, matters. */
  readonly onFile: (file: string) => void;
}

interface Place {
  readonly file: string;
  /** From 0, as `character` is. */
  readonly line: number;
  readonly character: number;
  /** The text of that line. */
  readonly code: string;
}

export function loadFailed(message: string, cause?: unknown): SuperstepError {
  return new SuperstepError('LOAD_FAILED', message, { cause });
}

/** Only a problem with the options has no place. */
export function compileFailed(message: string, place?: Place): SuperstepError {
  if (!place) return loadFailed(`tsconfig.json: ${message}`);
  const { file, line, character, code } = place;
  const where = `${relative('', file)}:${line + 1}:${character + 1}`;
  const pointer = `${code.slice(0, character).replace(/\S/g, ' ')}^`;
  return loadFailed(`${where}: ${message}\n${code}\n${pointer}`);
}

export function isInPackage(file: string): boolean {
  return /[\\/]node_modules[\\/]/.test(file);
}

export function isDeclaration(file: string): boolean {
  return /\.d\.[cm]?ts$/.test(file);
}

/** Packages' types take seconds to read, and only an ES module fails on importing a mere type. */
export function isLeftUnread(file: string, format: Format): boolean {
  return format === 'commonjs' && isInPackage(file);
}

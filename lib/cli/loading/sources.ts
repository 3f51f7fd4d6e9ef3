import { existsSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { isInPackage, type Compiler, type CompilerSetup, type Format } from './compiler';
import { importCompiler, requireCompiler } from './find-compiler';

export function isTypeScript(file: string): boolean {
  return /\.([cm]?ts|tsx)$/.test(file);
}

/** So that the file and the command share one copy of each class. */
export function isOwnPackage(specifier: string): boolean {
  return /^superstep(\/|$)/.test(specifier);
}

/** By Node's rule for JavaScript: the extension, or else the nearest package.json. */
export function formatOf(file: string): Format {
  if (file.endsWith('.mts')) return 'module';
  if (file.endsWith('.cts')) return 'commonjs';
  for (let folder = dirname(file); ; folder = dirname(folder)) {
    const manifest = join(folder, 'package.json');
    if (existsSync(manifest)) {
      const text = new TextDecoder().decode(readFileSync(manifest));
      return (JSON.parse(text) as { type?: string }).type === 'module' ? 'module' : 'commonjs';
    }
    if (folder === dirname(folder)) return 'commonjs';
  }
}

/** What `require` and `import` each need to know of the user's files. */
export class Sources {
  readonly #setup: CompilerSetup;
  readonly #seen = new Set<string>();
  #compiler: Compiler | undefined;
  #importing: Promise<Compiler> | undefined;

  constructor(
    entry: string,
    format: Format,
    private readonly onFile: (file: string) => void,
  ) {
    this.#setup = { entry, format, onFile: (file) => this.note(file) };
  }

  /** Made at first use, since JavaScript needs none. */
  get compiler(): Compiler {
    return (this.#compiler ??= requireCompiler(this.#setup));
  }

  /** Makes `compiler` ahead of its first use, for a thread that cannot `require` it. */
  async importCompiler(): Promise<void> {
    this.#compiler = await (this.#importing ??= importCompiler(this.#setup));
  }

  /** The file that an import in a TypeScript file means, unless Node's own rules apply. */
  locate(specifier: string, parent: string): string | undefined {
    if (isBuiltin(specifier)) return undefined;
    if (isTypeScript(parent)) return this.compiler.resolve(specifier, parent);
    // Noted before Node looks, since the file may be yet to be written.
    const path = resolve(dirname(parent), specifier);
    if (specifier.startsWith('.') && !existsSync(path)) {
      for (const file of [path, `${path}.js`]) this.note(file);
    }
    return undefined;
  }

  note(file: string): void {
    if (isInPackage(file) || this.#seen.has(file)) return;
    this.#seen.add(file);
    this.onFile(file);
  }
}

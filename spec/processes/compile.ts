import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from '../support/helpers';
import { installLibrary, installProgram } from '../support/install';
import { root } from '../support/root';

export const ROOT = root;

let folder;

/** A folder with the child program, and the library installed beside it as a package. */
export function compiled(): string {
  if (folder) return folder;
  folder = tempFolder();
  const library = join(folder, 'node_modules', 'superstep');
  installLibrary(library);
  // Temporal's bundler looks for packages beside the library, and not on NODE_PATH.
  symlinkSync(
    join(ROOT, 'node_modules', '@temporalio'),
    join(library, '..', '@temporalio'),
    'junction',
  );
  installProgram(join(__dirname, 'program'), folder);
  return folder;
}

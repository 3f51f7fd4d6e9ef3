import { spawnSync } from 'node:child_process';
import { delimiter, join } from 'node:path';

/** The first Node on PATH that the newest peers run on: one that can `require` an ES module. */
export function newerNode(): string {
  const check = 'parseInt(process.versions.node) >= 22 && process.features.require_module';
  const found = (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, 'node'))
    .find((node) => spawnSync(node, ['--print', `String(${check})`]).stdout?.includes('true'));
  if (found) return found;
  throw new Error(
    'These tests need Node 22.12 or later. Install it (conda-forge: `nodejs=22`), and add its ' +
      'folder to the end of PATH.',
  );
}

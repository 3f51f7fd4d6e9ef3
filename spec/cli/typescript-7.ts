import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { install } from '../services/support/commands';
import { inScratch, makeOnce } from '../services/support/scratch';
import { project } from './processes';

/** Not a devDependency, since its `tsc` would compete with the one that builds superstep. */
export async function projectWithTypeScript7(files) {
  const shared = inScratch('typescript-7');
  await makeOnce(shared, () => {
    writeFileSync(join(shared, 'package.json'), '{}');
    return install(shared, ['typescript@7.1.2']);
  });
  const folder = project(files);
  const typescript = 'node_modules/typescript';
  symlinkSync(join(shared, typescript), join(folder, typescript), 'junction');
  return folder;
}

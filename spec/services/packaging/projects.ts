import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from '../../support/helpers';
import { root } from '../../support/root';
import { install, readJson, run } from '../support/commands';
import { pack, tarball } from '../support/tarball';

/* Users' projects, outside the checkout. */

const work = tempFolder();
const fixtures = join(__dirname, 'fixtures');

/** Has nothing but the tarball and what that brings. */
export const bare = join(work, 'bare');
export const nest11 = join(work, 'nest11');
export const nest12 = join(work, 'nest12');
const tools = join(work, 'tools');

export const tool = (name) => join(tools, 'node_modules', name);
export const bin = (name, project = tools) => join(project, 'node_modules', '.bin', name);

/** `superstep`, `superstep/sqlite` and so on. */
export const entryPoints = Object.keys(readJson(root, 'package.json').exports)
  .filter((entry) => !entry.endsWith('.json'))
  .map((entry) => `superstep${entry.slice(1)}`);

export const printedBy = async (cwd, ...args) => JSON.parse(await run(cwd, process.execPath, args));

export function emptyProject(folder = tempFolder()) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "private": true }');
  return folder;
}

export async function installFixture(name, project, ...more) {
  cpSync(join(fixtures, name), project, { recursive: true });
  await install(project, ['--ignore-scripts', '--no-save', ...more]);
}

async function installApp(name, project) {
  await installFixture(name, project, tarball);
  for (const folder of ['program', 'runner']) {
    cpSync(join(fixtures, folder), join(project, folder), { recursive: true });
  }
}

export async function setUpProjects() {
  await Promise.all([pack(), installFixture('tools', tools)]);
  await Promise.all([
    install(emptyProject(bare), [tarball]),
    installApp('nest11', nest11),
    installApp('nest12', nest12),
  ]);
}

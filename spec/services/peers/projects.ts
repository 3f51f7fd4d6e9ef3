import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { install, run } from '../support/commands';
import { newerNode } from '../support/newer-node';
import { inScratch, makeOnce } from '../support/scratch';
import { pack, tarball } from '../support/tarball';
import { lockOf, writeManifest, type End } from './manifests';

export const projectAt = (end: End) => inScratch(end);

export const nodeFor = (end: End) => (end === 'newest' ? newerNode() : process.execPath);

/** Installs the tarball beside the peers, once for all test files. */
export async function installPeers(end: End): Promise<void> {
  const project = projectAt(end);
  await pack();
  await makeOnce(project, async () => {
    writeManifest(project, end);
    cpSync(lockOf(end), join(project, 'package-lock.json'));
    await install(project, ['--ignore-scripts', tarball]);
    await buildSqlite(join(project, 'node_modules', 'better-sqlite3'));
  });
}

/** From version 13 on it brings its binaries. Optimising an older one would take minutes. */
async function buildSqlite(folder: string): Promise<void> {
  if (existsSync(join(folder, 'prebuilds'))) return;
  await run(folder, 'npm', ['run', 'build-release'], { CFLAGS: '-O0', CXXFLAGS: '-O0', JOBS: '2' });
}

/** `npm run peers`: pins both projects to what the registry has today. */
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from '../support/commands';
import { newerNode } from '../support/newer-node';
import { ENDS, lockOf, writeManifest, type End } from './manifests';

async function lock(end: End): Promise<void> {
  const project = mkdtempSync(join(tmpdir(), 'superstep-'));
  try {
    writeManifest(project, end);
    // npm passes over the versions that the Node under it cannot run.
    const node = end === 'newest' ? newerNode() : process.execPath;
    const flags = ['--package-lock-only', '--omit-lockfile-registry-resolved'];
    await run(project, node, [process.env.npm_execpath, 'install', ...flags]);
    cpSync(join(project, 'package-lock.json'), lockOf(end));
  } finally {
    rmSync(project, { recursive: true });
  }
}

void Promise.all(ENDS.map(lock));

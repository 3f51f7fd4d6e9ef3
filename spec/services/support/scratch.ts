import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Service } from './service';

/** A folder that outlasts a test file, so that the files can share what is slow to make. */
export const scratch: Service = async (onCleanUp) => {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'superstep-scratch-')));
  onCleanUp(() => rmSync(folder, { recursive: true, force: true }));
  return { SUPERSTEP_SCRATCH_FOLDER: folder };
};

export function inScratch(...path: string[]): string {
  const folder = process.env.SUPERSTEP_SCRATCH_FOLDER;
  if (!folder) throw new Error('Run these tests with `npm run test:services`.');
  return join(folder, ...path);
}

/** Fills `folder`, unless another test file has, or is doing so. */
export async function makeOnce(folder: string, fill: () => Promise<unknown>): Promise<void> {
  const [marker, lock] = [`${folder}.made`, `${folder}.lock`];
  while (!existsSync(marker) && !tryToLock(lock)) await sleep(200);
  if (existsSync(marker)) return;
  try {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    await fill();
    writeFileSync(marker, '');
  } finally {
    rmSync(lock);
  }
}

function tryToLock(path: string): boolean {
  try {
    writeFileSync(path, '', { flag: 'wx' });
    return true;
  } catch (error) {
    if (error.code === 'EEXIST') return false;
    throw error;
  }
}

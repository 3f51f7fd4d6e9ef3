import { cpSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../support/root';
import { run } from './commands';
import { inScratch, makeOnce } from './scratch';

/** The working tree, committed to a repository of its own, so that no build touches the checkout. */
export const repository = inScratch('repository');
export const tarball = inScratch('superstep.tgz');

/** Makes the repository and the tarball, once for all test files. */
export function pack(): Promise<void> {
  return makeOnce(repository, async () => {
    await snapshot();
    symlinkSync(join(root, 'node_modules'), join(repository, 'node_modules'), 'junction');
    const report = await run(repository, 'npm', ['pack', '--json', '--foreground-scripts=false']);
    cpSync(join(repository, JSON.parse(report)[0].filename), tarball);
  });
}

async function snapshot() {
  const files = await run(root, 'git', ['ls-files', '-zco', '--exclude-standard']);
  for (const file of files.split('\0')) {
    if (file && existsSync(join(root, file))) cpSync(join(root, file), join(repository, file));
  }
  const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgSign=false'];
  await run(repository, 'git', ['init']);
  await run(repository, 'git', ['add', '.']);
  await run(repository, 'git', [...settings.flatMap((one) => ['-c', one]), 'commit', '-m', 'Add']);
}

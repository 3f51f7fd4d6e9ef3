import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from '../../support/helpers';
import { root } from '../../support/root';

/* Users' projects, outside the checkout. */

const work = tempFolder();
const fixtures = join(__dirname, 'fixtures');

export const repository = join(work, 'repository');
export const tarball = join(work, 'superstep.tgz');
/** Has nothing but the tarball and what that brings. */
export const bare = join(work, 'bare');
export const nest11 = join(work, 'nest11');
export const nest12 = join(work, 'nest12');
const tools = join(work, 'tools');

export const INSTALL_TIMEOUT_MS = 900_000;

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
export const tool = (name) => join(tools, 'node_modules', name);
export const bin = (name, project = tools) => join(project, 'node_modules', '.bin', name);

/** `superstep`, `superstep/sqlite` and so on. */
export const entryPoints = Object.keys(readJson(root, 'package.json').exports)
  .filter((entry) => !entry.endsWith('.json'))
  .map((entry) => `superstep${entry.slice(1)}`);

/** Gives the output. A failure shows it too, since compilers print their errors there. */
export function run(cwd, command, args, env = {}): Promise<string> {
  const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 2 ** 26 };
  return new Promise((resolve, reject) =>
    execFile(command, args, options, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    ),
  );
}

export const printedBy = async (cwd, ...args) => JSON.parse(await run(cwd, process.execPath, args));

export function emptyProject(folder = tempFolder()) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "private": true }');
  return folder;
}

export const install = (project, args, env = {}) =>
  run(project, 'npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', ...args], env);

/** Commits the working tree to a repository of its own, so that no build touches the checkout. */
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

async function pack() {
  symlinkSync(join(root, 'node_modules'), join(repository, 'node_modules'), 'junction');
  const report = await run(repository, 'npm', ['pack', '--json', '--foreground-scripts=false']);
  cpSync(join(repository, JSON.parse(report)[0].filename), tarball);
}

async function installFixture(name, project, ...more) {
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
  await snapshot();
  await Promise.all([pack(), installFixture('tools', tools)]);
  await Promise.all([
    install(emptyProject(bare), [tarball]),
    installApp('nest11', nest11),
    installApp('nest12', nest12),
  ]);
}

import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { tempFolder } from '../../support/helpers';
import { install, INSTALL_TIMEOUT_MS, readJson, run } from '../support/commands';
import { repository, tarball } from '../support/tarball';
import { swc } from './builds';
import { bare, bin, emptyProject, entryPoints, nest11, printedBy } from './projects';
import { ASKED, OUTPUTS } from './reports';

/** By folder, as npm recorded them. */
function packagesOf(project): [string, { hasInstallScript?: boolean }][] {
  return Object.entries(readJson(project, 'node_modules', '.package-lock.json').packages);
}

async function expectToRunAndResume(project) {
  const options = { target: 'es2022', legacyDecorator: true };
  cpSync(await swc(nest11, options), join(project, 'program'), { recursive: true });
  expect(await printedBy(project, 'program/cli.js', 'ask', 'runs')).toEqual(ASKED);
  expect(await printedBy(project, 'program/cli.js', 'answer', 'runs')).toEqual(OUTPUTS);
}

export function installing() {
  it('satisfies publint', () => run(bare, bin('publint'), ['run', tarball, '--strict']));

  it('satisfies are-the-types-wrong, for every module resolution', () =>
    run(bare, bin('attw'), [tarball, '--profile', 'strict', '--no-definitely-typed']));

  it('brings at most 12 packages, with no install script and nothing native', () => {
    const packages = packagesOf(bare);
    expect(packages.map(([folder]) => folder)).toContain('node_modules/superstep');
    expect(packages.length).toBeLessThanOrEqual(12);
    expect(packages.filter(([, { hasInstallScript }]) => hasInstallScript)).toEqual([]);
    const files = readdirSync(join(bare, 'node_modules'), { recursive: true, encoding: 'utf8' });
    expect(files.filter((file) => /\.(gyp|node)$/.test(file))).toEqual([]);
  });

  it.each(entryPoints)('gives %s the same named exports by require and import', async (entry) => {
    const script = `
      const required = require('${entry}');
      import('${entry}').then((imported) => {
        const names = Object.keys(required);
        const differing = names.filter((name) => imported[name] !== required[name]);
        console.log(JSON.stringify({ names, differing }));
      });`;
    const { names, differing } = await printedBy(bare, '--eval', script);
    expect(names.length > 0).toBe(entry !== 'superstep/storage');
    expect(names).not.toContain('default');
    expect(differing).toEqual([]);
  });

  it('runs and resumes a workflow from the tarball', () => expectToRunAndResume(bare));

  it(
    'runs and resumes a workflow from a git URL, with no C++ compiler',
    async () => {
      const project = emptyProject();
      // An npm without `allowScripts` runs the install scripts of all the devDependencies.
      const setting = await run(project, 'npm', ['config', 'get', 'strict-allow-scripts']);
      const canDeny = setting.trim() !== 'undefined';
      const missing = join(tempFolder(), 'compiler');
      const env = canDeny ? { CC: missing, CXX: missing } : {};
      await install(project, [`git+${pathToFileURL(repository)}`], env);
      const folders = (one) => packagesOf(one).map(([folder]) => folder);
      expect(folders(project)).toEqual(folders(bare));
      await expectToRunAndResume(project);
    },
    INSTALL_TIMEOUT_MS,
  );
}

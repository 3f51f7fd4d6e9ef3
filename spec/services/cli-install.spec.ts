import { project } from '../cli/processes';
import { install, INSTALL_TIMEOUT_MS, readJson, run } from './support/commands';
import { pack, tarball } from './support/tarball';

beforeAll(pack, INSTALL_TIMEOUT_MS);

// npm counts `prepare` as an install script of a tarball, so the build is in `prepack` and, for
// an install from git, in `postprepare`.
it('installs the command from the tarball with no script to approve', async () => {
  const folder = project({});
  // Looking up the optional peers would take most of the time.
  await install(folder, [tarball, '--strict-allow-scripts', '--legacy-peer-deps']);
  const { version } = readJson(folder, 'node_modules/superstep/package.json');
  expect(await run(folder, 'npx', ['--no', '--', 'superstep', '--version'])).toContain(version);
});

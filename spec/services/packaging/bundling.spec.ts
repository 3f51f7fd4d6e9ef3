import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { root } from '../../support/root';
import { installPeers } from '../peers/projects';
import { accountsDatabase } from '../support/accounts';
import { INSTALL_TIMEOUT_MS, PROGRAM_TIMEOUT_MS, run } from '../support/commands';
import { newDatabase } from '../support/database';
import { newerNode } from '../support/newer-node';
import { AS_ESM } from './builds';
import { appWith, emptyFolder, ENTRIES, link } from './bundled-apps';
import { installNext, startNext } from './next-app';
import { bin, entryPoints } from './projects';

const REPORT = "use().then(() => console.log('works'));";
const names = Object.keys(ENTRIES);
const env = { ACCOUNTS: JSON.stringify(accountsDatabase()), DATABASE_URL: '' };

beforeAll(async () => {
  env.DATABASE_URL = await newDatabase();
  await Promise.all([installPeers('newest'), installNext()]);
}, INSTALL_TIMEOUT_MS);

it('tries every entry point', () => {
  const withCode = entryPoints.map((entry) => basename(entry)).filter((name) => name !== 'storage');
  expect(names).toEqual(expect.arrayContaining(withCode));
});

describe.each(names)('esbuild bundles %s with only its own peers', (name) => {
  /** The packages that docs/setup.md keeps out of a bundle. */
  const isOutside = (peer) => /^(better-sqlite3|@nestjs\/|@temporalio\/worker)/.test(peer);
  let app;
  beforeAll(() => {
    app = appWith(ENTRIES[name]);
    writeFileSync(join(app, 'main.mjs'), `import use from './entries/${name}.mjs'; ${REPORT}`);
  });

  it.each([
    ['as CommonJS', 'main.cjs', []],
    ['as minified ESM', 'main.mjs', ['--minify', ...AS_ESM]],
    ['minified, preferring ES modules', 'main.cjs', ['--minify', '--main-fields=module,main']],
  ])('%s', async (_, file, flags) => {
    const deployed = emptyFolder();
    await run(app, bin('esbuild', root), [
      ...['main.mjs', '--bundle', '--platform=node', '--target=node20', ...flags],
      ...['--external:better-sqlite3', '--external:@nestjs/*', `--outfile=${join(deployed, file)}`],
    ]);
    link(deployed, ENTRIES[name].filter(isOutside));
    expect(await run(deployed, newerNode(), [file], env, PROGRAM_TIMEOUT_MS)).toMatch(/^works$/m);
  });
});

describe.each([
  ['no peer', names.filter((name) => ENTRIES[name].length === 0)],
  ['its peers', names.filter((name) => ENTRIES[name].length > 0)],
])('a route handler of Next.js, with %s installed,', (_, routes) => {
  let next;
  beforeAll(async () => void (next = await startNext(routes, env)), INSTALL_TIMEOUT_MS);
  afterAll(() => next?.stop());

  it.each(routes)('runs %s', async (name) => {
    expect(await next.use(name)).toBe('works');
  });
});

import { join } from 'node:path';
import { tempFolder } from '../../support/helpers';
import { readJson, run } from '../support/commands';
import { minified, STANDARD_DECORATORS, swc, tsc, tsconfig } from './builds';
import { bin, nest11, nest12, printedBy } from './projects';
import { FOR_ES5, OVER_HTTP, WITH_TYPES, WITHOUT_TYPES } from './reports';

const SWC_LEGACY = { legacyDecorator: true, decoratorMetadata: true };
const SWC_STANDARD = { target: 'es2022', decoratorVersion: '2023-11' };
/** As in the tsconfig of an older Nest application. Fields then need a constructor. */
const OLDER_NEST = { module: 'commonjs', moduleResolution: 'node10', target: 'ES2021' };

const built = (build) => async (project) =>
  printedBy(project, join(await build(project), 'main.js'));
const withTsc = (options = {}) => built((project) => tsc(project, options));
const withSwc = (options) => built((project) => swc(project, options));
const withTsx = (options) => (project) =>
  printedBy(project, bin('tsx'), '--tsconfig', tsconfig(project, options), 'program/main.ts');
const withEsbuild = (options) =>
  built((project) =>
    minified(project, 'program/main.ts', [`--tsconfig=${tsconfig(project, options)}`]),
  );
const thenMinified = (build) =>
  built(async (project) => minified(project, join(await build(project), 'main.js')));

async function underRunner(project, ...args) {
  const file = join(tempFolder(), 'report.json');
  await run(project, process.execPath, args, { REPORT_FILE: file });
  return readJson(file);
}

const withJest = (project, ...flags) =>
  underRunner(project, ...flags, bin('jest', project), `--cacheDirectory=${tempFolder()}`);
const withVitest = (project) => underRunner(project, bin('vitest', project), 'run', '--globals');

const COMPILERS = [
  ['tsc with legacy decorators', withTsc(), WITH_TYPES],
  ['tsc with standard decorators', withTsc(STANDARD_DECORATORS), WITHOUT_TYPES],
  ['SWC with legacy decorators', withSwc({ ...SWC_LEGACY, target: 'es2022' }), WITH_TYPES],
  ['SWC with standard decorators', withSwc(SWC_STANDARD), WITHOUT_TYPES],
  ['tsx with legacy decorators', withTsx({}), WITHOUT_TYPES],
  ['tsx with standard decorators', withTsx(STANDARD_DECORATORS), WITHOUT_TYPES],
] as const;

export function tools() {
  describe('in a CommonJS Nest 11 application', () => {
    it.each([
      ...COMPILERS,
      ['tsc with node10 resolution', withTsc(OLDER_NEST), WITH_TYPES],
      ['SWC for ES5, its default target', withSwc(SWC_LEGACY), FOR_ES5],
      ['esbuild, minified', withEsbuild({}), WITHOUT_TYPES],
      ['esbuild, minified, standard decorators', withEsbuild(STANDARD_DECORATORS), WITHOUT_TYPES],
      [
        'SWC for ES2021, then minified',
        thenMinified((project) => swc(project, { ...SWC_LEGACY, target: 'es2021' })),
        WITH_TYPES,
      ],
      [
        'SWC with standard decorators, then minified',
        thenMinified((project) => swc(project, SWC_STANDARD)),
        WITHOUT_TYPES,
      ],
    ])('%s', async (_, start, expected) => {
      expect(await start(nest11)).toEqual(expected);
    });

    it('Jest', async () => {
      expect(await withJest(nest11)).toEqual({ ...WITH_TYPES, http: OVER_HTTP });
    });

    it('Vitest on Vite 7, which compiles with esbuild', async () => {
      expect(await withVitest(nest11)).toEqual({ ...WITHOUT_TYPES, http: OVER_HTTP });
    });
  });

  describe('in an ESM Nest 12 application', () => {
    it.each(COMPILERS)('%s', async (_, start, expected) => {
      expect(await start(nest12)).toEqual(expected);
    });

    it('Jest', async () => {
      const report = await withJest(nest12, '--experimental-vm-modules');
      expect(report).toEqual({ ...WITH_TYPES, http: OVER_HTTP });
    });

    it('Vitest on Vite 8, which compiles with Oxc', async () => {
      expect(await withVitest(nest12)).toEqual({ ...WITH_TYPES, http: OVER_HTTP });
    });
  });
}

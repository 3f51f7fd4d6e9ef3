import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from '../../support/helpers';
import { AS_ESM, minified, tsc } from './builds';
import { nest11, nest12, printedBy } from './projects';
import { ASKED, NAME_CLASH, OUTPUTS } from './reports';

/** Away from any node_modules, to show that the bundle is whole. */
async function bundle(project, name, flags = []) {
  const file = join(tempFolder(), name);
  cpSync(join(await minified(project, 'program/cli.ts', flags), 'main.js'), file);
  return file;
}

export function minifying() {
  const builds: Record<string, string> = {};
  const cli = (build, ...args) => printedBy(nest11, builds[build], ...args);

  beforeAll(async () => {
    builds.plain = join(await tsc(nest11), 'cli.js');
    builds.minified = await bundle(nest11, 'cli.cjs');
    builds['minified ESM'] = await bundle(nest12, 'cli.mjs', AS_ESM);
    builds['module-first'] = await bundle(nest11, 'cli.cjs', ['--main-fields=module,main']);
  });

  it('gives two message classes one name', async () => {
    expect(await cli('plain', 'names')).toEqual(['Quote', 'Refund']);
    const [quote, refund] = await cli('minified', 'names');
    expect(quote).toBe(refund);
  });

  it.each([
    ['plain', 'minified'],
    ['minified', 'plain'],
    ['plain', 'minified ESM'],
    ['plain', 'module-first'],
  ])('saves with the %s build, and resumes with the %s one', async (before, after) => {
    const folder = tempFolder();
    expect(await cli(before, 'ask', folder)).toEqual(ASKED);
    expect(await cli(after, 'answer', folder)).toEqual(OUTPUTS);
  });

  it('refuses to build with two classes under one stored name', async () => {
    expect(await cli('plain', 'clashes')).toEqual({
      sameMessageName: NAME_CLASH,
      withoutMessageNames: 'built',
    });
    expect(await cli('minified', 'clashes')).toEqual({
      sameMessageName: NAME_CLASH,
      withoutMessageNames: NAME_CLASH,
    });
  });
}

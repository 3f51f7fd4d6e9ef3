import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const FORMATS = join(__dirname, '..');
const opsIn = (text, pattern) => [...new Set([...text.matchAll(pattern)].map(([, op]) => op))];

/** The text of the files with this ending, in the stores of every format. */
const storedText = (ending) =>
  readdirSync(FORMATS, { recursive: true, encoding: 'utf8' })
    .filter((path) => /^\d+.stored/.test(path) && path.endsWith(ending))
    .map((path) => readFileSync(join(FORMATS, path), 'utf8'))
    .join('\n');

// SQLite gets the same runs, but cuts their text into pages.
describe.each(['.log', '.sql'])('the %s fixtures', (ending) => {
  it('have every kind of change', () => {
    const source = readFileSync(join(FORMATS, '../../lib/engine/change.ts'), 'utf8');
    const declared = opsIn(source, /\bop: '([^']+)'/g);
    // Up to its tab, a line of a log is the file store's own, and has other ops.
    const records = storedText(ending).replace(/^.?[\da-f]{8} .*?\t/gm, '');
    expect(opsIn(records, /"op":"([^"]+)"/g).sort()).toEqual(declared.sort());
  });

  it('have no stack trace, which would name the paths of a machine', () => {
    expect(storedText(ending).match(/\\n +at .{0,80}/g)).toBeNull();
  });
});

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as superstep from 'superstep';
import { root } from './support/root';
import { typeCheck } from './support/type-check';

const read = (path) => readFileSync(join(root, path), 'utf8');
const pages = [
  'README.md',
  'CONTRIBUTING.md',
  'samples/README.md',
  ...readdirSync(join(root, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

it('compiles every TypeScript block', () => {
  const blocks = pages.flatMap((page) =>
    [...read(page).matchAll(/^```ts\r?\n([^]*?)^```/gm)].map(([, code]) => ({ page, code })),
  );
  const errors = typeCheck(blocks.map(({ code }) => code));
  expect(blocks.length).toBeGreaterThan(5);
  expect(
    blocks.flatMap(({ page }, index) => errors[index].map((error) => `${page}: ${error}`)),
  ).toEqual([]);
});

it.each(pages)('%s links only to files that exist', (page) => {
  const targets = [...read(page).matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, target]) => target);
  expect(targets.filter((target) => !existsSync(join(root, dirname(page), target)))).toEqual([]);
});

it('explains every error code', () => {
  const codes = read('lib/errors/error-code.ts').match(/(?<=')[A-Z_]+(?=')/g);
  expect(codes.filter((code) => !read('docs/errors.md').includes(`| \`${code}\``))).toEqual([]);
});

it('names everything that the package exports', () => {
  const text = pages
    .filter((page) => page.startsWith('docs/'))
    .map(read)
    .join('');
  expect(Object.keys(superstep).filter((name) => !text.includes(name))).toEqual([]);
});

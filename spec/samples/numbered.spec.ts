import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { KEY, useMockProvider } from '../integrations/ai/providers';
import { tempFolder } from '../support/helpers';
import { compileInto, root, startNode } from './processes';

const samples = readdirSync(join(root, 'samples')).filter((name) => /^\d+-.*\.ts$/.test(name));
const expectedFileOf = (sample) => sample.replace(/\.ts$/, '.txt');

let compiled;
beforeAll(() => {
  compiled = compileInto(tempFolder());
});

async function check(sample, args) {
  const stdout = readFileSync(join(__dirname, 'expected', expectedFileOf(sample)), 'utf8');
  const temp = tempFolder();

  const result = await startNode(args, { TMPDIR: temp, TEMP: temp }).ended;

  expect(result).toEqual({ code: 0, stdout, stderr: '' });
  expect(readdirSync(temp).filter((name) => !name.includes('compile-cache'))).toEqual([]);
}

test.each(samples)('%s prints what it should and leaves no file behind', (sample) =>
  check(sample, [join(compiled, sample.replace(/\.ts$/, '.js'))]),
);

describe("with a provider's key", () => {
  const { mock, script } = useMockProvider();

  test.each([
    ['OPENAI', 'gpt-5-mini through openai.responses'],
    ['ANTHROPIC', 'claude-haiku-4-5 through anthropic.messages'],
    ['AZURE', 'mine through azure.responses'],
  ])('a sample uses %s, and says so once', async (provider, model) => {
    script({ content: 'A slogan.' }, { content: 'A review.' });
    const env = {
      [`${provider}_API_KEY`]: KEY,
      [`${provider}_BASE_URL`]: `${mock.url}/v1`,
      AZURE_DEPLOYMENT: 'mine',
    };

    const result = await startNode([join(compiled, '15-writer-and-reviewer.js')], env).ended;

    const stdout = `The agents use ${model}.\nwriter: A slogan.\nreviewer: A review.\n`;
    expect(result).toEqual({ code: 0, stdout, stderr: '' });
  });
});

test('every sample has an expected output and a row in the table', () => {
  expect(readdirSync(join(__dirname, 'expected'))).toEqual(samples.map(expectedFileOf));
  const table = readFileSync(join(root, 'samples/README.md'), 'utf8');
  expect(samples.filter((sample) => !table.includes(`](${sample})`))).toEqual([]);
});

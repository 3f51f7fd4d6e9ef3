import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, startNode, tsNode } from '../samples/processes';
import { tempFolder } from '../support/helpers';

/* Each of these compiles all of lib/ again. */

const expected = (name) => readFileSync(join(root, 'spec/samples', name), 'utf8');

// One needs ts-node to emit parameter types, the other to reach its forked child.
test.each(['01-hello', '14-crash-recovery'])('the sample %s runs under ts-node', async (sample) => {
  const temp = tempFolder();
  const result = await startNode([tsNode, `samples/${sample}.ts`], { TMPDIR: temp }).ended;
  expect(result).toEqual({ code: 0, stdout: expected(`expected/${sample}.txt`), stderr: '' });
  expect(readdirSync(temp).filter((name) => !name.includes('compile-cache'))).toEqual([]);
});

test('the start script decides every claim', async () => {
  const { scripts } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const [command, ...args] = scripts.start.split(' ');
  expect(command).toBe('ts-node');

  const settings = { INIT_CWD: tempFolder(), SUPERSTEP_DIR: 'saved', CHECK_MS: '0' };
  const { code, stdout, stderr } = await startNode([tsNode, ...args], settings).ended;

  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout.slice(stdout.indexOf('Claim 1'))).toBe(expected('expense-claims.txt'));
});

import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { root } from './support/root';

it('has the linter refuse an import from a lower layer, and anything impure in the engine', () => {
  const source = `
    import '../runtime/halt';
    import '../graph/shape';
    import 'rxjs';
    export const now = Date.now();`;
  const eslint = join(root, 'node_modules', 'eslint', 'bin', 'eslint.js');
  const flags = ['--stdin', '--stdin-filename', 'lib/engine/state.ts', '--format', 'json'];
  flags.push('--config', join(__dirname, 'support', 'eslint-untyped.mjs'));
  const { stdout } = spawnSync(process.execPath, [eslint, ...flags], { cwd: root, input: source });
  expect(JSON.parse(stdout)[0].messages.map(({ line, ruleId }) => [line, ruleId])).toEqual([
    [2, 'no-restricted-imports'],
    [4, 'no-restricted-imports'],
    [5, 'no-restricted-globals'],
  ]);
});

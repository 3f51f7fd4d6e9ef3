import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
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

/** An import or a re-export from a relative path, unless it is written with `type`. */
const VALUE_IMPORT = /^(?:import|export) (?!type )(?:([\w\s{},*$]+) from )?'(\.[^']*)';/gm;
const ONLY_TYPES = /^\{(\s*type [^,}]+,?)+\s*\}$/;

/** For each file of lib/, the files whose values it imports. */
function valueImports() {
  const files = readdirSync(join(root, 'lib'), { recursive: true })
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => file.replaceAll(sep, '/'));
  const importsOf = (file) =>
    [...readFileSync(join(root, 'lib', file), 'utf8').matchAll(VALUE_IMPORT)]
      .filter(([, names = '']) => !ONLY_TYPES.test(names))
      .map(([, , path]) => posix.join(posix.dirname(file), path))
      .flatMap((path) => [`${path}.ts`, `${path}.tsx`, `${path}/index.ts`])
      .filter((path) => files.includes(path));
  return new Map(files.map((file) => [file, importsOf(file)]));
}

function cyclesIn(imports) {
  const [cycles, seen] = [[], new Set()];
  const visit = (file, trail) => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(' → '));
    if (seen.has(file)) return;
    seen.add(file);
    for (const next of imports.get(file)) visit(next, [...trail, file]);
  };
  for (const file of imports.keys()) visit(file, []);
  return cycles;
}

it("has no files that import each other's values, but for the recursion into a child", () => {
  const imports = valueImports();
  expect(cyclesIn(imports)).not.toEqual([]);
  const recursions = [
    ['runtime/deliveries/children.ts', 'runtime/supersteps/scheduler.ts'],
    // A workflow in an agent's place is built as a child.
    ['workflow/workflow-agent.ts', 'workflow/workflow-builder.ts'],
    ['workflow/workflow-agent.ts', 'workflow/run-alone.ts'],
  ];
  for (const [file, outer] of recursions) {
    imports.set(
      file,
      imports.get(file).filter((one) => one !== outer),
    );
  }
  expect(cyclesIn(imports)).toEqual([]);
});

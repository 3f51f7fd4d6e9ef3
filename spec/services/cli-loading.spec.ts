import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { echo, IMPORT, REQUIRE } from '../cli/flows';
import { project, root, start, useCommand } from '../cli/processes';
import { projectWithTypeScript7 } from '../cli/typescript-7';
import { newerNode } from './support/newer-node';

const { argv, call } = useCommand();
const filesIn = (folder) =>
  readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => name !== 'node_modules')
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? filesIn(path) : [path];
    });

async function namesIn(folder, file) {
  const { stderr } = await call(folder, ['graph', file, '-w', '?']);
  return JSON.parse(`[${/ from (.*)\.\n/.exec(stderr)?.[1] ?? stderr}]`).sort();
}

describe('exports', () => {
  it.each([
    ['flow.js', `${REQUIRE} ${echo()} module.exports = builder().build();`, ['flow']],
    ['flow.cjs', `${REQUIRE} ${echo()} module.exports = { a: builder(), b: 1 };`, ['a']],
    ['flow.mjs', `${IMPORT} ${echo()} export const z = await builder(); export default z;`, ['z']],
    [
      'flow.mjs',
      `${IMPORT} ${echo()}
      import { StateGraph } from 'superstep/state-graph';
      export const graph = new StateGraph({}).addNode('a', () => {}).setEntryPoint('a');
      export const unbuilt = builder('own'), built = unbuilt.build();
      export const list = [builder(), builder('listed')];
      export default { key: builder().build() };`,
      ['graph', 'key', 'list-1', 'listed', 'own'],
    ],
  ])('are found and named in %s (%#)', async (file, text, names) => {
    expect(await namesIn(project({ [file]: text }), file)).toEqual(names);
  });

  it('include the samples for the inspector', async () => {
    expect(await namesIn(project({}), join(root, 'samples/inspector.ts'))).toEqual([
      ...['expense-claims', 'refund-desk', 'research', 'rollout', 'site-report'],
    ]);
  });

  it('keep a store of their own', async () => {
    const folder = project({
      'flow.js': `${REQUIRE} ${echo()}
        const { FileCheckpointStorage } = require('superstep');
        module.exports = builder('own').withCheckpointing(new FileCheckpointStorage('mine'));`,
    });
    await call(folder, ['run', 'flow.js', '-i', '1']);
    expect(readdirSync(folder).sort()).toEqual(['flow.js', 'mine', 'node_modules', 'package.json']);
  });

  it('may be state workflows, with their own output and their secrets unstored', async () => {
    const folder = project({
      'flow.mjs': `
        import { StateWorkflow } from 'superstep/state-graph';
        export class Base extends StateWorkflow {
          defineState() { return { loud: {} }; }
          setupNodes(graph) { graph.addNode('a', ({ input }) => ({ loud: input.toUpperCase() })); }
          setupEdges(graph) { graph.setEntryPoint('a'); }
          extractOutput({ loud, platformContext }) { return loud + platformContext.key.length; }
          async close() { console.log('closed', this.config.name); }
        }
        export class Shout extends Base { config = { name: 'shout', description: 'Shouts' }; }
        export class Other extends Base { config = { name: 'other', description: 'Too' }; }
        export const other = new Other();`,
    });
    const platformContext = { accountId: 'a', key: 'top-secret' };
    const input = JSON.stringify({ content: 'hi', context: { platformContext } });
    const result = await call(folder, ['run', 'flow.mjs', '-w', 'shout', '-i', input]);
    expect(result).toMatchObject({ code: 0, stdout: 'HI10\n' });
    expect(result.stderr.match(/closed .*/g).sort()).toEqual(['closed other', 'closed shout']);
    const stored = filesIn(join(folder, '.superstep')).map((file) => readFileSync(file, 'utf8'));
    expect(stored.join()).toContain('HI');
    expect(stored.join()).not.toContain('top-secret');
  });
});

describe.each([
  ['6', async (files) => project(files, ['typescript']), () => process.execPath],
  // The hooks for `import` differ between Node 20 and 22, and cli-dev.spec.ts has 7 on the former.
  ['7', projectWithTypeScript7, newerNode],
])('TypeScript %s', (_, projectOf, node) => {
  const call = (folder, args) => start(folder, argv(...args).with(0, node())).ended;

  /** It needs metadata for injection and for the handler, and imports an interface as a value. */
  const program = (rates = './rates') => ({
    'src/app.ts': `
      import { Executor, Handler, Injectable, WorkflowBuilder, WorkflowContext } from 'superstep';
      import { WorkflowDefinition, WorkflowModule } from 'superstep';
      import { Rates, Sink } from '${rates}';
      import { unit } from './unit.js';
      import { space } from './space.ts';

      @Injectable()
      class Price extends Executor {
        constructor(private readonly rates: Rates) { super(); }

        @Handler()
        async price(count: number, ctx: Sink) {
          if (count < 0) throw new Error('negative');
          const { mark } = await import('./lazy.js');
          ctx.yieldOutput(count * this.rates.each + space + unit + mark);
        }
      }

      @WorkflowDefinition({ name: 'pricing', executors: [Price] })
      class Pricing {
        define(builder: WorkflowBuilder) { return builder.setStartExecutor(Price); }
      }

      @WorkflowModule({ providers: [Rates], workflows: [Pricing] })
      export class Feature {}

      @WorkflowModule({ imports: [Feature] })
      export default class App {}`,
    'src/rates/index.ts': `
      export interface Sink { yieldOutput(value: string): void }
      export class Rates { each = 2; onModuleDestroy() { console.log('rates closed'); } }`,
    'src/unit.ts': `export const unit: number = 'EUR';`,
    'src/space.ts': `export const space = ' ';`,
    'src/lazy.ts': `export const mark: string = '!';`,
  });
  const CONFIGURED = {
    ...program('@/rates'),
    'tsconfig.json': `\ufeff// The project's.\r\n{ "extends": "./config/base", "compilerOptions": {
      "outDir": "out", "declaration": true, "composite": true, "sourceMap": true, "noEmit": true, }, }`,
    'config/base.json': `{ "compilerOptions": { "module": "nodenext", "paths": { "@/*": ["../src/*"] },
      "experimentalDecorators": true, "emitDecoratorMetadata": true, "importHelpers": true } }`,
  };

  it.each([
    ['commonjs', 'no tsconfig', program()],
    ['module', 'no tsconfig', program()],
    ['commonjs', 'a tsconfig', CONFIGURED],
    ['module', 'a tsconfig', CONFIGURED],
  ])('runs in a %s project with %s, and leaves no file', async (type, _, files) => {
    const folder = await projectOf({ ...files, 'package.json': `{"type":"${type}"}` });
    const before = filesIn(folder);
    const run = (input) => call(folder, ['run', 'src/app.ts', input, '--store', project({})]);
    const [good, bad] = await Promise.all([run('--input=21'), run('--input=-1')]);
    expect(good).toMatchObject({ code: 0, stdout: '42 EUR!\n' });
    expect(good.stderr.match(/rates closed/g)).toHaveLength(1);
    expect(bad.stderr).toMatch(/at Price\.price \(.*src.app\.ts:14:32\)/);
    expect(filesIn(folder)).toEqual(before);
  });

  it('compiles standard decorators where the tsconfig has those', async () => {
    const files = {
      'tsconfig.json':
        '{ "compilerOptions": { "target": "esnext", "verbatimModuleSyntax": true } }',
      'flow.ts': `
        import { Executor, Handler, WorkflowBuilder } from 'superstep';
        class Echo extends Executor { @Handler({ input: Number }) echo(n, ctx) { ctx.yieldOutput(n); } }
        export default new WorkflowBuilder({ startExecutor: new Echo() });`,
    };
    const result = await call(await projectOf(files), ['run', 'flow.ts', '-i', '1']);
    expect(result).toMatchObject({ code: 0, stdout: '1\n' });
  });

  it("imports a CommonJS file's names, JavaScript that has types, and a package's mere type", async () => {
    const files = {
      'flow.mts': `${IMPORT} import { first } from './first.cjs'; import { second } from './second.mjs';
        export { Shape } from 'shapes';
        ${echo()} export default builder(first + second);`,
      'first.cts': `export const first: string = 'a';`,
      'second.mjs': `export const second = 'b';`,
      'second.d.mts': `export const second: string;`,
      'node_modules/shapes/index.js': '',
      'node_modules/shapes/index.d.ts': 'export interface Shape {}',
    };
    const { stderr } = await call(await projectOf(files), ['graph', 'flow.mts', '-w', '?']);
    expect(stderr).toContain('from "ab"');
  });

  it.each([
    ['a.mts', { 'a.mts': '\nlet a = ;\n' }, /^✗ LOAD_FAILED {2}a\.mts:2:9: .*\n.*\n +\^\n$/],
    ['a.ts', { 'a.ts': '', 'tsconfig.json': '{"extends":"./b"}' }, /tsconfig.*\.\/b/],
  ])('says why %s does not compile', async (file, files, message) => {
    const result = await call(await projectOf(files), ['graph', file]);
    expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
  });
});

it.each(['commonjs', 'module'])(
  'ends an idle TypeScript 7, and starts it for a late import (%s)',
  async (type) => {
    const folder = await projectWithTypeScript7({
      'package.json': `{"type":"${type}"}`,
      'flow.ts': `${IMPORT} import { readdirSync, readFileSync } from 'node:fs';
      import { setTimeout } from 'node:timers/promises';
      const statusOf = (pid) => { try { return readFileSync('/proc/' + pid + '/status', 'utf8'); } catch { return ''; } };
      const hasChild = () => readdirSync('/proc').some((pid) => statusOf(pid).includes('PPid:\\t' + process.pid + '\\n'));
      const late = executor('late', { input: Number }, async (_, ctx) => {
        while (hasChild()) await setTimeout(50);
        ctx.yieldOutput((await import('./late.js')).word);
      });
      export default new WorkflowBuilder({ startExecutor: late });`,
      'late.ts': `export const word: string = 'late';`,
    });
    expect(await call(folder, ['run', 'flow.ts', '-i', '1'])).toMatchObject({
      code: 0,
      stdout: 'late\n',
    });
  },
);

describe('a file that cannot be used', () => {
  const SEVEN = { 'node_modules/typescript/index.js': "exports.version = '7.0.0';" };

  it.each([
    ['none.js', {}, /LOAD_FAILED {2}There is no file "none.js"/],
    ['a.js', { 'a.js': 'exports.a = 1;' }, /exports no workflow/],
    ['a.js', { 'a.js': '\nconst = 1;' }, /a\.js:2\n {2}const = 1;\n +\^/],
    ['a.js', { 'a.js': "require('./b');" }, /Cannot find module '.\/b' imported from .*a\.js/],
    ['a.mjs', { 'a.mjs': "\nthrow new Error('no key');" }, /no key\n +at .*a\.mjs:2:7\n$/],
    ['a.js', { 'a.js': `${REQUIRE} new WorkflowBuilder().build();` }, /^✗ START_NOT_SET .*\n$/],
    ['a.ts', { 'a.ts': '' }, /Run: npm install --save-dev typescript@7\n$/],
    ['a.ts', { 'a.ts': '', ...SEVEN }, /has 7\.0\.0\. Run: npm install/],
  ])('exits with 2, and says why: %s (%#)', async (file, files, message) => {
    const result = await call(project(files), ['graph', file]);
    expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
  });
});

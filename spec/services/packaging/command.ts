import { join } from 'node:path';
import { echo, IMPORT } from '../../cli/flows';
import { jsonLines, start, write } from '../../cli/processes';
import { tempFolder } from '../../support/helpers';
import { root } from '../../support/root';
import { readJson, run } from '../support/commands';
import { atTerminal, CTRL_C } from '../support/terminal';
import { bare, bin, nest11, nest12 } from './projects';
import { OUTPUTS } from './reports';

const ORDER = JSON.stringify({ line: { count: 3 } });

const superstep = (project, ...args) => start(project, [bin('superstep', project), ...args]);

export function command() {
  it('is found by npx', async () => {
    const printed = await run(bare, 'npx', ['--no', '--', 'superstep', '--version']);
    expect(printed.trim()).toBe(readJson(root, 'package.json').version);
  });

  it.each([
    ['CommonJS with TypeScript 5', nest11],
    ['ESM with TypeScript 6', nest12],
  ])("runs a module's workflow, and answers it at a terminal: %s", async (_, project) => {
    const file = ['program/orders.ts', '--store', tempFolder()];
    const asked = await superstep(project, 'run', ...file, '-i', ORDER, '--json').ended;
    expect(asked.code).toBe(3);
    const [{ runId }] = jsonLines(asked.stdout);

    const words = [bin('superstep', project), 'runs', 'answer', ...file, runId];
    const { reply, ended } = atTerminal(project, words);
    await reply(/amount: 30[^]*y\/n/, 'y\n');
    const { code, stdout } = await ended;
    expect(code).toBe(0);
    for (const output of OUTPUTS) expect(stdout).toContain(output);
  });

  it("drops an ES module's import of a package's interface from decorator metadata", async () => {
    write(nest12, {
      'loose/tsconfig.json': JSON.stringify({
        compilerOptions: { experimentalDecorators: true, emitDecoratorMetadata: true },
      }),
      'loose/flow.ts': `
        import { Executor, Handler, Runtime, WorkflowBuilder } from 'superstep';
        class One extends Executor { @Handler({ input: Object }) take(_: Runtime) {} }
        export default new WorkflowBuilder({ startExecutor: new One() });`,
    });
    expect(await superstep(nest12, 'graph', 'loose/flow.ts').ended).toMatchObject({ code: 0 });
  });

  it('names the package to install for TypeScript', async () => {
    write(bare, { 'flow.ts': '' });
    expect(await superstep(bare, 'graph', 'flow.ts').ended).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('npm install --save-dev typescript@7'),
    });
  });

  it('serves the inspector under npx, until Ctrl-C', async () => {
    write(bare, { 'flow.mjs': `${IMPORT} ${echo()} export default builder();` });
    const words = ['npx', '--no', '--', 'superstep', 'dev', join(bare, 'flow.mjs'), '--port=0'];
    const { printed, reply, ended } = atTerminal(bare, words);
    const [url] = await printed(/http:\/\/[\d.]+:\d+(?=\D)/);
    const page = await fetch(url);
    expect([page.status, await page.text()]).toEqual([200, expect.stringContaining('<script')]);
    await reply(/Ctrl-C stops/, CTRL_C);
    await ended;
    await expect(fetch(url)).rejects.toThrow();
  });
}

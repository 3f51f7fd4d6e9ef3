import { mkdirSync, symlinkSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { compileInto, root, startNode } from '../samples/processes';
import { tempFolder } from '../support/helpers';

let project;
beforeAll(() => {
  const folder = tempFolder();
  project = compileInto(folder);
  const modules = join(folder, 'node_modules');
  unlinkSync(modules);
  mkdirSync(modules);
  for (const name of ['rxjs', 'reflect-metadata']) {
    symlinkSync(join(root, 'node_modules', name), join(modules, name), 'junction');
  }
});

it.each([
  ['ai', `Agent({ name: 'a', instructions: '', model: { doGenerate() {} } })`, 'ai@6'],
  ['mcp', `McpClient({ command: 'server' })`, '@modelcontextprotocol/sdk@1'],
])(
  'superstep/%s loads without its peer, and then says what to install',
  async (entry, use, peer) => {
    const program = `
    const entry = require('node:module').createRequire(process.argv[1])('superstep/${entry}');
    try { new entry.${use}; } catch (error) { console.log(error.message); }`;
    const { stdout, stderr } = await startNode(['--eval', program, join(project, 'main.js')]).ended;
    expect(stdout + stderr).toContain(`Install it with: npm install ${peer}\n`);
  },
);

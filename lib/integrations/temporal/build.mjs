import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

/* Runs after tsc, and puts the sandbox's code into worker/workflow-source.js as text. */

const root = join(import.meta.dirname, '../../..');
const folder = join(root, 'dist/integrations/temporal');

const { outputFiles } = await build({
  entryPoints: [join(folder, 'sandbox/workflow.js')],
  absWorkingDir: root,
  bundle: true,
  format: 'cjs',
  packages: 'external',
  write: false,
});
writeFileSync(
  join(folder, 'worker/workflow-source.js'),
  `exports.WORKFLOW_SOURCE = ${JSON.stringify(outputFiles[0].text)};\n`,
);

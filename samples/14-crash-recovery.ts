// A process is killed in the middle of a run. Another carries on, and repeats no finished work.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { executor, FileCheckpointStorage, WorkflowBuilder } from 'superstep';

const runId = 'nightly-import';
const [, , folderOfParent] = process.argv;
const who = folderOfParent ? 'child' : 'parent';

const stage = (id: string) =>
  executor(id, { input: [String], sends: [String] }, async (done, ctx) => {
    await new Promise((written) => process.stdout.write(`${who} runs ${id}\n`, written));
    // SIGKILL cannot be caught, so the child gets no chance to save or to tidy up.
    if (who === 'child' && id === 'load') process.kill(process.pid, 'SIGKILL');
    ctx.sendMessage([...done, id]);
  });
const report = executor('report', { input: [String] }, (done, ctx) => ctx.yieldOutput(done));

function build(folder: string) {
  const extract = stage('extract');
  return new WorkflowBuilder<string[]>({ name: 'import', startExecutor: extract })
    .addChain([extract, stage('transform'), stage('load'), report])
    .withCheckpointing(new FileCheckpointStorage(folder))
    .build();
}

async function parent(folder: string) {
  const child = fork(__filename, [folder]);
  await once(child, 'exit');

  const workflow = build(folder);
  console.log(`the child is dead, and its run is ${(await workflow.runs.get(runId)).status}`);
  // Its lease would lapse within 15 s. We know that it is dead, so we take the run at once.
  const result = await workflow.resume({ runId }, { takeOver: true });
  console.log(result.status, result.getOutputs()[0]);
}

if (folderOfParent) {
  void build(folderOfParent).run([], { runId });
} else {
  const folder = mkdtempSync(join(tmpdir(), 'superstep-sample-'));
  void parent(folder).finally(() => rmSync(folder, { recursive: true }));
}

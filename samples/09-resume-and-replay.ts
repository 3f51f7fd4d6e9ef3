// Every superstep is checkpointed. Resume carries a run on; replay branches a new one from its past.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { executor, FileCheckpointStorage, SuperstepError, WorkflowBuilder } from 'superstep';

const price = executor('price', { input: Number, sends: Number }, (quantity, ctx) => {
  console.log('  price runs');
  ctx.state.set('discount', 0);
  ctx.sendMessage(quantity * 40);
});
const invoice = executor('invoice', { input: Number, yields: Number }, (total, ctx) => {
  console.log('  invoice runs');
  if (ctx.runtime.offline) throw new Error('the ledger is offline');
  ctx.yieldOutput(total - ctx.state.get<number>('discount')!);
});

// Each call below gets a new workflow, as a new process would: they share only the folder.
const folder = mkdtempSync(join(tmpdir(), 'superstep-sample-'));
const build = () =>
  new WorkflowBuilder<number, number>({ name: 'billing', startExecutor: price })
    .addEdge(price, invoice)
    .withCheckpointing(new FileCheckpointStorage(folder))
    .build();

async function main() {
  const runId = 'order-7';
  console.log('run');
  await build()
    .run(3, { runId, runtime: { offline: true } })
    .catch((error: SuperstepError) => console.log(`  ${error.code}`));

  console.log('resume');
  console.log(' ', (await build().resume({ runId })).getOutputs());

  const checkpoints = await build().checkpoints.list(runId);
  console.log('checkpoints:', checkpoints.map((c) => `${c.kind} ${c.iterationCount}`).join(', '));

  console.log('replay from superstep 1, with a discount');
  const replayFrom = checkpoints[1]!.checkpointId;
  console.log(' ', (await build().resume({ replayFrom, state: { discount: 20 } })).getOutputs());
  console.log('the original is still', (await build().runs.get(runId)).getOutputs());
}

void main().finally(() => rmSync(folder, { recursive: true }));

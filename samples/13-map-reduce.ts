// A map gives each element of a list to a worker, and gathers the results in the list's order.
import { executor, WorkflowBuilder, type MapOutcome } from 'superstep';

const split = executor('split', { input: String, sends: [String] }, (text, ctx) =>
  ctx.sendMessage(text.split(',')),
);

const parse = executor('parse', { input: String, sends: Number, concurrency: 3 }, (cell, ctx) => {
  if (!/^\d+$/.test(cell)) throw new Error(`"${cell}" is not a number`);
  ctx.sendMessage(Number(cell));
});

const sum = executor('sum', { input: [Object] }, (outcomes: MapOutcome<number>[], ctx) => {
  let total = 0;
  for (const [index, outcome] of outcomes.entries()) {
    if (outcome.ok) total += outcome.value;
    else ctx.yieldOutput(`cell ${index + 1}: ${outcome.error.message}`);
  }
  ctx.yieldOutput(`total ${total}`);
});

// By default one failure fails the run. With 'collect' it is handed on as that element's result.
const workflow = new WorkflowBuilder<string, string>({ startExecutor: split })
  .addMapEdges(split, parse, sum, { onError: 'collect' })
  .build();

async function main() {
  const result = await workflow.run('12,30,n/a,58');
  console.log(result.getOutputs().join('\n'));
}

void main();

// Edges may form a cycle. ctx.state belongs to the run, and ctx.local to one node in that run.
import { executor, WorkflowBuilder } from 'superstep';

const judge = executor('judge', { input: Number, sends: String, yields: String }, (n, ctx) => {
  const secret = ctx.local.get<number>('secret');
  if (secret === undefined) {
    ctx.local.set('secret', n);
    ctx.sendMessage('begin');
  } else if (n === secret) {
    ctx.yieldOutput(`found ${n} by ${ctx.state.get<number[]>('guesses')?.join(', ')}`);
  } else {
    ctx.sendMessage(n < secret ? 'higher' : 'lower');
  }
});

const player = executor('player', { input: String, sends: Number }, (hint, ctx) => {
  let [low, high] = ctx.local.get<[number, number]>('range') ?? [1, 100];
  const middle = () => Math.floor((low + high) / 2);
  if (hint === 'higher') low = middle() + 1;
  if (hint === 'lower') high = middle() - 1;
  ctx.local.set('range', [low, high]);
  ctx.state.append('guesses', middle());
  ctx.sendMessage(middle());
});

// maxIterations turns a loop that never ends into an error.
const workflow = new WorkflowBuilder<number, string>({ startExecutor: judge, maxIterations: 20 })
  .addEdge(judge, player)
  .addEdge(player, judge)
  .build();

async function main() {
  // Two runs at once share the executors, and none of the data.
  const results = await Promise.all([workflow.run(37), workflow.run(81)]);
  for (const result of results) console.log(result.getOutputs());
}

void main();

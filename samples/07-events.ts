// runStream is both an RxJS Observable and an async iterable. Each reader starts its own run.
import { lastValueFrom, map, toArray } from 'rxjs';
import { executor, ofType, WorkflowBuilder } from 'superstep';

const split = executor('split', { input: String, sends: String }, (text, ctx) => {
  const words = text.split(' ');
  ctx.emit(`found ${words.length} words`);
  for (const word of words) ctx.sendMessage(word);
});
const count = executor('count', { input: String, yields: Number }, (word, ctx) =>
  ctx.yieldOutput(word.length),
);

const workflow = new WorkflowBuilder<string, number>({ startExecutor: split })
  .addEdge(split, count)
  .build();

async function main() {
  // ofType narrows the events, so `data` is a number here.
  const lengths = workflow.runStream('hello events').pipe(
    ofType('output'),
    map((event) => event.data),
    toArray(),
  );
  console.log(await lastValueFrom(lengths));

  for await (const event of workflow.runStream('hello events')) {
    if (event.type === 'superstep_started') console.log(`superstep ${event.iteration}`);
    if (event.type === 'executor_invoked') console.log(`  ${event.executorId} takes`, event.data);
    if (event.type === 'custom') console.log(`  ${event.executorId} says`, event.data);
    if (event.type === 'output') console.log(`  output ${event.data}`);
    if (event.type === 'status') console.log(event.status);
  }
}

void main();

// asExecutor makes a workflow one node of another. Its outputs become that node's messages.
import { executor, WorkflowBuilder } from 'superstep';

const edit = (id: string, change: (text: string) => string) =>
  executor(id, { input: String, sends: String }, (text, ctx) => ctx.sendMessage(change(text)));

const lower = edit('lower', (text) => text.toLowerCase());
const dashes = executor('dashes', { input: String, yields: String }, (text, ctx) =>
  ctx.yieldOutput(text.replace(/\W+/g, '-')),
);
const slugify = new WorkflowBuilder({ startExecutor: lower }).addEdge(lower, dashes).build();

const trim = edit('trim', (text) => text.trim());
const link = executor('link', { input: String, yields: String }, (slug, ctx) =>
  ctx.yieldOutput(`/posts/${slug}`),
);
const publish = new WorkflowBuilder<string, string>({ startExecutor: trim })
  .addChain([trim, slugify.asExecutor('slugify'), link])
  .build();

async function main() {
  for await (const event of publish.runStream('  Graphs Within Graphs ')) {
    // An event from inside the child carries the path that leads to it.
    if (event.type === 'executor_invoked') {
      console.log([...(event.path ?? []), event.executorId].join(' > '));
    }
    if (event.type === 'output') console.log(event.data);
  }
}

void main();

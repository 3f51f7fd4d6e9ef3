// A map and an approval on Temporal. Start `temporal server start-dev` first.
import {
  executor,
  Executor,
  Handler,
  ResponseHandler,
  WorkflowBuilder,
  WorkflowContext,
} from 'superstep';
import { connect, createWorker } from 'superstep/temporal';

class Approve extends Executor {
  @Handler({ input: [Number] })
  ask(pages: number[], ctx: WorkflowContext) {
    ctx.requestInfo(pages.reduce((sum, words) => sum + words, 0));
  }

  @ResponseHandler({ request: Number, response: Boolean, yields: String })
  decide(words: number, approved: boolean, ctx: WorkflowContext<never, string>) {
    ctx.yieldOutput(approved ? `Translating ${words} words` : 'Declined');
  }
}

const split = executor('split', { input: String, sends: [String] }, (text, ctx) => {
  ctx.sendMessage(text.split('\f'));
});
const count = executor('count', { input: String, sends: Number, concurrency: 100 }, (page, ctx) => {
  ctx.sendMessage(page.split(' ').length);
});

// Nothing in the workflow knows of Temporal.
const quote = new WorkflowBuilder<string, string>({ name: 'quote', startExecutor: split })
  .addMapEdges(split, count, new Approve())
  .build();

async function main() {
  const options = {
    address: process.env.TEMPORAL_ADDRESS ?? '127.0.0.1:7233',
    taskQueue: 'quotes',
  };
  // In a deployment, workers and clients are separate programs, and there are many of each.
  const worker = await createWorker(quote, options);
  const client = await connect(quote, { ...options, nodes: { split: { cheap: true } } });

  await worker.runUntil(async () => {
    const waiting = await client.run('one two\fthree four five');
    for (const { requestId, data } of waiting.getPendingRequests()) {
      console.log('Asked about', data);
      const responses = { [requestId]: true };
      console.log((await client.resume({ runId: waiting.runId, responses })).getOutputs());
    }
  });
  await client.close();
}

void main();

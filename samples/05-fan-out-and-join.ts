// Branches run side by side. A join hands their messages on as one list, in declared order.
import { setTimeout as sleep } from 'node:timers/promises';
import { executor, WorkflowBuilder } from 'superstep';

const parcel = executor('parcel', { input: Number, sends: Number }, (kilos, ctx) =>
  ctx.sendMessage(kilos),
);
const carrier = (id: string, perKilo: number, delayMs: number) =>
  executor(id, { input: Number, sends: String }, async (kilos, ctx) => {
    await sleep(delayMs);
    ctx.sendMessage(`${id} ${kilos * perKilo}`);
  });
const [air, rail, road] = [carrier('air', 9, 30), carrier('rail', 2, 20), carrier('road', 3, 10)];
const offers = executor('offers', { input: [String], yields: String }, (quotes, ctx) =>
  ctx.yieldOutput(quotes.join(', ')),
);

// By default a join waits for every source.
const all = new WorkflowBuilder<number, string>({ startExecutor: parcel })
  .addFanOutEdges(parcel, [air, rail, road])
  .addFanInEdges([air, rail, road], offers)
  .build();

// With 'live' it waits only for those that can still send, so a branch may be left out.
const live = new WorkflowBuilder<number, string>({ startExecutor: parcel })
  .addEdge(parcel, air, (kilos) => kilos <= 30)
  .addFanOutEdges(parcel, [rail, road])
  .addFanInEdges([air, rail, road], offers, { wait: 'live' })
  .build();

async function main() {
  console.log('all: ', (await all.run(10)).getOutputs());
  console.log('live:', (await live.run(100)).getOutputs());
}

void main();

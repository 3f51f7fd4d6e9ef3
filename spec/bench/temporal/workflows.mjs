import { setTimeout as sleep } from 'node:timers/promises';
import { executor, WorkflowBuilder } from 'superstep';
import { range } from '../fixtures.mjs';

export const SIZES = { chain: 20, fanOut: 100, waits: 128 };

const increment = (id) => executor(id, { input: Number }, (n, ctx) => ctx.sendMessage(n + 1));
const size = executor('size', { input: [Number] }, (list, ctx) => ctx.yieldOutput(list.length));
const builder = (name, startExecutor) => new WorkflowBuilder({ name, startExecutor });

const links = range(SIZES.chain - 1).map((at) => increment(`n${at}`));
const last = executor('last', { input: Number }, (n, ctx) => ctx.yieldOutput(n + 1));
const [start, branches] = [
  increment('start'),
  range(SIZES.fanOut).map((at) => increment(`b${at}`)),
];
const split = executor('split', { input: Number }, (_, ctx) => ctx.sendMessage(range(SIZES.waits)));
const wait = executor('wait', { input: Number, concurrency: Infinity }, async (n, ctx) => {
  await sleep(500);
  ctx.sendMessage(n);
});

export const workflows = {
  chain: builder('chain', links[0])
    .addChain([...links, last])
    .build(),
  fanOut: builder('fanOut', start)
    .addFanOutEdges(start, branches)
    .addFanInEdges(branches, size)
    .build(),
  waits: builder('waits', split).addMapEdges(split, wait, size).build(),
};

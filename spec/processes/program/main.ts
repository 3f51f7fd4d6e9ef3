/** The child process of the tests. It carries out the commands that its parent sends. */
import { createHook } from 'node:async_hooks';
import { appendFileSync } from 'node:fs';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { openStore } from './stores';
import { finishOrder, orderId, workflowsOn } from './workflows';

const { place, traceFile, settings } = JSON.parse(process.argv[2]);
const storage = openStore(place);
// Written at once, so that the line is there however soon the process is killed.
const make = workflowsOn(storage, (entry) => {
  if (traceFile) appendFileSync(traceFile, `${JSON.stringify({ ...entry, pid: process.pid })}\n`);
});
let openGate;
const gate = new Promise((resolve) => (openGate = resolve));
const workflows = {
  order: make.order(),
  question: make.question(),
  review: make.review(gate),
  held: make.held(gate),
  countdown: make.countdown(settings),
  booking: make.booking(settings),
};

const outcomeOf = (result) => ({ status: result.status, outputs: result.getOutputs() });

const commands = {
  run: (name, input, runId) => workflows[name].run(input, { runId }).then(outcomeOf),
  resume: (name, from, options) => workflows[name].resume(from, options).then(outcomeOf),
  post: (name, from) => workflows[name].runs.resume(from),
  cancel: (name, runId) => workflows[name].runs.cancel(runId),
  openGate: () => openGate(),

  async workOnTemporal(options) {
    const { DefaultLogger, Runtime } = await import('@temporalio/worker');
    const { createWorker } = await import('superstep/temporal');
    Runtime.install({ logger: new DefaultLogger('ERROR') });
    void (await createWorker(Object.values(workflows), options)).run();
  },

  async watch(name, runId) {
    const events = [];
    await workflows[name].runs.watch(runId).forEach((event) => {
      events.push(event);
      process.send({ notice: event.type });
    });
    return events;
  },

  /** Finishes one order after another, and tells the parent of each write that it starts. */
  async workThrough(first, last) {
    for (const method of ['create', 'append', 'post', 'acquire', 'release']) {
      const write = storage[method].bind(storage);
      storage[method] = (...values) => {
        process.send({ notice: 'write' });
        return write(...values);
      };
    }
    for (let number = first; number <= last; number++) {
      await finishOrder(workflows.order, orderId(number));
    }
  },

  async recoverForEver(name) {
    for (; ; await sleep(500)) {
      const { refused } = await workflows[name].runs.recover();
      if (refused.length > 0) throw refused[0].error;
    }
  },

  /** Leaves `count` runs waiting, and says what this process holds more than before. */
  async leaveWaiting(count) {
    const start = async (total) => {
      for (let done = 0; done < total; done += 20) {
        await Promise.all(Array.from({ length: 20 }, () => workflows.question.run('?')));
      }
    };
    const heap = async () => {
      for (let round = 0; round < 3; round++) await setImmediate(globalThis.gc());
      return process.memoryUsage().heapUsed;
    };
    // The first runs compile the code, which stays on the heap.
    await start(2000);
    // Unlike process.getActiveResourcesInfo, a hook also sees timers that are unref'ed.
    const timers = new Set();
    const init = (id, type) => type === 'Timeout' && timers.add(id);
    createHook({ init, destroy: (id) => timers.delete(id) }).enable();
    const before = await heap();
    await start(count);
    return { bytes: (await heap()) - before, timers: timers.size };
  },
};

process.on('message', async ({ id, command, values }) => {
  try {
    process.send({ id, value: await commands[command](...values) });
  } catch ({ code, message }) {
    process.send({ id, error: { code, message } });
  }
});
process.on('disconnect', () => process.exit());
process.send({ notice: 'ready' });

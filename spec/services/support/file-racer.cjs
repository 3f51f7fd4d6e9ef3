/* eslint-disable @typescript-eslint/no-require-imports -- Node loads this as it is */
/* global process, require */
// One of several processes that race on a file store. It prints a line for each race that it wins.
const { writeSync } = require('node:fs');
const { FileCheckpointStorage } = require('superstep');

const [root, role, holder, count] = process.argv.slice(2);
const storage = new FileCheckpointStorage(root);
const ids = Array.from({ length: Number(count) }, (_, at) => `r${at}`);
const key = (runId) => ({ workflow: 'test', runId });
const record = (index) => ({ index, text: 'x', checkpoint: false, snapshot: index % 3 === 0 });
const won = (what) => writeSync(1, `${what}\n`);

/** Makes the index and the cells outgrow their files every few writes. */
const PADDING = 'x'.repeat(20_000);
const mark = {
  hasPendingRequests: false,
  inboxRead: 0,
  at: 1,
  listing: { text: PADDING, tags: [] },
};
const DUE = { ...mark, status: 'QUEUED', due: true };
const DONE = { ...mark, status: 'IDLE', due: false };

async function work(ttlMs) {
  const query = { now: Date.now(), limit: 3, takeovers: [0, 99] };
  const claimed = await storage.claim('test', { holder, ttlMs }, query);
  for (const { runId, head } of claimed) {
    won(`claimed ${runId}`);
    const done = { ...DONE, inboxRead: head.posted, releases: true };
    await storage.append(key(runId), record(head.length), done, holder);
  }
  return claimed.length > 0;
}

const roles = {
  async enqueueAndWork() {
    for (const runId of ids) {
      await storage.enqueue(key(runId), record(0), DUE, { priority: 0 });
      await work(600_000);
    }
    while (await work(600_000));
  },

  async count() {
    for (let expected = '', left = ids.length; left > 0;) {
      const number = (parseInt(expected, 10) || 0) + 1;
      const text = `${number} ${holder} ${PADDING}`;
      [expected] = (await storage.swap([{ name: 'n', expected, text, keepMs: 600_000 }])).texts;
      if (expected !== text) continue;
      won(number);
      left--;
    }
  },

  async post() {
    for (const runId of ids) if (await storage.post(key(runId), 1, 'input')) won(`posted ${runId}`);
  },

  async purge() {
    const isLeft = (pulse) => pulse && !pulse.hasInbox;
    for (const run of ids.map(key))
      while (isLeft((await storage.poll({ now: 2, workflows: [], runs: [run] })).runs[0]))
        if (await storage.purge('test', 2, 1)) won('purged');
  },

  async churn() {
    for (;;) {
      const run = key(ids[Math.floor(Math.random() * ids.length)]);
      const [head, dice] = [await storage.head(run), Math.random()];
      if (!head) await storage.enqueue(run, record(0), DUE, { priority: 0 });
      else if (dice < 0.5) await storage.post(run, head.posted + 1, 'input');
      else if (dice < 0.7) await work(0);
      else if (dice < 0.8) await storage.purge('test', 2, 1);
      else if (await storage.acquire(run, { holder, ttlMs: 0 }, false))
        await storage.append(run, record(head.length), { ...DUE, inboxRead: head.posted }, holder);
      won('turn');
    }
  },
};

process.send('ready');
process.once('message', () => roles[role]().then(() => process.disconnect()));

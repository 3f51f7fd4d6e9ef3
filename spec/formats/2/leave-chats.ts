import { builders, LONG_TURNS, longMessage, pageOf } from './chat-program';
import { leaving } from './leaving';

const runId = 'r';

/** Leaves chats that wait for an approval or for their next message. */
export async function leaveChats(storage) {
  const { load } = leaving(storage, builders);

  // `keepLast` drops the records that the pack stands for, which keeps the fixture small.
  const long = load('long', undefined, { keepLast: 1 });
  await long.run(longMessage(0), { runId });
  for (let turn = 1; turn < LONG_TURNS; turn++)
    await long.resume({ runId, input: longMessage(turn) });

  const chat = load('chat');
  for (const id of ['asking', 'abandoned']) await chat.run('refund', { runId: id });
  await chat.resume({ runId: 'abandoned', input: 'stop', rejectApprovals: true });

  const compact = load('compact');
  await compact.run(longMessage(0), { runId });
  await compact.resume({ runId, input: 'second' });

  const served = load('served');
  const page = pageOf(served);
  await page.say('m1', 'hello');
  await page.say('m2', 'tpyo');
  await page.say('m2', 'typo', { messageId: 'm2' });
  await served.runs.shutdown();
}

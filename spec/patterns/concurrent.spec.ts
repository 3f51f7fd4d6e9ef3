import { concurrent, sequential } from 'superstep/patterns';
import { collect, failureOf, gate, thrownBy } from '../support/helpers';
import { agent, outputOf, seenBy } from './fixtures';

const textsOf = (responses) => responses.map(({ text }) => text);

it('works side by side, and lists the responses in the order of the participants', async () => {
  const { open, opened } = gate();
  const slow = agent('slow', () => opened.then(() => 'late'));
  const fast = agent('fast', () => (open(), 'early'));
  const result = await concurrent({ participants: [slow, fast] })
    .build()
    .run('hi');
  expect(textsOf(outputOf(result))).toEqual(['late', 'early']);
  expect([seenBy(slow), seenBy(fast)]).toEqual([['user: hi'], ['user: hi']]);
});

it('runs one participant', async () => {
  const result = await concurrent({ participants: [agent('a')] })
    .build()
    .run('hi');
  expect(textsOf(outputOf(result))).toEqual(['a spoke']);
});

it('never mixes the chunks of two streams', async () => {
  // Neither streams until both are asked, since the scheduler may pause between the two.
  const asked = { a: gate(), b: gate() };
  const speaker = (name, text) =>
    agent(name, async () => {
      asked[name].open();
      await Promise.all([asked.a.opened, asked.b.opened]);
      return text;
    });
  const participants = [speaker('a', 'a1 a2 a3'), speaker('b', 'b1 b2 b3')];
  const { events } = await collect(concurrent({ participants }).build().runStream('hi'));
  const updates = events.filter(({ type }) => type === 'agent_update').map(({ data }) => data);
  expect(updates.map(({ authorName }) => authorName).join('')).not.toMatch(/^(aaabbb|bbbaaa)$/);
  for (const { text, authorName } of updates) expect(text.trim()[0]).toBe(authorName);
  expect(new Set(updates.map(({ messageId }) => messageId)).size).toBe(2);
});

it('outputs what an aggregator function makes of the responses', async () => {
  const aggregator = async (responses, ctx) => textsOf(responses).join(ctx.runtime.separator);
  const workflow = concurrent({ participants: [agent('a'), agent('b')], aggregator }).build();
  const result = await workflow.run('hi', { runtime: { separator: ' + ' } });
  expect(outputOf(result)).toBe('a spoke + b spoke');
});

it('shows an aggregator agent the input once, and every reply', async () => {
  const aggregator = agent('sum');
  await concurrent({ participants: [agent('a'), agent('b')], aggregator })
    .build()
    .run('hi');
  expect(seenBy(aggregator)).toEqual(['user: hi', 'a: a spoke', 'b: b spoke']);
});

it('asks only the participant that failed again on a resume', async () => {
  const [a, b] = [agent('a'), agent('b', [new Error('down'), 'back'])];
  const workflow = concurrent({ participants: [a, b] }).build();
  const { runId } = await failureOf(workflow.run('hi'));
  expect(textsOf(outputOf(await workflow.resume({ runId })))).toEqual(['a spoke', 'back']);
  expect(a.requests).toHaveLength(1);
});

it('passes every reply on when it is a participant', async () => {
  const panel = concurrent({ participants: [agent('a'), agent('b')] }).build();
  const judge = agent('judge');
  await sequential({ participants: [panel.asAgent(), judge] })
    .build()
    .run('hi');
  expect(seenBy(judge)).toEqual(['user: hi', 'a: a spoke', 'b: b spoke']);
});

it('refuses an aggregator that is neither a function nor an agent of its own', () => {
  const participants = [agent('a')];
  const codeWith = (aggregator) => thrownBy(() => concurrent({ participants, aggregator })).code;
  expect(codeWith('a')).toBe('INVALID_OPTION');
  expect(codeWith(participants[0])).toBe('EXECUTOR_DUPLICATION');
});

import { groupChat, handoff, magentic } from 'superstep/patterns';
import { agentAt, providers, useMockProvider } from '../integrations/ai/providers';
import { DONE, outputOf, PLAN, turnOf } from './fixtures';

const { mock, script } = useMockProvider();
const says = (...texts) => texts.map((content) => ({ content }));

describe.each(providers)('through %s', (provider) => {
  const named = (name) => agentAt(mock.url, { provider }, { name });

  it('hands off to an agent whose name no tool could have', async () => {
    script({ toolCalls: [{ name: 'handoff_to_Billing_Co_', arguments: '{}' }] }, ...says('Paid.'));
    const [desk, billing] = [named('desk'), named('Billing & Co.')];
    const result = await handoff({ participants: [desk.agent, billing.agent] })
      .build()
      .run('hi');
    expect(JSON.stringify(desk.sent[0].tools)).toContain('"handoff_to_Billing_Co_"');
    expect(outputOf(result)).toMatchObject({ authorName: 'Billing & Co.', text: 'Paid.' });
  });

  it("sends the schemas of a manager's forms", async () => {
    script(...says(PLAN, turnOf('a'), 'Found.', DONE, 'The answer.'));
    const boss = named('boss');
    const workflow = magentic({ participants: [named('a').agent], manager: boss.agent }).build();
    expect(outputOf(await workflow.run('hi')).text).toBe('The answer.');
    expect(JSON.stringify(boss.sent[0])).toContain('"required":["facts","steps"]');
    expect(JSON.stringify(boss.sent[1])).toContain('"enum":["a"]');
  });

  it('does not end a prompt with the words of a speaker who is picked twice', async () => {
    script(...says('One.', 'Two.'));
    const { agent, sent } = named('a');
    const selector = ({ round }) => (round < 2 ? agent : undefined);
    await groupChat({ participants: [agent], selector })
      .build()
      .run('hi');
    expect((sent[1].messages ?? sent[1].input).at(-1).role).toBe('user');
  });
});

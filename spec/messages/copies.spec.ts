import * as ours from 'superstep';
import { answerAll, chain, failureOf, gate, node, output } from '../support/helpers';

const { InMemoryCheckpointStorage, Message } = ours;
const stored = (nodes) => chain(nodes).withCheckpointing(new InMemoryCheckpointStorage()).build();

describe('after a hot reload', () => {
  function evaluate(opened?) {
    @Message('spec.receipt')
    class Receipt {
      total = 5;
    }
    const pay = node('pay', async (_, ctx) => (await opened, ctx.sendMessage(new Receipt())));
    const check = node('check', (one, ctx) => ctx.yieldOutput(one instanceof Receipt));
    return { Receipt, workflow: stored([pay, check]) };
  }

  it('a run under way keeps its own classes', async () => {
    const { open, opened } = gate();
    const running = evaluate(opened).workflow.run(0);
    const reloaded = evaluate().workflow;
    open();
    expect([await running, await reloaded.run(0)].map((one) => one.getOutputs())).toEqual([
      [true],
      [true],
    ]);
  });

  it('a workflow that was kept takes instances of the new classes', async () => {
    const [{ Receipt: Old }, { Receipt: New }] = [evaluate(), evaluate()];
    const take = node('take', (one, ctx) => ctx.yieldOutput(one), { input: Old, yields: New });
    expect((await stored([take]).run(new New())).getOutputs()).toStrictEqual([new Old()]);
  });

  it('another class still cannot take a stored name', async () => {
    const { Receipt } = evaluate();
    @Message('spec.receipt')
    class Refund {}
    const workflow = stored([
      node('a', (_, ctx) => ctx.yieldOutput(new Refund()), { sends: Receipt }),
    ]);
    expect((await failureOf(workflow.run(0))).code).toBe('NOT_SERIALIZABLE');
  });
});

describe('a second copy of the package', () => {
  let theirs;
  beforeAll(() => jest.isolateModules(() => (theirs = jest.requireActual('superstep'))));

  it('has errors that both recognise', async () => {
    const error = await failureOf(stored([node('a', () => {}, { input: String })]).run(1));
    const refusal = new theirs.EdgeDuplicationError('twice');
    class Special extends ours.SuperstepError {}
    expect(theirs.SuperstepError).not.toBe(ours.SuperstepError);
    expect(error).toBeInstanceOf(theirs.SuperstepError);
    expect(refusal).toBeInstanceOf(ours.WorkflowValidationError);
    for (const type of [Special, ours.TypeCompatibilityError])
      expect(refusal).not.toBeInstanceOf(type);
  });

  it('has classes, tokens, executors and children that run in ours', async () => {
    class Ticket {}
    theirs.Message('spec.ticket')(Ticket);
    class Desk extends theirs.Executor {
      @theirs.Handler({ input: theirs.union(String, Number) }) take(_, ctx) {
        ctx.sendMessage(new Ticket());
      }
    }
    const startExecutor = theirs.executor('in', { input: Object }, (one, ctx) =>
      ctx.yieldOutput(one),
    );
    const child = new theirs.WorkflowBuilder({ startExecutor }).build().asExecutor('child');
    const result = await stored([new Desk(), child, output()]).run('a');
    expect(result.getOutputs()).toStrictEqual([new Ticket()]);
  });

  it('has agents and conversations that run in ours', async () => {
    const pay = { needsApproval: true, execute: () => 'paid' };
    const reply = ({ messages }) =>
      messages.length === 1
        ? { toolCalls: [{ name: 'pay', input: {} }] }
        : { text: messages.at(-1).content };
    const agent = new theirs.AgentExecutor({ name: 'clerk', tools: { pay }, reply });
    const next = { name: 'next', reply: ({ messages }) => ({ text: `${messages.length}` }) };
    const workflow = stored([agent, next]);
    const waiting = await workflow.run(new theirs.Conversation([{ role: 'user', content: 'hi' }]));
    expect(waiting.getPendingRequests()[0].data).toBeInstanceOf(theirs.ToolApprovalRequest);
    const [response] = (await workflow.resume(answerAll(waiting, { approved: true }))).getOutputs();
    expect(response).toBeInstanceOf(theirs.AgentResponse);
    expect(response.conversation.messages.slice(-2).map(({ content }) => content)).toEqual([
      'paid',
      '4',
    ]);
  });
});

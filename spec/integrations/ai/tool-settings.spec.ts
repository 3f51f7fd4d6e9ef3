import { tool } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { inspect } from 'node:util';
import { Agent, toAgentTools } from 'superstep/ai';
import { ScriptedAgent } from 'superstep/testing';
import * as v from 'valibot';
import { z } from 'zod';
import { chain, failureOf, thrownBy } from '../../support/helpers';

const inputSchema = z.object({ euros: z.number() });
const invalid = (text) => ({ code: 'INVALID_OPTION', message: expect.stringContaining(text) });

/** An agent whose model calls `pay` once, and is then done. */
function agentWith(settings) {
  const replies = [
    { type: 'tool-call', toolCallId: 'c1', toolName: 'pay', input: '{"euros":60}' },
    { type: 'text', text: 'Done.' },
  ];
  const doGenerate = async () => ({
    content: [replies.shift()],
    finishReason: { unified: 'stop', raw: 'stop' },
    usage: { inputTokens: {}, outputTokens: {} },
    warnings: [],
  });
  const model = new MockLanguageModelV3({ doGenerate });
  return new Agent({ name: 'me', instructions: '', model, ...settings });
}

async function pay(settings, more = {}, options = {}) {
  const execute = jest.fn(() => 'paid');
  const onRequest = jest.fn(() => ({ approved: true }));
  const tools = { pay: tool({ inputSchema, execute, ...more }) };
  const { messages } = await agentWith({ tools, ...settings }).run('Go', { onRequest, ...options });
  const [[, given] = []] = execute.mock.calls;
  return { asked: onRequest.mock.calls.length > 0, ran: !!given, given, told: messages[1].content };
}

describe('toolApproval', () => {
  describe.each([
    ['a status', (status) => ({ pay: status })],
    ['a rule', (status) => ({ pay: async () => status })],
    ['one rule for all', (status) => () => status],
  ])('as %s', (_, policyOf) => {
    it.each([
      ['user-approval', false, { asked: true, ran: true }],
      ['approved', true, { asked: false, ran: true }],
      ['denied', true, { asked: false, ran: false, told: 'The call was denied.' }],
      [{ type: 'denied', reason: 'no' }, false, { ran: false, told: 'The call was denied: no' }],
      ['not-applicable', true, { asked: true }],
      [undefined, () => true, { asked: true }],
      [undefined, false, { asked: false, ran: true }],
    ])('settles %j, where needsApproval is %s', async (status, needsApproval, outcome) => {
      const settings = { toolApproval: policyOf(status) };
      expect(await pay(settings, { needsApproval })).toMatchObject(outcome);
    });
  });

  it.each([
    ['gives true', () => true],
    ['gives a misspelt status', () => 'user_approval'],
    ['throws', () => Promise.reject(new Error('down'))],
  ])('runs nothing if a rule %s', async (_, rule) => {
    expect(await pay({ toolApproval: { pay: rule } })).toMatchObject({ ran: false });
  });

  it('can still deny a call that waited for a person', async () => {
    const statuses = ['user-approval', 'denied'];
    const toolApproval = () => statuses[0];
    const onRequest = () => (statuses.shift(), { approved: true });
    expect(await pay({ toolApproval }, {}, { onRequest })).toMatchObject({ ran: false });
  });

  it('gives its rules what the SDK would', async () => {
    const rule = jest.fn();
    const [toolsContext, runtime] = [{ pay: { till: 1 } }, { user: 'ann' }];
    await pay({ toolApproval: { pay: rule }, toolsContext }, {}, { runtime });
    await pay({ toolApproval: rule, toolsContext }, {}, { runtime });
    const toolCall = { toolCallId: 'c1', toolName: 'pay', input: { euros: 60 } };
    expect(rule.mock.calls).toMatchObject([
      [{ euros: 60 }, { toolCallId: 'c1', toolContext: { till: 1 }, runtimeContext: runtime }],
      [{ toolCall, toolsContext, runtimeContext: runtime }],
    ]);
  });

  it.each([
    [{ toolApproval: { pya: 'denied' } }, 'toolApproval names "pya"'],
    [{ toolApproval: { pay: true } }, 'toolApproval of "pay" must be'],
    [{ toolApproval: 'user-approval' }, 'toolApproval must be'],
    [{ toolApproval: new Map([['pay', 'denied']]) }, 'toolApproval must be'],
    [{ toolsContext: { pya: {} } }, 'toolsContext names "pya"'],
  ])('is refused when wrong (%#)', (settings, text) => {
    const tools = { pay: { execute() {} } };
    expect(thrownBy(() => agentWith({ tools, ...settings }))).toMatchObject(invalid(text));
  });

  it("covers superstep's own tools, through toAgentTools too", async () => {
    class Till {
      #receipt = 'paid';
      execute() {
        return this.#receipt;
      }
    }
    const tools = toAgentTools({ pay: new Till() }, { toolApproval: { pay: 'user-approval' } });
    const replies = [{ toolCalls: [{ name: 'pay' }] }, 'Done.'];
    const onRequest = jest.fn(() => ({ approved: true }));
    const agent = new ScriptedAgent({ name: 's', tools, replies });
    expect((await agent.run('Go', { onRequest })).messages[1].content).toBe('paid');
    expect(onRequest).toHaveBeenCalledTimes(1);
  });

  it('as one rule for all, lets no tool of the node slip past', async () => {
    const execute = jest.fn();
    const run = (more) => {
      const agent = agentWith({ toolApproval: () => 'user-approval' });
      const tools = { pay: { execute, ...more } };
      return chain([agent]).addAgent(agent, { tools }).build().run('Go');
    };
    expect((await failureOf(run())).cause).toMatchObject(invalid('does not cover the tool "pay"'));
    expect(execute).not.toHaveBeenCalled();
    await run({ needsApproval: false });
    expect(execute).toHaveBeenCalled();
  });
});

it('asks a person when a rule looks for the conversation, which it is not given', async () => {
  const needsApproval = (_, { messages }) => messages.some(({ role }) => role === 'tool');
  const toolApproval = ({ messages }) => (messages.length > 0 ? 'user-approval' : 'approved');
  expect(await pay({}, { needsApproval })).toMatchObject({ asked: true });
  expect(await pay({ toolApproval })).toMatchObject({ asked: true });
});

describe("a tool's context", () => {
  const contextSchema = z.object({ till: z.coerce.number() });
  const runtime = { till: '2', other: 'secret' };

  it('comes from toolsContext, or else through its schema from the runtime', async () => {
    const contextOf = async (...args) => (await pay(...args, { runtime })).given.context;
    expect(await contextOf({ toolsContext: { pay: { till: '1' } } }, { contextSchema })).toEqual({
      till: 1,
    });
    expect(await contextOf({}, { contextSchema })).toEqual({ till: 2 });
    expect(await contextOf({}, {})).toBeUndefined();
  });

  it.each([z.object({ key: z.number() }), v.object({ key: v.number() })])(
    'that does not fit fails the node, and is not quoted (%#)',
    async (contextSchema) => {
      const error = await failureOf(pay({}, { contextSchema }, { runtime: { key: 'hush' } }));
      expect(error.cause).toMatchObject(invalid('does not fit its contextSchema at "key"'));
      expect(inspect(error, { depth: null })).not.toContain('hush');
    },
  );
});

it.each([
  [{ reasoning: 'high' }, 'needs AI SDK 7'],
  [{ model: { specificationVersion: 'v4', doGenerate() {} } }, 'Install ai@7'],
])('refuses on SDK 6 what only SDK 7 can do (%#)', (settings, text) => {
  expect(thrownBy(() => agentWith(settings))).toMatchObject(invalid(text));
});

import { ToolApprovalRequest } from 'superstep';
import { builders, LONG_TURNS, longMessage, pageOf } from './chat-program';
import { reopen } from './reopen';

const usageOf = (calls) => ({
  inputTokens: 10 * calls,
  outputTokens: 2 * calls,
  totalTokens: 12 * calls,
});
const textsOf = (run) => run.getOutputs().map(({ text }) => text);
const LOOKED = ['user: refund', 'assistant: look,pay', 'tool: look done'];
const turnOf = (text) => [`user: ${text}`, `assistant: re ${text.split(' ')[0]}`];

export function resumesChats(open) {
  const now = reopen(open, builders);

  it('a tool call that waits for approval, beside one that is done', async () => {
    const chat = now.load('chat');
    const waiting = await chat.runs.get('asking');
    const [{ requestId, data }] = waiting.getPendingRequests();
    expect(data).toBeInstanceOf(ToolApprovalRequest);
    expect(data).toMatchObject({ agentName: 'clerk', toolName: 'pay', input: { cents: 5 } });
    expect(waiting.getUsage()).toMatchObject(usageOf(1));
    const responses = { [requestId]: { approved: true } };
    const run = await chat.resume({ runId: 'asking', responses });
    expect(now.calls).toEqual(['pay 5', [...LOOKED, 'tool: pay done']]);
    expect(textsOf(run)).toEqual(['re pay']);
    expect(run.getUsage()).toEqual({ ...usageOf(2), byModel: { scripted: usageOf(2) } });
  });

  it('the calls that were kept for a cancel', async () => {
    const chat = now.load('chat');
    await chat.runs.cancel('asking');
    await chat.resume({ runId: 'asking', input: 'well?' });
    expect(now.calls).toEqual([
      [...LOOKED, expect.stringMatching(/^tool: .*cancel/), 'user: well?'],
    ]);
  });

  it('a turn that was given up for the next message', async () => {
    const chat = now.load('chat');
    expect((await chat.runs.get('abandoned')).getPendingRequests()).toEqual([]);
    await chat.resume({ runId: 'abandoned', input: 'thanks' });
    expect(now.calls).toEqual([
      [...LOOKED, expect.stringMatching(/^tool: .*denied/), ...turnOf('stop'), 'user: thanks'],
    ]);
  });

  it('a summary, which stands for the old messages in the prompt only', async () => {
    const run = await now.load('compact').resume({ runId: 'r', input: 'third' });
    expect(now.calls).toEqual([
      [expect.stringContaining('They went on.'), ...turnOf('second'), 'user: third'],
    ]);
    const { messages } = run.getOutputs().at(-1).conversation;
    expect(messages.map(({ role, content }) => `${role}: ${content}`)).toEqual(
      [longMessage(0), 'second', 'third'].flatMap(turnOf),
    );
    // Three replies, and a summary that was written in two parts.
    expect(run.getUsage()).toMatchObject(usageOf(5));
  });

  it("a front end's transcript, with an edit", async () => {
    const page = pageOf(now.load('served'));
    const before = ['hello', 'typo'].flatMap(turnOf);
    expect(await page.history()).toEqual(before);
    await page.say('m2', 'typo');
    await page.say('m3', 'more');
    await page.say('m1', 'anew', { messageId: 'm1' });
    expect(now.calls).toEqual([[...before, 'user: more'], ['user: anew']]);
    expect(await page.history()).toEqual(turnOf('anew'));
  });

  it('a chat whose early turns are only in a pack', async () => {
    const [oldest] = await now.storage.read({ workflow: 'long', runId: 'r' }, { limit: 1 });
    expect(JSON.parse(oldest.text).body.packs).toHaveLength(1);
    const long = now.load('long');
    await long.resume({ runId: 'r', input: 'last' });
    const turns = [...Array(LONG_TURNS).keys()];
    expect(now.calls).toEqual([[...turns.map(longMessage).flatMap(turnOf), 'user: last']]);
    const run = await long.runs.get('r');
    expect(textsOf(run)).toEqual([...turns, 'last'].map((turn) => `re ${turn}`));
    expect(run.getUsage()).toMatchObject(usageOf(LONG_TURNS + 1));
  });
}

import { agentTool, WorkflowBuilder } from 'superstep';
import { chatHandler } from 'superstep/chat';
import { ScriptedAgent } from 'superstep/testing';
import { z } from 'zod';

/* A user's program, as it was when it stored its runs in this folder. Once released, it never changes. */

export const LONG_TURNS = 40;
/** Together these fill a pack, in which their repeats take little room. */
export const longMessage = (turn) => `${turn} ${'and so on '.repeat(800)}`;

const usage = { inputTokens: 10, outputTokens: 2, totalTokens: 12 };

/** Chats with a clerk. `calls` gets each prompt as a list of lines, and each call of a tool. */
export function builders(clock, calls) {
  const tool = (name, needsApproval) =>
    agentTool({
      input: z.object({ cents: z.int() }),
      needsApproval,
      execute: ({ cents }) => (calls.push(`${name} ${cents}`), `${name} done`),
    });
  const lineOf = ({ role, content, toolCalls }) =>
    `${role}: ${toolCalls?.map(({ name }) => name).join() || content}`;

  function reply({ messages }) {
    calls.push(messages.map(lineOf));
    const { content } = messages.at(-1);
    if (content !== 'refund') return { text: `re ${content.split(' ')[0]}`, usage };
    const call = (name) => ({ name, input: { cents: 5 } });
    return { toolCalls: [call('look'), call('pay')], usage };
  }

  function chat(name, options = {}) {
    const tools = { look: tool('look', false), pay: tool('pay', true) };
    const clerk = new ScriptedAgent({ name: 'clerk', tools, replies: reply });
    return new WorkflowBuilder({ name, startExecutor: clerk, clock, queueInputs: true }).addAgent(
      clerk,
      options,
    );
  }

  const summarizer = new ScriptedAgent({
    name: 'summarizer',
    replies: () => (calls.push('summarize'), { text: 'They went on.', usage }),
  });
  return {
    chat: () => chat('chat'),
    compact: () => chat('compact', { compact: { afterTokens: 1000, keepLast: 1, summarizer } }),
    long: () => chat('long'),
    served: () => chat('served'),
  };
}

/** One caller's page, as `useChat` would drive it. */
export function pageOf(workflow) {
  const handler = chatHandler(workflow, { identify: () => 'ann' });
  const api = 'http://localhost/api/chat';
  return {
    async say(id, text, more = {}) {
      const messages = [{ id, role: 'user', parts: [{ type: 'text', text }] }];
      const body = JSON.stringify({ id: 'c', trigger: 'submit-message', messages, ...more });
      const headers = { 'content-type': 'application/json' };
      const response = await handler(new Request(api, { method: 'POST', headers, body }));
      const stream = await response.text();
      if (!response.ok) throw new Error(stream);
    },
    async history() {
      const { messages } = await (await handler(new Request(`${api}/c/messages`))).json();
      return messages.map(
        ({ role, parts }) => `${role}: ${parts.map(({ text }) => text).join('')}`,
      );
    },
  };
}

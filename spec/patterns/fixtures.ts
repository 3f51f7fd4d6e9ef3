import { ScriptedAgent } from 'superstep/testing';

/** Gives `replies` in order, or always "<name> spoke". */
export const agent = (name, replies: unknown = () => `${name} spoke`, options = {}) =>
  new ScriptedAgent({ name, replies, ...options });

export const calls = (...names) => ({ toolCalls: names.map((name) => ({ name })) });

export const json = (value) => JSON.stringify(value);

/** Each message as `author: content`, a tool call as `author: tool()`, and its result as `tool -> …`. */
export const lines = (messages) =>
  [...messages].map(({ role, authorName = role, content, toolCalls, toolName }) => {
    if (role === 'tool') return `${toolName} -> ${content}`;
    return `${authorName}: ${toolCalls?.map(({ name }) => `${name}()`).join(' ') ?? content}`;
  });

/** What the agent's model saw in one of its calls; by default, the last. */
export const seenBy = ({ requests }, call = -1) => lines(requests.at(call).messages);

export const outputOf = (result) => {
  expect(result.getOutputs()).toHaveLength(1);
  return result.getOutputs()[0];
};

export const inOrder =
  (...names) =>
  ({ round }) =>
    names[round];

export const DONE = json({ done: true });
export const PLAN = json({ facts: ['a fact'], steps: ['a step'] });
export const turnOf = (next, fields = {}) =>
  json({ done: false, progressing: true, looping: false, next, instruction: 'Go.', ...fields });

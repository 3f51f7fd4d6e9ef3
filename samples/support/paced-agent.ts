import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentTools, ChatAgent, ModelReply } from 'superstep';

const WORD_MS = 70;

/** A function of the conversation, so that it serves any number of runs and replays. */
type Script = (toolResults: string[], lastMessage: string) => ModelReply;

/** A scripted agent that writes at a model's pace, and counts a word as a token. */
export function pacedAgent(name: string, tools: AgentTools, script: Script): ChatAgent {
  return {
    name,
    tools,
    modelInfo: { provider: 'superstep', id: 'scripted' },
    async reply({ messages, onText, signal }) {
      const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
      const reply = script(results, messages.at(-1)!.content);
      const words = wordsOf(reply.text ?? '');
      for (const word of words) {
        await sleep(WORD_MS, undefined, { signal });
        onText?.(word);
      }
      const inputTokens = messages.flatMap(({ content }) => wordsOf(content)).length;
      return { ...reply, usage: { inputTokens, outputTokens: words.length } };
    },
  };
}

function wordsOf(text: string): string[] {
  return text.match(/\s*\S+/g) ?? [];
}

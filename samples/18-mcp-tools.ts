// An MCP server's tools serve an agent, and plain code can call them too.
import { join } from 'node:path';
import { runAlone } from 'superstep';
import { McpClient } from 'superstep/mcp';
import { sampleAgent } from './support/agents';

const warehouse = new McpClient({
  command: process.execPath,
  args: [join(__dirname, 'support', 'warehouse-server.mjs')],
});

async function main() {
  const seller = sampleAgent({
    name: 'seller',
    instructions: 'Look up the stock, and answer in one sentence.',
    tools: await warehouse.tools({ only: ['count_stock'] }),
    replies: [
      { toolCalls: [{ name: 'count_stock', input: { item: 'lamp' } }] },
      ({ messages }) => `We have ${messages.at(-1)!.content} lamps.`,
    ],
  });
  console.log((await runAlone(seller, 'How many lamps are left?')).text);

  const { text } = await warehouse.call('reserve', { item: 'lamp', count: 2 });
  console.log(text);
}

void main().finally(() => warehouse.close());

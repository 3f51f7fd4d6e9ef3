// An ordinary MCP server on stdio. It knows nothing of superstep.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

const stock = { lamp: 7, desk: 2 };
const item = z.enum(Object.keys(stock));
const say = (text) => ({ content: [{ type: 'text', text }] });

const server = new McpServer({ name: 'warehouse', version: '1.0.0' });

server.registerTool(
  'count_stock',
  { description: 'How many of an item are in stock', inputSchema: { item } },
  ({ item }) => say(String(stock[item])),
);

server.registerTool(
  'reserve',
  { description: 'Sets items aside', inputSchema: { item, count: z.number().int().positive() } },
  ({ item, count }) => {
    if (count > stock[item]) throw new Error(`Only ${stock[item]} left.`);
    stock[item] -= count;
    return say(`Reserved ${count}, which leaves ${stock[item]}.`);
  },
);

await server.connect(new StdioServerTransport());

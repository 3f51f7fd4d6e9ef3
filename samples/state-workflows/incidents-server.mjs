// An MCP server that runs a query on the incidents of the caller's account.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import Database from 'better-sqlite3';
import { z } from 'zod';

const INCIDENTS = { acme: ['Printer on fire', 'VPN is slow'], globex: ['Disk is full'] };

const server = new McpServer({ name: 'incidents', version: '1.0.0' });
server.registerTool(
  'execute_query',
  { inputSchema: { query: z.string() } },
  ({ query }, { _meta }) => {
    const account = _meta?.platformContext?.accountId;
    if (!Object.hasOwn(INCIDENTS, account))
      throw new Error('The platform context names no account.');
    const db = new Database(':memory:').exec(
      'CREATE TABLE incidents (id INTEGER PRIMARY KEY, title)',
    );
    for (const title of INCIDENTS[account])
      db.prepare('INSERT INTO incidents VALUES (NULL, ?)').run(title);
    const text = JSON.stringify(db.prepare(query).all());
    db.close();
    return { content: [{ type: 'text', text }] };
  },
);
await server.connect(new StdioServerTransport());

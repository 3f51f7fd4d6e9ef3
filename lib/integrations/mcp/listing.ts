import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type { ListToolsResult, Tool } from '@modelcontextprotocol/sdk/types.js';
import { sdk } from './sdk';

const MOST_PAGES = 1000;

/** Every page of the server's tools, by name. */
export async function listTools(
  client: Client,
  options: RequestOptions,
): Promise<Map<string, Tool>> {
  const tools = new Map<string, Tool>();
  if (!client.getServerCapabilities()?.tools) return tools;
  const followed = new Set<string | undefined>();
  let cursor: string | undefined;
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    followed.add(cursor);
    const page = await readPage(client, cursor, options);
    const known = tools.size;
    for (const tool of page.tools) tools.set(tool.name, tool);
    // Empty text is a cursor like any other. Some servers mean "no more" by it, and start again.
    const hasRestarted = cursor === '' && tools.size === known && followed.has(page.nextCursor);
    if (page.nextCursor === undefined || hasRestarted) return tools;
    cursor = page.nextCursor;
  }
  throw new Error(`the list had no end after ${MOST_PAGES} pages.`);
}

async function readPage(
  client: Client,
  cursor: string | undefined,
  options: RequestOptions,
): Promise<ListToolsResult> {
  const { ListToolsResultSchema, McpError, ErrorCode } = sdk().types;
  // A signal for each page, or the SDK's listeners would pile up on one.
  const signal = options.signal && AbortSignal.any([options.signal]);
  try {
    // `client.listTools` would make the SDK check calls, but only against the last page.
    const request = { method: 'tools/list', params: { cursor } } as const;
    return await client.request(request, ListToolsResultSchema, { ...options, signal });
  } catch (error) {
    // Other servers that end their list with an empty cursor refuse it as invalid.
    const isInvalid = error instanceof McpError && error.code === Number(ErrorCode.InvalidParams);
    if (cursor === '' && isInvalid) return { tools: [] };
    throw error;
  }
}

export { McpClient, type McpCallOptions } from './mcp-client';
export type { McpHttpOptions, McpOptions, McpStdioOptions } from './options';
export type { McpContent, McpProgress, McpResult } from './result';
export type { McpToolInfo, McpToolsOptions } from './tools';
export { mcpHandler } from './server/handler';
export type { McpHandlerOptions } from './server/options';
export type { FrontEnd, FrontEndOptions } from '../../conversations/index';
export type { Served } from '../../conversations/served';

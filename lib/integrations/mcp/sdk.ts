/* eslint-disable @typescript-eslint/no-require-imports -- it may not be installed */
import type * as Client from '@modelcontextprotocol/sdk/client/index.js';
import type * as Stdio from '@modelcontextprotocol/sdk/client/stdio.js';
import type * as Http from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type * as Types from '@modelcontextprotocol/sdk/types.js';
import type * as Validation from '@modelcontextprotocol/sdk/validation/ajv';
import { missingPeer } from '../missing-peer';

export function sdk() {
  try {
    return {
      client: require('@modelcontextprotocol/sdk/client/index.js') as typeof Client,
      stdio: require('@modelcontextprotocol/sdk/client/stdio.js') as typeof Stdio,
      http: require('@modelcontextprotocol/sdk/client/streamableHttp.js') as typeof Http,
      types: require('@modelcontextprotocol/sdk/types.js') as typeof Types,
      validation: require('@modelcontextprotocol/sdk/validation/ajv') as typeof Validation,
    };
  } catch (cause) {
    throw missingPeer(cause, 'superstep/mcp', '@modelcontextprotocol/sdk', 1);
  }
}

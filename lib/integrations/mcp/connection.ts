import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { Settings } from './options';
import { sdk } from './sdk';

const CLIENT_INFO = { name: 'superstep', version: '1' };
const GOODBYE_MS = 2000;

/** One session with a server. Once it has ended, for whatever reason, it stays so. */
export class Connection {
  readonly client: Client;
  readonly ready: Promise<void>;
  hasEnded = false;
  private readonly http: StreamableHTTPClientTransport | undefined;
  private probe: Promise<void> | undefined;

  constructor(private readonly settings: Settings) {
    const { client, http, stdio } = sdk();
    this.client = new client.Client(CLIENT_INFO);
    this.client.onclose = () => (this.hasEnded = true);
    if ('url' in settings) {
      const requestInit = { headers: settings.headers };
      this.http = new http.StreamableHTTPClientTransport(new URL(settings.url), { requestInit });
      this.ready = this.open(this.http);
    } else {
      const { command, args = [], env, cwd, stderr } = settings;
      const server = { command, args: [...args], env, cwd, stderr };
      this.ready = this.open(new stdio.StdioClientTransport(server));
    }
  }

  /** Whether the server refused a request, unread, because it no longer knows this session. */
  hasExpired(error: unknown): boolean {
    return this.http?.sessionId !== undefined && httpStatusOf(error) === 404;
  }

  /** Resolves once `hasEnded` is up to date after a fault. */
  async settled(): Promise<void> {
    await this.probe;
  }

  async close(): Promise<void> {
    if (this.http && !this.hasEnded) {
      // A courtesy, so that the server can free the session. It may be gone already.
      const goodbye = this.http.terminateSession().catch(() => {});
      await Promise.race([goodbye, sleep(GOODBYE_MS, undefined, { ref: false })]);
    }
    await this.end();
  }

  /** Every request that still waits is rejected. */
  async end(): Promise<void> {
    this.hasEnded = true;
    await this.client.close();
  }

  private async open(transport: Transport): Promise<void> {
    try {
      await this.client.connect(transport, { timeout: this.settings.timeoutMs });
    } catch (error) {
      await this.end();
      throw error;
    }
    if (this.http) this.client.onerror = () => void (this.probe ??= this.endIfGone());
  }

  /** When an HTTP stream breaks, the SDK leaves its request waiting for the time limit. */
  private async endIfGone(): Promise<void> {
    try {
      await this.client.ping({ timeout: this.settings.timeoutMs });
    } catch (error) {
      // A server that answers with an error, or slowly, is still there.
      if (!(error instanceof sdk().types.McpError)) await this.end();
    }
    this.probe = undefined;
  }
}

export function httpStatusOf(error: unknown): number | undefined {
  return error instanceof sdk().http.StreamableHTTPError ? error.code : undefined;
}

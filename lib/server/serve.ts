import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { invalidOption } from '../errors/options';
import { reasonOf } from '../errors/phrases';
import { SuperstepError } from '../index';
import { Endpoint, type RequestHandlerOptions } from './endpoint';

export const DEFAULT_HOST = '127.0.0.1';
export const DEFAULT_PORT = 4747;

/** For `createServer` of `node:http`, and `use` of Express and Nest. Other paths go to `next`. */
export type RequestHandler = (
  request: IncomingMessage,
  response: ServerResponse,
  next?: () => void,
) => void;

/** Needs `token` or `authorize`, because a proxy can make any client look local. */
export function createHandler(options: RequestHandlerOptions): RequestHandler {
  const endpoint = new Endpoint(options);
  return (request, response, next) => endpoint.handle(request, response, next);
}

export interface ServeOptions extends RequestHandlerOptions {
  /** `127.0.0.1` by default. Anything but loopback needs `token` or `authorize`. */
  readonly host?: string;
  /** 4747 by default; 0 takes any free one. */
  readonly port?: number;
}

export interface RunningServer {
  /** That of the inspector. */
  readonly url: string;
  /** Ends every connection. The runs go on: stop those with `runs.shutdown`. */
  close(): Promise<void>;
}

/** Starts a server of its own. */
export async function serve(options: ServeOptions): Promise<RunningServer> {
  const { host = DEFAULT_HOST, port = DEFAULT_PORT, ...rest } = { ...options };
  if (typeof host !== 'string') throw invalidOption('host', 'a name or an address', host);
  if (!Number.isInteger(port) || port < 0 || port > 65_535)
    throw invalidOption('port', 'from 0 to 65535', port);
  const endpoint = new Endpoint(rest, host);
  const server = createServer((request, response) => endpoint.handle(request, response));
  await once(server.listen(port, host), 'listening').catch((cause: unknown) => {
    const message = `The server cannot listen: ${reasonOf(cause)}. Choose another port or host.`;
    throw new SuperstepError('SERVER_FAILED', message, { cause });
  });
  const bound = (server.address() as AddressInfo).port;
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${bound}${rest.basePath?.replace(/\/$/, '') ?? ''}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

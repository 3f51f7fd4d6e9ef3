import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { IsBoolean, IsPositive } from 'class-validator';
import { Executor, Handler, InMemoryCheckpointStorage, ResponseHandler } from 'superstep';
import { serve } from 'superstep/server';
import { chain, collect, node } from '../support/helpers';
import { eventsOf } from '../support/sse';

class Order {
  @IsPositive() total: number;
}

class Decision {
  @IsBoolean() approved: boolean;
}

class Approve extends Executor {
  @Handler({ input: Order })
  ask(order, ctx) {
    ctx.state.set('rate', 1);
    ctx.requestInfo(order);
  }

  @ResponseHandler({ request: Order, response: Decision })
  decide({ total }, { approved }, ctx) {
    ctx.sendMessage(approved ? total : 0);
  }
}

export const stored = (builder, storage = new InMemoryCheckpointStorage()) =>
  builder.withCheckpointing(storage).build();

/** Asks for approval of an order, and yields its total times the state's `rate`. */
export function orders(storage?) {
  const pay = node('pay', (total, ctx) => ctx.yieldOutput(total * (ctx.state.get('rate') ?? 100)));
  return stored(chain([new Approve(), pay], { name: 'orders' }), storage);
}

const servers = [];
afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));

export async function serving(workflows, options = {}) {
  servers.push(await serve({ workflows, port: 0, ...options }));
  return clientOf(servers.at(-1).url);
}

/** On `node:http`, since `fetch` would tidy the path and the headers. Paths lie under /api/workflows. */
export function clientOf(url) {
  const { port, pathname } = new URL(url);
  const raw = (method, path, { headers = {}, body = undefined } = {}) =>
    new Promise((resolve, reject) => {
      const options = { host: '127.0.0.1', port, method, headers, agent: false };
      const call = request(
        { ...options, path: pathname.replace(/\/$/, '') + path },
        async (response) => {
          const answer = await text(response);
          const isJson = /json/.test(response.headers['content-type']);
          const { statusCode: status, headers } = response;
          resolve({ status, headers, body: isJson ? JSON.parse(answer) : answer });
        },
      );
      call.on('error', reject).end(body);
    });
  const json =
    (method) =>
    (path, body?, headers = {}) =>
      raw(method, `/api/workflows${path}`, {
        headers: { 'content-type': 'application/json', ...headers },
        body: JSON.stringify(body),
      });
  const open = (path, headers = {}) => fetch(`${url}/api/workflows${path}`, { headers });
  return {
    url,
    raw,
    open,
    get: (path, headers?) => json('GET')(path, undefined, headers),
    post: json('POST'),
    delete: json('DELETE'),
    watch: async (path, headers?) => (await collect(eventsOf(await open(path, headers)))).events,
  };
}

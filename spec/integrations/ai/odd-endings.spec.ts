import timers from 'node:timers/promises';
import { failureOf } from '../../support/helpers';
import { agentAt, serve } from './providers';

const MODE = { provider: 'openai.chat', streams: false };

function completion(response, finish_reason) {
  const message = { role: 'assistant', content: 'Once upon' };
  response.setHeader('content-type', 'application/json');
  response.end(JSON.stringify({ choices: [{ index: 0, message, finish_reason }] }));
}

it.each(['error', 'model_length', 'abort', 'tool_calls'])(
  'never passes on a reply that ended by %s',
  async (reason) => {
    const url = await serve((_, response) => completion(response, reason));
    expect((await failureOf(agentAt(url, MODE).run('Hi'))).cause.code).toBe('REPLY_CUT_OFF');
  },
);

it("takes a server's own word for a proper end", async () => {
  const url = await serve((_, response) => completion(response, 'eos'));
  expect((await agentAt(url, MODE).run('Hi')).text).toBe('Once upon');
});

it('waits out a Retry-After of a minute or more, except after the last attempt', async () => {
  const sleep = jest.spyOn(timers, 'setTimeout').mockResolvedValue();
  const url = await serve((_, response) =>
    response.writeHead(429, { 'retry-after': '90' }).end('{}'),
  );
  const { run, sent } = agentAt(url, MODE, { maxRetries: 1 });
  expect((await failureOf(run('Hi'))).cause.code).toBe('PROVIDER_REFUSED');
  expect([sent.length, sleep.mock.calls.map(([ms]) => ms)]).toEqual([2, [90_000]]);
  sleep.mockRestore();
});

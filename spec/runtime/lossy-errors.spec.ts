import { Message } from 'superstep';
import { chain, failureOf, node } from '../support/helpers';
import { deploys, interruption } from './support';

/** Interrupts the first deploy's handler at `stop.here()`, and gives the way to resume under later ones. */
async function interrupted(handlerOf, first) {
  const stop = interruption();
  const deploy = deploys((given) => chain([node('work', (_, ctx) => handlerOf(given, stop, ctx))]));
  await failureOf(deploy(first).run('', { runId: 'r', signal: stop.signal }));
  return (given) => deploy(given).resume({ runId: 'r' });
}

describe('a saved error whose class the next process cannot know', () => {
  // Two evaluations of one class, as two processes have them. Neither can tell which is meant.
  const declined = () => class Declined extends Error {};

  it.each(['to another step', 'to its end'])('does not send the handler %s', async (way) => {
    const ran = [];
    const step = (ctx, name) => ctx.step(name, () => void ran.push(name));
    async function pay(Declined, stop, ctx) {
      const error = await ctx
        .step('card', () => Promise.reject(new Declined()))
        .catch((one) => one);
      if (error instanceof Declined) await step(ctx, 'invoice');
      else if (way === 'to another step') await step(ctx, 'other').catch(() => {});
      await stop.here();
    }
    const name = `Declined ${way}`;
    const named = () => Object.defineProperty(declined(), 'name', { value: name });
    await interrupted(pay, named());
    const resume = await interrupted(pay, named());
    const Later = named();
    expect(await failureOf(resume(Later))).toMatchObject({
      code: 'VALUE_CHANGED',
      message: expect.stringContaining(`@Message("${name}")`),
    });
    Message(name)(Later);
    expect([(await resume(Later)).status, ran]).toEqual(['IDLE', ['invoice', 'invoice']]);
  });
});

it('fails a handler that reads a hidden field of a saved error, and no other', async () => {
  const thrown = Object.assign(new Error('3ds'), { status: 402, body: { token: 'challenge' } });
  async function pay(read, stop, ctx) {
    const error = await ctx.step('pay', () => Promise.reject(thrown)).catch((one) => one);
    await ctx.step('note', () => {});
    await stop.here();
    ctx.yieldOutput(read(error));
  }
  const resume = await interrupted(pay, String);
  expect(await failureOf(resume(({ body }) => body.token))).toMatchObject({
    code: 'VALUE_CHANGED',
    message: expect.stringContaining('it read "token" of the saved error of step "pay"'),
  });
  expect((await resume(JSON.stringify)).getOutputs()).toEqual(['{"status":402,"body":{}}']);
});

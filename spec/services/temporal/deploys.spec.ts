import { randomUUID } from 'node:crypto';
import { Executor, Handler, Message, ResponseHandler } from 'superstep';
import {
  answerAll,
  Asker,
  chain,
  failureOf,
  gate,
  never,
  node,
  output,
} from '../../support/helpers';
import { clientOf, named, startWorker, stopped } from './support';

/** Gives a function that replaces the worker with one for a new build, and gives that build's client. */
function deployer() {
  const options = { taskQueue: randomUUID() };
  let worker;
  return async (builder) => {
    const workflow = named(builder, options.taskQueue);
    await worker?.stop();
    worker = await startWorker(workflow, options);
    return clientOf(workflow, options);
  };
}

describe('a class that the new build lacks', () => {
  class Cart {
    items = 2;
  }
  class Basket {}
  /** Stores a cart, which only the token `input` makes known. */
  const storing = (input) =>
    node('store', (cart, ctx) => (ctx.state.set('cart', cart), ctx.sendMessage('q')), { input });
  const refusal = { code: 'CHECKPOINT_CORRUPT', message: expect.stringContaining('"Cart"') };

  it('refuses the answer to an open run, which the old build then finishes', async () => {
    const deploy = deployer();
    const build = (type) => chain([storing(type), new Asker(), output()]);
    const old = await deploy(build(Cart));
    const waiting = await old.run(new Cart());
    await deploy(build(Basket));
    // This client has the class. Only the worker can know that it is missing there.
    expect(await failureOf(old.resume(answerAll(waiting, 'yes')))).toMatchObject(refusal);
    expect((await old.runs.get(waiting.runId)).seq).toBe(waiting.seq);
    await deploy(build(Cart));
    expect((await old.resume(answerAll(waiting, 'yes'))).getOutputs()).toEqual(['q:yes']);
  });

  it('refuses input to a finished run, and its replay', async () => {
    const deploy = deployer();
    const old = await deploy(chain([storing(Cart), output()]));
    const { runId, seq } = await old.run(new Cart());
    const [{ checkpointId: replayFrom }] = await old.checkpoints.list(runId);
    const client = await deploy(chain([storing(Basket), output()]));
    for (const from of [{ runId, input: new Basket() }, { replayFrom }])
      expect(await failureOf(client.resume(from))).toMatchObject(refusal);
    expect((await old.runs.get(runId)).seq).toBe(seq);
  });
});

describe('a stored value that meets new code', () => {
  function asking(request, response, onAnswer) {
    class Ask extends Executor {
      @Handler({ input: request }) ask(message, ctx) {
        ctx.requestInfo(message);
      }
      @ResponseHandler({ request, response }) answered(asked, answer, ctx) {
        return onAnswer(asked, answer, ctx);
      }
    }
    return chain([new Ask('ask')]);
  }

  it("gets a new field's initial value", async () => {
    const deploy = deployer();
    const total = ({ cents, shipping }, _, ctx) => ctx.yieldOutput(cents + shipping);
    const [Before, After] = [
      class Order {
        cents = 0;
      },
      class Order {
        cents = 0;
        shipping = 7;
      },
    ];
    const waiting = await (await deploy(asking(Before, Boolean, total))).run({ cents: 500 });
    const client = await deploy(asking(After, Boolean, total));
    expect((await client.resume(answerAll(waiting, true))).getOutputs()).toEqual([507]);
  });

  it('is converted by the upgrade of its class', async () => {
    const deploy = deployer();
    const cents = (order, _, ctx) => ctx.yieldOutput(order.cents);
    class Invoice {
      euros = 0;
    }
    const waiting = await (await deploy(asking(Invoice, Boolean, cents))).run({ euros: 5 });
    @Message('Invoice', { version: 2, upgrade: ({ euros }) => ({ cents: 100 * euros }) })
    class Bill {
      cents = 0;
    }
    const client = await deploy(asking(Bill, Boolean, cents));
    expect((await client.resume(answerAll(waiting, true))).getOutputs()).toEqual([500]);
  });

  it('refuses the resume with VALUE_CHANGED, and leaves the run intact', async () => {
    const [deploy, pay] = [deployer(), jest.fn()];
    const old = await deploy(asking(Number, String, () => Promise.reject(new Error('boom'))));
    await failureOf(old.resume(answerAll(await old.run(5, { runId: 'r' }), 'no')));
    const before = await old.runs.get('r');
    const client = await deploy(asking(Number, Boolean, pay));
    expect(await failureOf(client.resume({ runId: 'r' }))).toMatchObject({
      code: 'VALUE_CHANGED',
      message: expect.stringMatching(/answer to request.*upgrade/),
    });
    expect([(await client.runs.get('r')).seq, pay.mock.calls]).toEqual([before.seq, []]);
  });

  it('fails a run that Temporal moves to the new build by itself, and the old build resumes it', async () => {
    const [deploy, entered, pay] = [deployer(), gate(), jest.fn()];
    const old = await deploy(asking(Number, String, () => (entered.open(), never())));
    await old.runs.resume(answerAll(await old.run(5, { runId: 'r' }), 'no'));
    await entered.opened;
    const client = await deploy(asking(Number, Boolean, pay));
    expect([(await stopped(client, 'r')).error.code, pay.mock.calls]).toEqual([
      'VALUE_CHANGED',
      [],
    ]);
    await deploy(asking(Number, String, (_, answer, ctx) => ctx.yieldOutput(answer)));
    expect((await old.resume({ runId: 'r' })).getOutputs()).toEqual(['no']);
  });
});

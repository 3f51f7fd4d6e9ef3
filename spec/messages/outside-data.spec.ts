import { Transform, Type } from 'class-transformer';
import { IsDate, IsPositive, IsString, ValidateBy, ValidateNested } from 'class-validator';
import { Executor, Handler, InMemoryCheckpointStorage, ResponseHandler } from 'superstep';
import { z } from 'zod';
import { answerAll, chain, collect, failureOf, node } from '../support/helpers';

class Line {
  @IsPositive() amount;
}

class Order {
  @IsString() id;
  @IsDate() @Type(() => Date) placed;
  @ValidateNested() @Type(() => Line) lines: Line[];
}

const order = { id: 'o-1', placed: '2026-01-02T00:00:00Z', lines: [{ amount: 3 }] };
const echo = (options) => node('echo', (message, ctx) => ctx.yieldOutput(message), options);
const through = async (input, value) =>
  (
    await chain([echo({ input })])
      .build()
      .run(value)
  ).getOutputs()[0];

describe('input', () => {
  it('becomes the declared class, nested classes included', async () => {
    const parsed = await through(Order, order);
    expect(parsed).toBeInstanceOf(Order);
    expect(parsed.lines[0]).toBeInstanceOf(Line);
    expect(parsed.placed).toEqual(new Date(order.placed));
  });

  it('is refused with every failing field, and no run is made', async () => {
    const workflow = chain([echo({ input: [Order] })])
      .withCheckpointing(new InMemoryCheckpointStorage())
      .build();
    const bad = { id: 7, placed: 'soon', lines: [{ amount: 1 }, { amount: -1 }] };
    const { events, error } = await collect(workflow.runStream([order, bad, 'text']));
    expect(error.code).toBe('INVALID_INPUT');
    expect(error.issues.map(({ path }) => path)).toEqual([
      '[1].placed',
      '[1].id',
      '[1].lines[1].amount',
      '[2]',
    ]);
    expect(error.message).toContain('[1].lines[1].amount: amount must be a positive number');
    expect(events).toEqual([]);
    expect(await workflow.runs.list()).toEqual([]);
  });

  it('is checked when it is an instance already, whatever looser handler exists', async () => {
    class Desk extends Executor {
      @Handler() line(_: Line) {}
      @Handler({ input: Object }) rest() {}
    }
    const error = await failureOf(chain([new Desk()]).build().run(new Line()));
    expect(error.issues).toEqual([{ path: 'amount', message: 'amount must be a positive number' }]);
  });

  it.each([
    [String, 5],
    [Number, '5'],
    [Order, null],
    [Order, [order]],
    [[String], 'a'],
    [Date, {}],
  ])('is not coerced: %p refuses %p', async (token, value) =>
    expect((await failureOf(through(token, value))).code).toBe('INVALID_INPUT'),
  );

  it('is parsed once, and goes to the handler that parsed it, on replay too', async () => {
    const parse = jest.fn((text) => text.length);
    class Measure extends Executor {
      @Handler({ input: z.string().transform(parse), validate: true }) text(n, ctx) {
        ctx.yieldOutput(`length ${n}`);
      }
      @Handler({ input: Number }) number(n, ctx) {
        ctx.yieldOutput(`number ${n}`);
      }
    }
    const workflow = chain([new Measure()])
      .withCheckpointing(new InMemoryCheckpointStorage())
      .build();
    const result = await workflow.run('four');
    const [entry] = await workflow.checkpoints.list(result.runId);
    expect(result.getOutputs()).toEqual(['length 4']);
    expect((await workflow.resume({ replayFrom: entry.checkpointId })).getOutputs()).toEqual([
      'length 4',
    ]);
    expect(parse).toHaveBeenCalledTimes(1);
  });

  it('is parsed once when the start is a sub-workflow', async () => {
    const child = chain([
      echo({ input: z.string().transform((text) => text.length), validate: true }),
    ]).build();
    const workflow = chain([child.asExecutor('child'), echo()]).build();
    expect((await workflow.run('four')).getOutputs()).toEqual([4]);
  });

  it('keeps bytes, sets and maps as they are', async () => {
    class Upload {}
    const content = {
      bytes: Uint8Array.of(1, 2),
      tags: new Set(['a']),
      sizes: new Map([['a', 1]]),
    };
    expect({ ...(await through(Upload, content)) }).toStrictEqual(content);
  });

  it('keeps keys that every object inherits, such as `constructor`', async () => {
    class Report {}
    const words = JSON.parse('{"constructor":{"n":1},"toString":2,"__proto__":{"n":3}}');
    const parsed = await through(Report, { words, constructor: 'ignored' });
    expect(Object.entries(parsed.words).sort()).toEqual(Object.entries(words).sort());
    expect(parsed.constructor).toBe(Report);
  });

  it('is refused when a rule throws', async () => {
    class Fragile {
      @ValidateBy({ name: 'json', validator: { validate: JSON.parse } }) text;
    }
    const error = await failureOf(through(Fragile, { text: '{' }));
    expect(error.message).toContain('a validation rule of Fragile threw');
  });

  it('is refused clearly when it holds a cycle or a class that needs arguments', async () => {
    class Picky {
      constructor(name) {
        if (!name) throw new Error('a name is required');
      }
    }
    class Link {
      @Type(() => Link) next;
      @Type(() => Picky) picky;
    }
    const cyclic = {};
    cyclic.next = cyclic;
    for (const [value, text] of [
      [cyclic, 'next: could not be turned into Link'],
      [{ picky: {} }, 'picky: could not be turned into Picky (a name is required)'],
    ]) {
      const error = await failureOf(through(Link, value));
      expect(error.code).toBe('INVALID_INPUT');
      expect(error.message).toContain(text);
    }
  });

  it('is taken as it is at the call', async () => {
    const input = { items: [1] };
    const running = chain([echo()]).build().run(input);
    input.items.push(2);
    expect((await running).getOutputs()).toEqual([{ items: [1] }]);
  });
});

describe('between executors', () => {
  const send = (value, receiver) =>
    chain([node('a', (_, ctx) => ctx.sendMessage(value)), receiver])
      .build()
      .run(0);

  it('nothing is turned or checked by default', async () => {
    expect((await send(new Line(), echo({ input: Line }))).getOutputs()).toEqual([new Line()]);
    expect((await send(' a ', echo({ input: z.string().trim() }))).getOutputs()).toEqual([' a ']);
    expect((await failureOf(send({ amount: 1 }, echo({ input: Line })))).code).toBe(
      'UNDELIVERABLE_MESSAGE',
    );
  });

  it('`validate: true` does both', async () => {
    const receiver = echo({ input: Line, validate: true });
    expect((await send({ amount: 1 }, receiver)).getOutputs()[0]).toBeInstanceOf(Line);
    expect(
      (await send(' a ', echo({ input: z.string().trim(), validate: true }))).getOutputs(),
    ).toEqual(['a']);
    const error = await failureOf(send({ amount: 0 }, receiver));
    expect(error).toMatchObject({
      code: 'EXECUTOR_FAILED',
      cause: { issues: [{ path: 'amount' }] },
    });
  });
});

it('an answer is turned and checked once, and a refused one changes nothing', async () => {
  class Bid {
    @IsPositive() @Transform(({ value }) => value * 100) cents;
  }
  class Auction extends Executor {
    @Handler() open(lot: string, ctx) {
      ctx.requestInfo(lot);
    }
    @ResponseHandler({ request: String, response: Bid }) bid(_, bid, ctx) {
      ctx.yieldOutput(bid);
    }
  }
  const workflow = chain([new Auction()])
    .withCheckpointing(new InMemoryCheckpointStorage())
    .build();
  const waiting = await workflow.run('vase');
  const error = await failureOf(workflow.resume(answerAll(waiting, { cents: -1 })));
  expect(error).toMatchObject({
    code: 'INVALID_RESPONSE',
    runId: waiting.runId,
    issues: [{ path: 'cents' }],
  });
  expect((await workflow.runs.get(waiting.runId)).seq).toBe(waiting.seq);
  const [bid] = (await workflow.resume(answerAll(waiting, { cents: 2 }))).getOutputs();
  expect(bid).toBeInstanceOf(Bid);
  expect(bid.cents).toBe(200);
});

import { AIMessage, BaseMessage, HumanMessage, ToolMessage } from '@langchain/core/messages';
import { mapStoredMessageToChatMessage } from '@langchain/core/messages';
import Decimal from 'decimal.js';
import { DateTime } from 'luxon';
import { FileCheckpointStorage, InMemoryCheckpointStorage, Message } from 'superstep';
import { chain, failureOf, node, output, tempFolder, thrownBy } from '../support/helpers';

const sending = (value) => chain([node('a', (_, ctx) => ctx.sendMessage(value)), output()]);
const storing = (value, storage = new InMemoryCheckpointStorage()) =>
  sending(value).withCheckpointing(storage).build();
const refusalOf = (value) => failureOf(storing(value).run(0));

/** Stores a value with one workflow, and reads it with another. */
async function roundTrip(value) {
  const folder = tempFolder();
  const { runId } = await storing(value, new FileCheckpointStorage(folder)).run(0);
  return (await storing(0, new FileCheckpointStorage(folder)).runs.get(runId)).getOutputs()[0];
}

describe.each([
  {
    type: Decimal,
    form: { encode: (value) => value.toString(), decode: (text) => new Decimal(text) },
    values: [new Decimal('19.90'), new Decimal('-1e-40')],
    view: (value) => value.plus(1).toFixed(),
  },
  {
    type: DateTime,
    form: {
      encode: (value) => ({ ms: value.toMillis(), zone: value.zoneName }),
      decode: ({ ms, zone }) => DateTime.fromMillis(ms, { zone }),
    },
    values: [DateTime.fromISO('2026-03-29T01:30', { zone: 'Europe/Paris' })],
    view: (value) => value.plus({ hours: 1 }).toISO(),
  },
  {
    type: BaseMessage,
    form: {
      encode: (message) => Object.entries(message).filter(([key]) => !key.startsWith('lc_')),
      decode(fields) {
        const { type, ...data } = Object.fromEntries(fields);
        return mapStoredMessageToChatMessage({ type, data });
      },
    },
    values: [
      Object.assign(new HumanMessage('hi'), { id: 'set later' }),
      new ToolMessage({ content: 'done', tool_call_id: '1', status: 'success' }),
      new AIMessage({ content: '', tool_calls: [{ id: '1', name: 'f', args: { a: 1 } }] }),
    ],
    view: (message) => [
      message.constructor,
      message.getType(),
      message.content,
      message.id,
      message.tool_call_id,
      message.tool_calls,
    ],
  },
])('$type.name', ({ type, form, values, view }) => {
  it('works without a store, is refused by one, and is stored once the advice is taken', async () => {
    const [passed] = (await sending(values).build().run(0)).getOutputs();
    expect(passed.map(view)).toEqual(values.map(view));
    expect(await refusalOf({ values })).toMatchObject({
      code: 'NOT_SERIALIZABLE',
      message: expect.stringMatching(/message\.values\[0\].*\{ encode, decode \}\)\(\w+\)/),
    });

    Message(`spec.${type.name}`, form)(type);
    const tail = { last: true };
    const back = await roundTrip({ values, again: values[0], tail, tailAgain: tail });
    expect(back.values.map(view)).toEqual(values.map(view));
    expect([back.again === back.values[0], back.tailAgain === back.tail]).toEqual([true, true]);
  });
});

describe('a class with encode and decode', () => {
  const boxWith = (options) => {
    class Box {
      #content;
      constructor(content) {
        this.#content = content;
      }
      open() {
        return this.#content;
      }
    }
    const form = { encode: (box) => box.open(), decode: (content) => new Box(content) };
    Message('spec.box', { ...form, ...options })(Box);
    return Box;
  };
  const fail = () => JSON.parse('{');

  it.each([
    [{ encode: fail }, 'the encode of "spec.box" throws for it'],
    [{ encode: (box) => box }, 'is the instance itself'],
    [{ encode: async () => 1 }, 'is an instance of Promise'],
    [{ decode: fail }, 'throws for what its encode gave'],
    [{ decode: (content) => content }, 'gives a number for it'],
  ])('is refused at the write if it would not come back (%#)', async (options, text) => {
    const error = await refusalOf(new (boxWith(options))(1));
    expect(error).toMatchObject({
      code: 'NOT_SERIALIZABLE',
      message: expect.stringContaining(text),
    });
  });

  it('is refused as a subclass that decode does not make', async () => {
    class Crate extends boxWith() {}
    expect((await refusalOf(new Crate(1))).message).toContain('gives an instance of Box for it');
    expect((await sending(new Crate(1)).build().run(0)).getOutputs()[0]).toBeInstanceOf(Crate);
  });

  it('needs both', () => {
    expect(thrownBy(() => Message('spec.half', { encode: String })).code).toBe('INVALID_OPTION');
  });

  it('is never made from plain input', async () => {
    const workflow = chain([node('a', () => {}, { input: Decimal })]).build();
    expect((await failureOf(workflow.run({ d: [1] }))).code).toBe('INVALID_INPUT');
  });

  it('is upgraded after a deploy, or refused with the run intact', async () => {
    const storage = new InMemoryCheckpointStorage();
    const deploy = (options) => {
      const Box = boxWith(options);
      const keep = node('keep', (isFirst, ctx) =>
        isFirst ? ctx.state.set('box', new Box(5)) : ctx.yieldOutput(ctx.state.get('box').open()),
      );
      return chain([keep]).withCheckpointing(storage).build();
    };
    const { runId } = await deploy().run(true);
    const next = { runId, input: false };
    expect((await failureOf(deploy({ decode: fail }).resume(next))).code).toBe('VALUE_CHANGED');
    const upgraded = deploy({ version: 2, upgrade: (euros) => euros * 100 });
    expect((await upgraded.resume(next)).getOutputs()).toEqual([500]);
  });
});

describe.each([
  ['a promise', Promise.resolve()],
  ['a class with private fields', new URLSearchParams('a=1')],
  ['a subclass of Map', new (class Bag extends Map {})()],
  ['an object with a symbol key', { [Symbol('tag')]: 1 }],
  ['a date with a property', Object.assign(new Date(), { zone: 'UTC' })],
  [
    'an instance with a hidden symbol key',
    Object.defineProperty(new (class Watched {})(), Symbol(), { value: 1 }),
  ],
  ['a DOMException', new DOMException('gone', 'AbortError')],
])('%s', (_name, live) => {
  it('is passed as it is without a store', async () => {
    const after = {};
    const [got] = (await sending([live, after, live, after]).build().run(0)).getOutputs();
    expect([got[0] === live, got[2] === live, got[1] === got[3], got[1] === after]).toEqual([
      true,
      true,
      true,
      false,
    ]);
  });

  it('is refused by a store', async () => {
    expect((await refusalOf([live])).code).toBe('NOT_SERIALIZABLE');
  });
});

it('stores the properties of an instance that are not enumerable', async () => {
  @Message('spec.quiet')
  class Quiet {
    constructor() {
      Object.defineProperty(this, 'id', { value: 7 });
    }
  }
  const back = await roundTrip(new Quiet());
  expect([back.id, Object.keys(back)]).toEqual([7, []]);
});

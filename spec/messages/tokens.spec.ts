import { Executor, Handler, union } from 'superstep';
import * as v from 'valibot';
import { z } from 'zod';
import { chain, failureOf, node, thrownBy } from '../support/helpers';

class Animal {}
class Dog extends Animal {}
class Puppy extends Dog {}

/** What `receiver` yields for each of `messages`, sent to it by another executor. */
async function deliver(receiver, ...messages) {
  const sender = node('sender', (_, ctx) => messages.forEach((one) => ctx.sendMessage(one)));
  return (await chain([sender, receiver]).build().run('go')).getOutputs();
}

describe('a message goes to the handler of its type', () => {
  class Sorter extends Executor {
    @Handler({ input: Object }) anything(_, ctx) {
      ctx.yieldOutput('anything');
    }
    @Handler({ input: z.object({ id: z.number() }) }) zod(_, ctx) {
      ctx.yieldOutput('zod');
    }
    @Handler({ input: v.object({ id: v.any() }) }) valibot(_, ctx) {
      ctx.yieldOutput('valibot');
    }
    @Handler() animal(_: Animal, ctx) {
      ctx.yieldOutput('animal');
    }
    @Handler() dog(_: Dog, ctx) {
      ctx.yieldOutput('dog');
    }
    @Handler() text(_: string, ctx) {
      ctx.yieldOutput('text');
    }
    @Handler() date(_: Date, ctx) {
      ctx.yieldOutput('date');
    }
    @Handler({ input: union(Number, Boolean) }) scalar(_, ctx) {
      ctx.yieldOutput('scalar');
    }
    @Handler({ input: [Animal] }) herd(_, ctx) {
      ctx.yieldOutput('herd');
    }
    @Handler({ input: [Dog] }) pack(_, ctx) {
      ctx.yieldOutput('pack');
    }
    @Handler({ input: [[String]] }) table(_, ctx) {
      ctx.yieldOutput('table');
    }
  }

  it.each([
    ['text', ''],
    ['scalar', 0],
    ['scalar', false],
    ['animal', new Animal()],
    ['dog', new Dog()],
    ['dog', Object.assign(new Puppy(), { id: 1 })],
    ['date', structuredClone(new Date())],
    ['pack', [new Dog(), new Puppy()]],
    ['herd', [new Dog(), new Animal()]],
    ['table', [['a'], []]],
    ['zod', { id: 1 }],
    ['valibot', { id: 'one' }],
    ['anything', [1, 'mixed']],
    ['anything', null],
    ['anything', undefined],
  ])('%s takes %p', async (expected, message) => {
    expect(await deliver(new Sorter(), message)).toEqual([expected]);
  });

  it('waits for an async schema', async () => {
    const even = z.number().refine(async (n) => n % 2 === 0);
    class Parity extends Executor {
      @Handler({ input: even }) even(n, ctx) {
        ctx.yieldOutput(`${n} even`);
      }
      @Handler({ input: Object }) odd(n, ctx) {
        ctx.yieldOutput(`${n} odd`);
      }
    }
    expect(await deliver(new Parity(), 1, 2)).toEqual(['1 odd', '2 even']);
  });

  it('lets a schema judge the whole list of a fan-in', async () => {
    const [a, b] = [
      node('a', (_, ctx) => ctx.sendMessage(1)),
      node('b', (_, ctx) => ctx.sendMessage('x')),
    ];
    const pair = node('pair', (list, ctx) => ctx.yieldOutput(list), {
      input: z.tuple([z.number(), z.string()]),
    });
    const workflow = chain([a, b]).addFanInEdges([a, b], pair).build();
    expect((await workflow.run(0)).getOutputs()).toEqual([[1, 'x']]);
  });
});

describe('declared tokens are checked when a value is produced', () => {
  it.each([
    ['sendMessage', { sends: String }],
    ['yieldOutput', { yields: [Dog] }],
    ['sendMessage', { sends: z.string().refine(async () => false) }],
  ])('%s', async (method, declared) => {
    const workflow = chain([node('a', (_, ctx) => ctx[method](7), declared)]).build();
    const error = await failureOf(workflow.run('go'));
    expect(error).toMatchObject({ code: 'EXECUTOR_FAILED', cause: { code: 'CONTEXT_MISUSE' } });
    expect(error.message).toContain(`passed a number to ${method}`);
  });

  it('fails the attempt when an async schema refuses later', async () => {
    const sends = z.string().refine(async () => false);
    const workflow = chain([node('a', (_, ctx) => ctx.sendMessage('x'), { sends })]).build();
    expect((await failureOf(workflow.run('go'))).message).toContain('zod schema');
  });
});

it.each([
  [[String, Number], 'union(A, B)'],
  [undefined, 'circular import'],
  ['string', 'a string is not a type token'],
])('refuses %p as a token', (input, hint) => {
  const error = thrownBy(() => chain([node('a', () => {}, { input })]).build());
  expect(error.code).toBe('INVALID_EXECUTOR');
  expect(error.message).toContain(hint);
});

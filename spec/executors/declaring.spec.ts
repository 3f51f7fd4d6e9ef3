import ts from 'typescript';
import * as superstep from 'superstep';
import { Executor, Handler, ResponseHandler, union } from 'superstep';
import { chain, thrownBy } from '../support/helpers';

const outputsOf = async (executor, input) =>
  (await chain([executor]).build().run(input)).getOutputs();
const buildError = (executor) => thrownBy(() => chain([executor]).build());

describe('handlers', () => {
  class Base extends Executor {
    @Handler() text(text: string, ctx) {
      ctx.yieldOutput(`base ${text}`);
    }
    @Handler() count(n: number, ctx) {
      ctx.yieldOutput(`base ${n}`);
    }
  }

  it('are inherited, and an override without a decorator keeps its tokens', async () => {
    class Child extends Base {
      text(text, ctx) {
        ctx.yieldOutput(`child ${text}`);
      }
    }
    expect(await outputsOf(new Child(), 'a')).toEqual(['child a']);
    expect(await outputsOf(new Child(), 1)).toEqual(['base 1']);
    expect(await outputsOf(new Base(), 'a')).toEqual(['base a']);
  });

  it("are each node's own, however alike two executors are", async () => {
    class Tag extends Executor {
      @Handler() text(text: string, ctx) {
        ctx.sendMessage(text + this.id);
      }
    }
    const tag = (id, options = {}) =>
      superstep.executor(id, { input: String, ...options }, (text, ctx) =>
        ctx.sendMessage(text + id),
      );
    const line = [new Tag('a'), new Tag('b'), tag('c'), tag('d'), new Base()];
    expect((await chain(line).build().run('')).getOutputs()).toEqual(['base abcd']);

    const codeOf = (...nodes) => thrownBy(() => chain(nodes).build()).code;
    expect(codeOf(tag('a'), tag('b', { sends: Number }), tag('c'))).toBe('TYPE_COMPATIBILITY');
    expect(codeOf(new Tag('a'), Object.assign(new Tag('b'), { text: 1 }))).toBe('INVALID_EXECUTOR');
  });

  it('are replaced by a decorated override', async () => {
    class Child extends Base {
      @Handler({ input: Boolean }) text(flag, ctx) {
        ctx.yieldOutput(flag);
      }
    }
    expect(chain([new Child()]).build().toJSON().nodes[0].accepts).toBe('number | boolean');
  });

  it('can be stacked on one method, and wrapped by other decorators', async () => {
    const doubled = (_target, _key, descriptor) => {
      const inner = descriptor.value;
      descriptor.value = function (message, ctx) {
        inner.call(this, message + message, ctx);
      };
    };
    class Both extends Executor {
      @doubled @Handler({ input: String }) @Handler({ input: Number }) take(message, ctx) {
        ctx.yieldOutput(message);
      }
    }
    expect([await outputsOf(new Both(), 'a'), await outputsOf(new Both(), 2)]).toEqual([
      ['aa'],
      [4],
    ]);
  });

  it('work as standard decorators', async () => {
    const source = `
      const { Executor, Handler } = superstep;
      class Base extends Executor { @Handler({ input: Number }) take(n, ctx) { ctx.yieldOutput(n); } }
      class Child extends Base { @Handler({ input: String }) take(s, ctx) { ctx.yieldOutput(s + '!'); } }
      class Vague extends Executor { @Handler() take(s: string) {} }
      result.push(new Child(), new Vague());`;
    const { outputText } = ts.transpileModule(source, {
      compilerOptions: { target: ts.ScriptTarget.ES2022 },
    });
    const result = [];
    new Function('superstep', 'result', outputText)(superstep, result);
    expect(await outputsOf(result[0], 'hi')).toEqual(['hi!']);
    expect(chain([result[0]]).build().toJSON().nodes[0].accepts).toBe('string');
    expect(buildError(result[1]).message).toMatch(
      /Vague\.take.*no parameter types.*@Handler\(\{ input: String \}\)/,
    );
  });
});

describe('an executor is refused at build', () => {
  it('when the compiler recorded only a vague type', () => {
    class List extends Executor {
      @Handler() take(_: string[]) {}
    }
    class Either extends Executor {
      @Handler() take(_: string | number) {}
    }
    expect(buildError(new List())).toMatchObject({
      code: 'INVALID_EXECUTOR',
      message: expect.stringMatching(/List\.take.*input: \[String\]/),
    });
    expect(buildError(new Either()).message).toMatch(/Either\.take.*only Object/);
  });

  it('when two handlers take one type', () => {
    class Twice extends Executor {
      @Handler({ input: union(Number, [String]) }) first() {}
      @Handler({ input: [String] }) second() {}
    }
    class TwoAnswers extends Executor {
      @Handler({ input: String }) ask() {}
      @ResponseHandler({ request: String, response: String }) a() {}
      @ResponseHandler({ request: String, response: Number }) b() {}
    }
    expect(buildError(new Twice()).message).toContain(
      'two handlers for string[]: first and second',
    );
    expect(buildError(new TwoAnswers()).message).toContain('two handlers for string: a and b');
  });

  it.each([
    [{ concurrency: 0 }, 'concurrency'],
    [{ timeoutMs: -1 }, 'timeoutMs'],
    [{ timeoutMs: 2 ** 31 }, 'timeoutMs'],
    [{ retry: {} }, 'retry.attempts'],
    [{ retry: { attempts: 2, when: true } }, 'retry.when'],
    [{ retries: 3 }, 'no option "retries"'],
  ])('when its options are %j', (options, culprit) => {
    class Plain extends Executor {
      @Handler({ input: String }) take() {}
    }
    const error = buildError(new Plain('p', options));
    expect(error.code).toBe('INVALID_OPTION');
    expect(error.message).toContain(culprit);
  });
});

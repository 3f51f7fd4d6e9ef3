import { executor, WorkflowBuilder } from 'superstep';

/* A user's program, as it was when it stored its runs in this folder. Once released, it never changes. */

const node = (id, handle, options = {}) => executor(id, { input: Object, ...options }, handle);
const start = () => node('start', (message, ctx) => ctx.sendMessage(message));
const ask = (ctx) => ctx.ask('name', { response: String, key: 'name' });
const asks = () => node('ask', async (_, ctx) => ctx.yieldOutput(await ask(ctx)));

/** Workflows whose runs have more to remember than their messages: attempts, notes, warnings and graphs. */
export function builders(clock, calls, stall = undefined) {
  const graph = (name, startExecutor, options = {}) =>
    new WorkflowBuilder({ name, startExecutor, clock, ...options });
  const fanOut = (name, targets, options = {}) => {
    const first = start();
    return graph(name, first, options).addFanOutEdges(first, targets);
  };
  /** Writes a key of its own, unless the call's runtime names one. */
  const writes = (id) =>
    node(id, (_, ctx) => {
      calls.push(id);
      ctx.state.set(ctx.runtime.key ?? id, id);
    });
  const counts = () =>
    node('count', (_, ctx) => {
      ctx.state.set('count', (ctx.state.get('count') ?? 0) + 1);
      ctx.sendMessage(ctx.state.get('count'));
    });
  const countsAnd = (last) => {
    const count = counts();
    return graph('adopted', count).addEdge(count, last);
  };

  return {
    retry() {
      const flaky = async (_, ctx) => {
        await ctx.step('once', () => void calls.push('step'));
        calls.push(`attempt ${ctx.attempt}`);
        if (ctx.attempt < 3) throw Object.assign(new Error('Busy.'), { stack: 'Error' });
        ctx.yieldOutput(ctx.attempt);
      };
      return graph('retry', node('flaky', flaky, { retry: { attempts: 3 } }));
    },

    /** The child is answered while its sibling keeps the superstep open. */
    passed() {
      const inner = node('inner', async (_, ctx) => {
        const name = await ask(ctx);
        await ctx.step('greet', () => void calls.push(`greet ${name}`));
        calls.push('greeted');
        await stall?.();
        ctx.yieldOutput(name);
      });
      const child = graph('inner', inner).build().asExecutor('child');
      const slow = node('slow', async (_, ctx) => (await stall?.(), ctx.sendMessage('slow')));
      const output = node('output', (both, ctx) => ctx.yieldOutput(both));
      return fanOut('passed', [child, slow]).addFanInEdges([child, slow], output);
    },

    noted() {
      const interceptRun = (run, next) => {
        if (run.isResumed) calls.push(run.recall('trace'));
        else run.remember('trace', 'trace 1');
        return next();
      };
      return graph('noted', asks(), { interceptors: [{ interceptRun }] });
    },

    discarded: () =>
      fanOut('discarded', [
        writes('a'),
        writes('b'),
        node('c', (_, ctx) => (calls.push('c'), ctx.yieldOutput('c'))),
      ]),
    warned: () => fanOut('warned', [writes('a'), writes('b'), asks()], { strict: false }),
    beforeAdoption: () => countsAnd(node('old', (count, ctx) => ctx.yieldOutput(`old ${count}`))),
    adopted: () =>
      countsAnd(node('new', async (count, ctx) => ctx.yieldOutput(`${await ask(ctx)} ${count}`))),
  };
}

import { executor, WorkflowBuilder } from 'superstep';
import { HOUR } from './program';

/* A user's program, as it was when it stored its runs in this folder. Once released, it never changes. */

/** The two long ones overflow a run's row in PostgreSQL, which has room for 1,200 bytes of inbox. */
export const LETTERS = ['short', 'ä'.repeat(700), 'b'.repeat(1300), 'last'];

/** Workflows that are sent something while they are held. */
export function builders(clock, calls, stall = undefined) {
  const graph = (name, handle, options = {}) => {
    const startExecutor = executor('only', { input: String }, handle);
    return new WorkflowBuilder({ name, startExecutor, clock, ...options });
  };
  return {
    inputs: () =>
      graph(
        'inputs',
        async (text, ctx) => {
          calls.push(text);
          await stall?.();
          ctx.state.append('seen', text);
          ctx.yieldOutput(ctx.state.get('seen').join());
        },
        { queueInputs: true },
      ),
    fired: () => graph('fired', (_, ctx) => ctx.sleep(HOUR).then(() => ctx.yieldOutput('woke'))),
    letters: () =>
      graph('letters', async (_, ctx) => {
        for (const at of LETTERS.keys())
          ctx.yieldOutput(await ctx.ask(at, { response: String, key: `letter ${at}` }));
      }),
  };
}

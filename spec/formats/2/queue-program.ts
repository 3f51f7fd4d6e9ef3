import { executor, WorkflowBuilder } from 'superstep';

/* A user's program, as it was when it stored its runs in this folder. Once released, it never changes. */

/** Workflows whose runs a worker starts. */
export function builders(clock, calls, stall = undefined) {
  const graph = (name, nodeOptions = {}, options = {}) => {
    const job = executor('job', { input: String, ...nodeOptions }, async (text, ctx) => {
      calls.push(text);
      await stall?.();
      ctx.label('stage', 'done');
      ctx.yieldOutput({ text, ...ctx.metadata });
    });
    return new WorkflowBuilder({ name, startExecutor: job, clock, ...options });
  };
  const schedule = { cron: '0 * * * *', timeZone: 'UTC', catchUp: true };
  return {
    queue: () => graph('queue'),
    line: () => graph('line', { limit: { name: 'one at a time', concurrency: 1 } }),
    putOff: () => graph('put-off'),
    hourly: () => graph('hourly', {}, { schedule }),
  };
}

// An executor can be a function. Its type tokens type the code, and each edge is checked.
import { executor, TypeCompatibilityError, union, WorkflowBuilder } from 'superstep';
import { z } from 'zod';

// Any Standard Schema is a token, as are String, Number, Boolean, a class, [T] and union(A, B).
const Stats = z.object({ words: z.number(), longest: z.string() });

const split = executor('split', { input: union(String, [String]), sends: [String] }, (text, ctx) =>
  ctx.sendMessage(typeof text === 'string' ? text.split(' ') : text),
);
const measure = executor('measure', { input: [String], yields: Stats }, (words, ctx) => {
  const longest = words.reduce((a, b) => (b.length > a.length ? b : a), '');
  ctx.yieldOutput({ words: words.length, longest });
});
const double = executor('double', { input: Number }, (n, ctx) => ctx.yieldOutput(n * 2));

async function main() {
  const workflow = new WorkflowBuilder({ startExecutor: split }).addEdge(split, measure).build();
  console.log((await workflow.run('one step after another')).getOutputs());
  console.log((await workflow.run(['already', 'split'])).getOutputs());

  try {
    // @ts-expect-error -- the compiler refuses this edge too
    new WorkflowBuilder({ startExecutor: split }).addEdge(split, double).build();
  } catch (error) {
    if (!(error instanceof TypeCompatibilityError)) throw error;
    console.log(`split -> double is refused with ${error.code}`);
  }
}

void main();

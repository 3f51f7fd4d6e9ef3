// Workflows to look at with `npm run dev`. They take their time, so that you can watch them move.
import { setTimeout as sleep } from 'node:timers/promises';
import { executor, WorkflowBuilder, type AgentTool } from 'superstep';
import { END, START, StateGraph } from 'superstep/state-graph';
import { z } from 'zod';
import { buildWorkflow } from './expense-claims/workflow';
import { pacedAgent } from './support/paced-agent';

const work = (ms: number, { signal }: { signal: AbortSignal }) => sleep(ms, undefined, { signal });

/** An amount between 100 and 10,000 goes through three checks and their join, to a person. */
export const expenseClaims = buildWorkflow('.superstep');

const Refund = z.object({ order: z.string(), euros: z.number().positive() });
const refund: AgentTool = {
  description: 'Pays money back for an order',
  parameters: z.toJSONSchema(Refund),
  parse: (input) => Refund.parse(input),
  needsApproval: true,
  execute: () => 'paid',
};
const findOrder: AgentTool = {
  description: "Finds the customer's last order",
  execute: () => ({ order: 'A-17', item: 'desk lamp', euros: 120 }),
};

const clerk = pacedAgent('clerk', { findOrder, refund }, (results) => {
  if (results.length === 0) {
    return { text: 'Let me find the order first.', toolCalls: [{ name: 'findOrder', input: {} }] };
  }
  if (results.length === 1) {
    const toolCalls = [{ name: 'refund', input: { order: 'A-17', euros: 120 } }];
    return { text: 'The lamp is under warranty, so I will refund it in full.', toolCalls };
  }
  return { text: `The refund for order A-17 was ${results[1] === 'paid' ? 'paid' : 'declined'}.` };
});
const writer = pacedAgent('writer', {}, (_, lastMessage) => ({
  text:
    'We are sorry that your lamp arrived broken. ' +
    (lastMessage.includes('paid')
      ? 'We have refunded 120 euros, which should reach you within three days.'
      : 'We cannot refund it yet, and a colleague will write to you today.'),
}));
const inbox = executor(
  'inbox',
  { input: z.object({ complaint: z.string().default('My lamp arrived broken.') }), sends: String },
  ({ complaint }, ctx) => ctx.sendMessage(complaint),
);

export const refundDesk = new WorkflowBuilder({
  name: 'refund-desk',
  description: 'Two scripted agents. The refund waits for your approval.',
  startExecutor: inbox,
})
  .addChain([inbox, clerk, writer])
  .build();

const STAGES = [5, 25, 100];
const Release = z.object({ version: z.string().default('2.4.0') });

const prepare = executor('prepare', { input: Release, sends: Number }, ({ version }, ctx) => {
  ctx.state.set('version', version);
  ctx.sendMessage(STAGES[0]!);
});
const deploy = executor(
  'deploy',
  { input: Number, sends: Number, retry: { attempts: 3, delayMs: 400 } },
  async (percent, ctx) => {
    await work(500, ctx);
    if (percent === STAGES[1] && ctx.attempt < 3) throw new Error('the registry answered 503');
    ctx.state.set('percent', percent);
    ctx.sendMessage(percent);
  },
);
const verify = executor('verify', { input: Number, sends: Number }, async (percent, ctx) => {
  await work(400, ctx);
  ctx.state.append('healthy', percent);
  ctx.sendMessage(STAGES.find((stage) => stage > percent) ?? 0);
});
const announce = executor('announce', { input: Number, yields: String }, (_, ctx) =>
  ctx.yieldOutput(`${ctx.state.get<string>('version')} serves all traffic`),
);

export const rollout = new WorkflowBuilder({
  name: 'rollout',
  description: 'A loop over three stages. The second needs three attempts.',
  startExecutor: prepare,
})
  .addChain([prepare, deploy, verify])
  .addEdge(verify, deploy, (next) => next > 0)
  .addEdge(verify, announce, (next) => next === 0)
  .build();

const download = executor('download', { input: String, sends: String }, async (page, ctx) => {
  await work(100 * Math.min(page.length, 12), ctx);
  ctx.sendMessage(page);
});
const measure = executor('measure', { input: String, yields: String }, async (page, ctx) => {
  await work(300, ctx);
  ctx.yieldOutput(`${page}: ${page.length * 37} words`);
});
const readPage = new WorkflowBuilder({ startExecutor: download })
  .addEdge(download, measure)
  .build()
  .asExecutor('read-page', { concurrency: 2 });

const Site = z.object({ pages: z.array(z.string()).default(['home', 'pricing', 'changelog']) });
const list = executor('list', { input: Site, sends: [String] }, ({ pages }, ctx) =>
  ctx.sendMessage(pages),
);
const report = executor('report', { input: [String], yields: String }, (lines, ctx) =>
  ctx.yieldOutput(lines.join('\n')),
);

export const siteReport = new WorkflowBuilder({
  name: 'site-report',
  description: 'A map whose worker is a sub-workflow, two pages at a time.',
  startExecutor: list,
})
  .addMapEdges(list, readPage, report)
  .build();

export const research = new StateGraph({
  topic: { default: () => 'bees' },
  round: { default: () => 0 },
  notes: { default: (): string[] => [], reducer: (all, more) => all.concat(more) },
})
  .addNode('plan', ({ round }) => ({ round: round + 1 }))
  .addNode('web', async ({ topic, round }, ctx) => {
    await work(400, ctx);
    return { notes: [`page ${round} on ${topic}`] };
  })
  .addNode('archive', async ({ topic, round }, ctx) => {
    await work(900, ctx);
    return { notes: [`paper ${round} on ${topic}`] };
  })
  .addNode('judge', () => {})
  .addEdge(START, 'plan')
  .addEdge('plan', 'web')
  .addEdge('plan', 'archive')
  .addEdge(['web', 'archive'], 'judge')
  .addConditionalEdges('judge', ({ notes }) => (notes.length < 4 ? 'plan' : END), ['plan', END])
  .compile({ name: 'research', description: 'A state graph. Edit its state, and replay it.' });

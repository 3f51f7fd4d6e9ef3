import { setTimeout as sleep } from 'node:timers/promises';
import { Case, Default, executor, InMemoryCheckpointStorage, WorkflowBuilder } from 'superstep';
import { ScriptedAgent } from 'superstep/testing';
import { z } from 'zod';

/* The workflow in the screenshot: a switch, a join, a loop, a sub-workflow, a retry and agents. */

const Ticket = z.object({
  customer: z.email(),
  topic: z.enum(['refund', 'question', 'other']),
  message: z.string().min(1),
});

const node = (id, handle, options = {}) => executor(id, { input: Object, ...options }, handle);

const pass = (id, ms) =>
  node(id, async (ticket, ctx) => ctx.sendMessage(await sleep(ms, ticket)), { input: Ticket });

function clerk() {
  const input = { order: 'A-10482', amount: 189, reason: 'Arrived with a cracked frame' };
  const call = {
    text: 'The photos show transit damage, which our policy refunds in full.',
    toolCalls: [{ name: 'issue_refund', input }],
    usage: { inputTokens: 1184, outputTokens: 62 },
  };
  const done = { text: 'Refunded 189 euros.', usage: { inputTokens: 1290, outputTokens: 9 } };
  const refund = { description: 'Pays back', parameters: {}, needsApproval: true };
  return new ScriptedAgent({
    name: 'refund-clerk',
    tools: { issue_refund: { ...refund, execute: () => ({ receipt: 'R-5531' }) } },
    replies: ({ messages }) => sleep(840, messages.at(-1).role === 'tool' ? done : call),
  });
}

export function supportDesk() {
  const triage = executor('triage', { input: Ticket }, async (ticket, ctx) => {
    ctx.state.set('ticket', ticket);
    ctx.sendMessage(await sleep(120, ticket));
  });
  const openCase = node('open-case', async ({ message }, ctx) => {
    ctx.state.append('history', 'opened');
    ctx.sendMessage(await sleep(45, message));
  });
  const findOrder = async (_, ctx) => {
    await sleep(310);
    if (ctx.attempt === 1) throw new Error('The warehouse answered 503');
    ctx.state.set('order', { id: 'A-10482', total: 189, delivered: true });
    ctx.sendMessage('A-10482');
  };
  const score = node('score', async (_, ctx) => ctx.yieldOutput(await sleep(180, { risk: 0.04 })));
  const history = node('history', async (text, ctx) => ctx.sendMessage(await sleep(260, text)));
  const checks = [
    node('find-order', findOrder, { retry: { attempts: 3, delayMs: 20 } }),
    new WorkflowBuilder({ startExecutor: history })
      .addEdge(history, score)
      .build()
      .asExecutor('fraud-check'),
    clerk(),
  ];
  const draft = node('draft-reply', (_, ctx) => ctx.sendMessage('We have refunded your order.'));
  const send = node('proofread', (text, ctx) => ctx.yieldOutput(text));
  const toTeam = node('hand-over', () => {
    throw new Error('Nobody is on duty');
  });
  return new WorkflowBuilder({
    name: 'support-desk',
    description: 'Settles tickets from customers',
  })
    .setStartExecutor(triage)
    .addSwitchCaseEdgeGroup(triage, [
      Case(({ topic }) => topic === 'question', pass('search-help', 30)),
      Case(({ topic }) => topic === 'refund', openCase),
      Default(toTeam),
    ])
    .addFanOutEdges(openCase, checks)
    .addFanInEdges(checks, draft)
    .addEdge(draft, send)
    .addEdge(send, draft, () => false)
    .withCheckpointing(new InMemoryCheckpointStorage())
    .build();
}

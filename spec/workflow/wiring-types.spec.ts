import { typeCheck } from '../support/type-check';

const PRELUDE = `
  import { Case, Default, Executor, executor, Handler, ResponseHandler, union, WorkflowBuilder, WorkflowContext, AgentResponse, runAlone } from 'superstep';
  import type { ChatAgent, Workflow } from 'superstep';
  import { ScriptedAgent } from 'superstep/testing';
  class Order { id!: string; cents!: number; placed!: Date; isBig() { return this.cents > 9; } }
  class Rush extends Order { by!: string }
  class Receipt { id!: string; ref!: string }
  const take = executor('take', { input: Order, sends: Order }, () => {});
  const ship = executor('ship', { input: Order, sends: Receipt }, () => {});
  const file = executor('file', { input: Receipt, yields: String }, () => {});
  const both = executor('both', { input: union(Order, Receipt), sends: union(Order, Receipt) }, () => {});
  const split = executor('split', { input: Order, sends: [Order] }, () => {});
  const count = executor('count', { input: [Receipt], yields: Number }, () => {});
  const any = executor('any', { input: Object }, () => {});
  declare const agent: ChatAgent;
  const clerk = new ScriptedAgent({ name: 'clerk', output: Order, replies: [] });
  const read = executor('read', { input: AgentResponse }, (r: AgentResponse<Order>) => r.value.isBig());
  class Take extends Executor {
    constructor(private readonly rate = 1) { super(); }
    @Handler({ input: Order }) go(order: Order, ctx: WorkflowContext<Order>) {}
    @ResponseHandler({ request: Receipt, response: Boolean }) back(r: Receipt, ok: boolean, ctx: WorkflowContext<Order>) {}
    onModuleDestroy() {}
  }
  class File extends Executor { @Handler({ input: Receipt }) go(receipt: Receipt) {} }
  class Count extends Executor { @Handler({ input: Order }) go(order: Order, ctx: WorkflowContext<never, number>) {} }
  class Hidden extends Executor { @Handler({ input: Order }) private go(order: Order) {} help(n: number) {} }
  const wire = new WorkflowBuilder();
`;

const RIGHT = [
  `clerk.run('').then((r) => r.value.isBig()); runAlone(clerk, '').then((r) => r.value.isBig());`,
  `const use = (one: ChatAgent<typeof Order>) => runAlone(one, '').then((r) => r.value.isBig()); use(clerk);`,
  `wire.addEdge(clerk, read, (r) => r.value.isBig()).addEdge(agent, read);`,
  `class Read extends Executor { @Handler({ input: AgentResponse }) go(r: AgentResponse<Order>) {} } wire.addEdge(clerk, Read);`,
  `wire.addEdge(take, ship, (order) => order.cents > 1).addEdge(ship, file).addEdge(any, file).addEdge(file, any);`,
  `wire.addEdge(Take, ship, (order) => order.isBig()).addEdge(ship, new File()).addEdge(take, Take);`,
  `wire.addEdge(both, file, (receipt) => receipt.ref === '').addEdge(both, ship, (order: Order) => order.isBig());`,
  `wire.addEdge(take, executor('rush', { input: Rush }, () => {}), (rush: Rush) => rush.by === '').addEdge(take, ship, (one: { id: string }) => !one.id);`,
  `wire.addEdge(any, ship, (order: Order) => order.isBig()).addEdge('a', 'b', (n: number) => n > 1);`,
  `wire.addEdge(take, Hidden).addEdge(take, file as Executor).addEdge('a', file).addEdge(ship, 'b');`,
  `wire.addEdge(ship, executor('v', { input: Order, validate: true }, () => {}));`,
  `wire.addEdge(agent, agent, ({ text }) => text === '').addEdge(agent, any, (r: AgentResponse<Order>) => r.value.isBig());`,
  `wire.addChain([take, Take, ship, file]).addChain([take, ...[take, ship], file]).addChain(['a', 'b'].map(String));`,
  `wire.addFanOutEdges(both, [ship, file]).addFanOutEdges(take, [...[ship, take], Take, 'a']).addFanInEdges([ship, 'a'], count);`,
  `wire.addSwitchCaseEdgeGroup(take, [Case((order) => order.isBig(), ship), Case((o: Order) => !o.id, Take), Default('a')]);`,
  `wire.addSwitchCaseEdgeGroup(take, [...[1, 2].map((n) => Case((o: Order) => o.cents === n, ship)), Default(take)]);`,
  `wire.addMultiSelectionEdgeGroup(take, [ship, Take], (order, ids) => ids.slice(order.cents));`,
  `wire.addMapEdges(split, ship, count).addMapEdges(any, ship, any).addMapEdges(split, take, count, { onError: 'collect' });`,
  `const all = [take, ship, file]; for (const [at, one] of all.entries()) wire.addEdge(one, all[at + 1]!);`,
  `let b = new WorkflowBuilder<Order, string>({ startExecutor: take }); for (const n of 'ab') b = b.addEdge(take, n); b.addEdge(ship, file).build();`,
  `const made: Workflow<Order, string> = new WorkflowBuilder<Order, string>({ startExecutor: take }).addChain([take, ship, file]).build();`,
  `new WorkflowBuilder<{ id: string; placed: string }>({ startExecutor: take }).build().run({ id: '', placed: '' });`,
  `new WorkflowBuilder({ startExecutor: take }).build().run(JSON.parse('1') as unknown);`,
  `new WorkflowBuilder<Receipt, number>({ startExecutor: file, outputFrom: [count] }).addEdge(file, count).build();`,
  `new WorkflowBuilder<Order, string>({ startExecutor: take, intermediateFrom: [Count] }).addEdge(take, Count).addEdge(take, any).build();`,
  `const make = <I, O>(a: Executor, b: Executor) => new WorkflowBuilder<I, O>({ startExecutor: a }).addEdge(a, b).build();`,
  `const byName = <N extends string, M>(a: N, b: N, keep: (m: M) => boolean) => wire.addEdge(a, b).addEdge('a', 'b', keep);`,
  `wire.addSwitchCaseEdgeGroup(both, [Case((order: Order) => order.isBig(), ship), Default(take)]);`,
  `const general: WorkflowBuilder = new WorkflowBuilder<Order, string>().addEdge(ship, file);`,
];

const NO_HANDLER = 'has no handler for what it is sent';
const CONDITION = 'The parameter must';

const WRONG = [
  [`wire.addEdge(take, file);`, NO_HANDLER],
  [`wire.addEdge(Take, File);`, NO_HANDLER],
  [`wire.addEdge(new Take(), file);`, NO_HANDLER],
  [`wire.addEdge(ship, Take);`, NO_HANDLER],
  [`wire.addEdge(take, agent);`, NO_HANDLER],
  [`wire.addEdge(agent, ship);`, NO_HANDLER],
  [`wire.addChain([take, ship, take, file]);`, NO_HANDLER],
  [`wire.addFanOutEdges(take, [ship, file]);`, NO_HANDLER],
  [`wire.addFanInEdges([ship], file);`, NO_HANDLER],
  [`wire.addFanInEdges([take, Take], count);`, NO_HANDLER],
  [`wire.addSwitchCaseEdgeGroup(take, [Case(() => true, ship), Default(file)]);`, NO_HANDLER],
  [`wire.addMultiSelectionEdgeGroup(take, [ship, file], () => []);`, NO_HANDLER],
  [`wire.addMapEdges(split, file, count);`, NO_HANDLER],
  [`wire.addMapEdges(split, take, count);`, NO_HANDLER],
  [`wire.addMapEdges(take, ship, count);`, 'A map needs a list'],
  [`wire.addEdge(take, ship, (receipt: Receipt) => !receipt.ref);`, CONDITION],
  [`wire.addEdge(Take, Count, (receipt: Receipt) => !receipt.ref);`, CONDITION],
  [`wire.addEdge(any, ship, (receipt: Receipt) => !receipt.ref);`, CONDITION],
  [`wire.addEdge(take, ship, (rush: Rush) => !rush.by);`, CONDITION],
  [
    `wire.addSwitchCaseEdgeGroup(both, [Case((r: Receipt) => !r.ref, file), Default(ship)]);`,
    'Receipt',
  ],
  [`wire.addEdge(both, both, (receipt: Receipt) => !receipt.ref);`, CONDITION],
  [`wire.addEdge(Take, ship, (order) => !order.ref);`, "'ref' does not exist on type 'Order'"],
  [
    `wire.addMultiSelectionEdgeGroup(take, [ship], (receipt: Receipt) => [receipt.ref]);`,
    CONDITION,
  ],
  [
    `wire.addSwitchCaseEdgeGroup(Take, [Case((receipt: Receipt) => !receipt.ref, ship)]);`,
    'Receipt',
  ],
  [`new WorkflowBuilder<number, string>({ startExecutor: take });`, 'input'],
  [`new WorkflowBuilder<Receipt>().setStartExecutor(take);`, 'input'],
  [`new WorkflowBuilder<Receipt, number>({ startExecutor: file });`, 'output'],
  [`new WorkflowBuilder<Order, number>({ startExecutor: take, outputFrom: [file] });`, 'output'],
  [
    `new WorkflowBuilder<Order, number>({ startExecutor: take }).addChain([take, ship, file]).build();`,
    'SomeNodeYields<number>',
  ],
  [
    `new WorkflowBuilder<Order, string>({ startExecutor: take }).addEdge(take, Count).build();`,
    'SomeNodeYields<string>',
  ],
  [`wire.addEdge(Order, Receipt);`, 'NodeRef'],
  [`runAlone(clerk, '').then((r) => r.value.ref);`, "'ref' does not exist on type 'Order'"],
  [`runAlone(agent, '').then((r) => r.value.ref);`, "'unknown'"],
  [
    `class Read extends Executor { @Handler({ input: AgentResponse }) go(r: Order) {} }`,
    'The parameter must accept',
  ],
  [`executor('read', { input: AgentResponse }, (r: Order) => {});`, 'AgentResponse'],
  [
    `wire.addEdge(clerk, executor('x', { input: AgentResponse }, (r: AgentResponse<Receipt>) => {}));`,
    'has no handler for what it is sent',
  ],
];

const LINKS = Array.from({ length: 200 }, (_, at) => at);
const LONG_CHAIN = `
  ${LINKS.map((at) => `class M${at} { m${at} = 1 }`).join('\n')} class M200 { last = 1 }
  ${LINKS.map((at) => `const n${at} = executor('n', { input: M${at}, sends: M${at + 1} }, () => {});`).join('\n')}
  new WorkflowBuilder<M0, string>({ startExecutor: n0 })
    ${LINKS.slice(1)
      .map((at) => `.addEdge(n${at - 1}, n${at})`)
      .join('')}.build();
  wire.addChain([${LINKS.map((at) => `n${at}`)}]);
`;

const cases = [LONG_CHAIN, ...RIGHT, ...WRONG.map(([text]) => text)];
let errors;
beforeAll(() => {
  errors = typeCheck(cases.map((text) => PRELUDE + text));
});

it('accepts a chain of 200 nodes', () => expect(errors[0]).toEqual([]));
it.each(RIGHT)('accepts %s', (text) => expect(errors[cases.indexOf(text)]).toEqual([]));
it.each(WRONG)('rejects %s', (text, complaint) =>
  expect(errors[cases.indexOf(text)]).toEqual([expect.stringContaining(complaint)]),
);

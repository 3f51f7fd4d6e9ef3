import { typeCheck } from '../support/type-check';

const PRELUDE = `
  import { Case, Default, Executor, executor, Handler, ofType, ResponseHandler, union, WorkflowBuilder, WorkflowContext } from 'superstep';
  import { z } from 'zod';
  class Animal { legs = 4 }
  class Dog extends Animal { bark = true }
  interface Note { text: string }
  const length = z.string().transform((text) => text.length);
  const counter = executor('n', { input: Number, sends: Number }, (n, ctx) => ctx.sendMessage(n + 1));
`;
const method = (text) => `export class A extends Executor { ${text} }`;

const RIGHT = [
  method(
    `@Handler({ sends: String }) h(m: string, ctx: WorkflowContext<string>) { ctx.sendMessage(m); }`,
  ),
  method(
    `@Handler({ input: String, yields: String }) async h(m: string, ctx: WorkflowContext<never, string>) { ctx.yieldOutput(m); }`,
  ),
  method(`@Handler() h(m: Dog, ctx: WorkflowContext) { ctx.sendMessage(m); }`),
  method(`@Handler({ input: Dog }) h(m: Animal) {}`),
  method(`@Handler({ input: String, sends: String }) h() {}`),
  method(`@Handler({ input: Object }) h(m: Note) {}`),
  method(`@Handler({ input: [Object] }) h(m: Note[]) {}`),
  method(`@Handler({ input: [Object] }) h(m: readonly Note[]) {}`),
  method(`@Handler({ input: [union(String, Dog)] }) h(m: readonly (string | Dog)[]) {}`),
  method(
    `@Handler({ input: length, sends: union(Animal, Boolean) }) h(m: number, ctx: WorkflowContext<Dog | true>) {}`,
  ),
  method(
    `@ResponseHandler({ request: Dog, response: Boolean, sends: Dog }) h(q: Dog, a: boolean, ctx: WorkflowContext<Dog>) {}`,
  ),
  `executor('a', { input: [length], yields: Number }, (m, ctx) => ctx.yieldOutput(m[0]! * 2));`,
  `executor('a', { input: Object }, (m: Note, ctx) => ctx.sendMessage(m.text));`,
  `new WorkflowBuilder().addEdge(counter, counter, (n) => n < 3).addEdge('a', 'b', (m: Note) => m.text === '');`,
  `new WorkflowBuilder().addSwitchCaseEdgeGroup(counter, [Case((n) => n > 1, 'a'), Default('b')]);`,
  `new WorkflowBuilder().addSwitchCaseEdgeGroup('a', [Case((m: Note) => m.text === '', 'b')]);`,
  `new WorkflowBuilder<string, number>().build().runStream('a').pipe(ofType('output')).subscribe((e) => e.data.toFixed());`,
];

const WRONG = [
  method(`@Handler({ input: Number }) h(m: string) {}`),
  method(`@Handler({ input: Animal }) h(m: Dog) {}`),
  method(`@Handler({ input: union(String, Number) }) h(m: string) {}`),
  method(`@Handler({ input: [String] }) h(m: string) {}`),
  method(`@Handler({ input: [String] }) h(m: number[]) {}`),
  method(`@Handler({ input: [Object] }) h(m: Note) {}`),
  method(`@Handler({ input: length }) h(m: string) {}`),
  method(`@Handler({ sends: String }) h(m: string, ctx: WorkflowContext<number>) {}`),
  method(`@Handler({ sends: String }) h(m: string, ctx: WorkflowContext<string | number>) {}`),
  method(`@Handler({ sends: Dog }) h(m: string, ctx: WorkflowContext<Animal>) {}`),
  method(`@Handler({ sends: String }) h(m: string, ctx: WorkflowContext) {}`),
  method(`@Handler({ yields: Number }) h(m: string, ctx: WorkflowContext<never, string>) {}`),
  method(`@Handler() h(m: string, extra: number) {}`),
  method(`@Handler() h(m: string, ctx: WorkflowContext, extra: number) {}`),
  method(`@Handler() h(m: string, ctx: WorkflowContext<string>) { ctx.sendMessage(1); }`),
  method(`@Handler() h(m: string, ctx: WorkflowContext<never, string>) { ctx.sendMessage(m); }`),
  method(`@ResponseHandler({ request: Dog, response: Boolean }) h(q: Dog, a: string) {}`),
  method(`@ResponseHandler({ request: String, response: Boolean }) h(q: Dog, a: boolean) {}`),
  `executor('a', { input: String, sends: String }, (m, ctx) => ctx.sendMessage(m.length));`,
  `executor('a', { input: String }, (m: number) => m);`,
  `executor('a', { input: Object }, (m) => m.text);`,
  `new WorkflowBuilder().addEdge(counter, counter, (n) => n.startsWith('a'));`,
  `new WorkflowBuilder<string, number>().build().run(1);`,
  `new WorkflowBuilder().build().runStream(1).pipe(ofType('status')).subscribe((e) => e.data);`,
];

describe.each([
  ['legacy decorators', {}],
  ['legacy decorators without strictFunctionTypes', { strictFunctionTypes: false }],
  ['standard decorators', { experimentalDecorators: false, emitDecoratorMetadata: false }],
])('with %s', (_name, overrides) => {
  const cases = [...RIGHT, ...WRONG];
  let errors;
  beforeAll(() => {
    errors = typeCheck(
      cases.map((text) => PRELUDE + text),
      overrides,
    );
  });

  it.each(RIGHT)('accepts %s', (text) => expect(errors[cases.indexOf(text)]).toEqual([]));
  it.each(WRONG)('rejects %s', (text) => expect(errors[cases.indexOf(text)]).toHaveLength(1));
});

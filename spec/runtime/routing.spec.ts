import { Case, Default } from 'superstep';
import { chain, failureOf, gate, node, output } from '../support/helpers';

const sending = (message, to?) => node('a', (_, ctx) => ctx.sendMessage(message, to));
const taking = (id, input) => node(id, (_, ctx) => ctx.yieldOutput(id), { input });

describe('a message that nobody takes fails the run', () => {
  it.each([
    [
      '"a" sent a list that holds a number, but "b" takes string',
      (options) => chain([sending([1]), taking('b', String)], options),
    ],
    [
      'to "c", but it has no edge to that id',
      (options) => chain([sending(1, 'c'), output('b')], options),
    ],
    [
      'but "b" takes string.',
      (options, a = sending(1)) =>
        chain([a], options).addSwitchCaseEdgeGroup(a, [
          Case(() => true, taking('b', String)),
          Default(output('c')),
        ]),
    ],
    [
      'but "c" takes string.',
      (options, a = sending(1)) =>
        chain([a], options)
          .addEdge(a, output('d'), () => false)
          .addMultiSelectionEdgeGroup(a, [output('b'), taking('c', String)], () => ['c']),
    ],
    [
      'picked "c"',
      (options, a = sending(1, 'b')) =>
        chain([a], options).addSwitchCaseEdgeGroup(a, [
          Case(() => false, output('b')),
          Default(output('c')),
        ]),
    ],
  ])('%s', async (text, make) => {
    const error = await failureOf(make({}).build().run(0));
    expect(error).toMatchObject({ code: 'UNDELIVERABLE_MESSAGE', executorId: 'a' });
    expect(error.message).toContain(text);
    const lenient = await make({ strict: false }).build().run(0);
    expect(lenient.getWarnings()).toEqual([{ code: error.code, message: error.message }]);
  });
});

it.each([
  ['a false condition', (a) => chain([a]).addEdge(a, output(), async () => false), []],
  [
    'a false condition beside a wrong type',
    (a) => chain([a, taking('b', String)]).addEdge(a, output(), () => false),
    [],
  ],
  [
    'an unmatched switch',
    (a) => chain([a]).addSwitchCaseEdgeGroup(a, [Case(() => false, output())]),
    [],
  ],
  [
    'an empty selection',
    (a) => chain([a]).addMultiSelectionEdgeGroup(a, [output('b'), output('c')], () => []),
    [],
  ],
  ['a node without edges', (a) => chain([a]), []],
  [
    'a refused pick that another edge takes',
    (a) =>
      chain([a, taking('d', Number)]).addMultiSelectionEdgeGroup(
        a,
        [output('b'), taking('c', String)],
        () => ['c'],
      ),
    ['d'],
  ],
])('%s is no fault', async (_name, make, outputs) => {
  const result = await make(sending(1)).build().run(0);
  expect([result.status, result.getOutputs(), result.getWarnings()]).toEqual(['IDLE', outputs, []]);
});

it('tries async cases in order and the default last, and lets cases share a target', async () => {
  const a = node('a', (n, ctx) => ctx.sendMessage(n));
  const [edge, middle] = [taking('edge', Number), taking('middle', Number)];
  const workflow = chain([a])
    .addSwitchCaseEdgeGroup(a, [
      Default(middle),
      Case(async (n) => n < 0, edge),
      Case((n) => n > 9, edge),
    ])
    .build();
  const results = await Promise.all([-1, 5, 10].map((n) => workflow.run(n)));
  expect(results.flatMap((result) => result.getOutputs())).toEqual(['edge', 'middle', 'edge']);
});

it('delivers once to a target that is selected twice, and refuses a selection that is no list', async () => {
  const selecting = (selector, a = sending(1)) =>
    chain([a])
      .addMultiSelectionEdgeGroup(a, [output('b'), output('c')], selector)
      .build()
      .run(0);
  expect((await selecting(async () => ['b', 'b'])).getOutputs()).toEqual([1]);
  expect(await failureOf(selecting(() => 'b'))).toMatchObject({
    code: 'ROUTING_FAILED',
    message: expect.stringContaining('returned a string'),
  });
});

it('routes again on resume after a condition threw', async () => {
  const a = sending(1);
  const cause = new Error('flag service is down');
  const workflow = chain([a])
    .addEdge(a, output(), jest.fn().mockRejectedValueOnce(cause).mockReturnValue(true))
    .build();
  const error = await failureOf(workflow.run(0));
  expect(error).toMatchObject({ code: 'ROUTING_FAILED', cause });
  expect((await workflow.resume({ runId: error.runId })).getOutputs()).toEqual([1]);
});

it('hands a node its messages by source in graph order, then as sent', async () => {
  const start = sending(0);
  const yEnded = gate();
  const twice = (id, after?) =>
    node(id, async (_, ctx) => {
      await after;
      [1, 2].forEach((n) => ctx.sendMessage(id + n));
    });
  const [z, y, out] = [twice('z', yEnded.opened), twice('y'), output()];
  const workflow = chain([start])
    .addFanOutEdges(start, [z, y])
    .addEdge(y, out)
    .addEdge(z, out)
    .build();
  workflow.events$.subscribe(
    ({ type, executorId }) => type === 'executor_completed' && executorId === 'y' && yEnded.open(),
  );
  expect((await workflow.run(0)).getOutputs()).toEqual(['z1', 'z2', 'y1', 'y2']);
});

import {
  Case,
  Default,
  Executor,
  executor,
  FileCheckpointStorage,
  Handler,
  WorkflowBuilder,
} from 'superstep';
import { failureOf, output, tempFolder, thrownBy } from '../support/helpers';

/* One small program for each builder method, written with registered names. */

class Loud extends Executor {
  @Handler({ sends: String }) take(text: string, ctx) {
    ctx.sendMessage(text.toUpperCase());
  }
}
class Flip extends Executor {
  @Handler({ sends: String }) take(text: string, ctx) {
    ctx.sendMessage([...text].reverse().join(''));
  }
}
class Measure extends Executor {
  @Handler({ sends: Number }) take(text: string, ctx) {
    ctx.sendMessage(text.length);
  }
}
class Witness extends Executor {
  @Handler({ input: Object, yields: String }) take(message, ctx) {
    ctx.yieldOutput(`${ctx.executorId} saw ${JSON.stringify(message)}`);
  }
}

const starting = (start) =>
  new WorkflowBuilder({ name: 'example' })
    .registerExecutor(() => new Loud('loud'), 'Loud')
    .registerExecutor(() => new Flip('flip'), 'Flip')
    .registerExecutor(() => new Measure('measure'), 'Measure')
    .registerExecutor(() => output(), 'Out')
    .registerExecutor(() => new Witness('witness'), ['One', 'Two'])
    .setStartExecutor(start);
const outputsOf = async (builder, input) => (await builder.build().run(input)).getOutputs();

it('the constructor takes a name, a description and a limit of 100', () => {
  const workflow = new WorkflowBuilder({
    name: 'n',
    description: 'd',
    startExecutor: output(),
  }).build();
  expect(workflow).toMatchObject({ name: 'n', description: 'd' });
  expect(workflow.toJSON().maxIterations).toBe(100);
});

it('setStartExecutor says who gets the input', async () => {
  expect(await outputsOf(starting('Loud').addEdge('Loud', 'Out'), 'hello')).toEqual(['HELLO']);
});

it('addChain links each node to the next', async () => {
  expect(await outputsOf(starting('Loud').addChain(['Loud', 'Flip', 'Out']), 'hello')).toEqual([
    'OLLEH',
  ]);
});

it('addEdge carries another type, with or without a condition', async () => {
  expect(await outputsOf(starting('Measure').addEdge('Measure', 'Out'), 'hello')).toEqual([5]);
  const onlyLong = starting('Measure').addEdge('Measure', 'Out', (length) => length > 100);
  expect(await outputsOf(onlyLong, 'hello')).toEqual([]);
  expect(await outputsOf(onlyLong, 'x'.repeat(101))).toEqual([101]);
});

it('addFanInEdges needs every source to be reachable, and then gives a list', async () => {
  const builder = starting('Loud').addFanInEdges(['Loud', 'Flip'], 'Out');
  expect(thrownBy(() => builder.build()).code).toBe('GRAPH_CONNECTIVITY');
  expect(await outputsOf(builder.addEdge('Loud', 'Flip'), 'ab')).toEqual([['AB', 'BA']]);
});

it('addFanOutEdges gives every message to every target', async () => {
  const source = executor('source', { input: Number }, (count, ctx) => {
    for (let n = 0; n < count; n++) ctx.sendMessage(n);
  });
  expect(await outputsOf(starting(source).addFanOutEdges(source, ['One', 'Two']), 2)).toEqual([
    'One saw 0',
    'One saw 1',
    'Two saw 0',
    'Two saw 1',
  ]);
});

it('addMultiSelectionEdgeGroup picks targets by id', async () => {
  class Job {
    constructor(readonly urgent) {}
  }
  const triage = executor('triage', { input: String, sends: Job }, (text, ctx) =>
    ctx.sendMessage(new Job(text.length > 10)),
  );
  const builder = starting(triage).addMultiSelectionEdgeGroup(triage, ['One', 'Two'], (job, ids) =>
    job.urgent ? ids : [ids[0]],
  );
  expect(await outputsOf(builder, 'short')).toEqual(['One saw {"urgent":false}']);
  expect(await outputsOf(builder, 'rather longer')).toHaveLength(2);
});

it('addSwitchCaseEdgeGroup takes the first case that holds, or the default', async () => {
  const builder = starting('Measure').addSwitchCaseEdgeGroup('Measure', [
    Case((score) => score > 10, 'One'),
    Default('Two'),
  ]);
  expect(await outputsOf(builder, 'rather longer')).toEqual(['One saw 13']);
  expect(await outputsOf(builder, 'short')).toEqual(['Two saw 5']);
});

it('build gives a workflow that can run again and again', async () => {
  const workflow = starting('Out').build();
  expect((await workflow.run('first')).getOutputs()).toEqual(['first']);
  expect((await workflow.run('second')).getOutputs()).toEqual(['second']);
});

it('registerExecutor makes one node for each of several names', async () => {
  const { nodes } = starting('One').addEdge('One', 'Two').build().toJSON();
  expect(nodes.map(({ id }) => id)).toEqual(['One', 'Two']);
});

it('setMaxIterations bounds a cycle', async () => {
  const up = executor('up', { input: Number }, (n, ctx) => n < 10 && ctx.sendMessage(n + 1));
  const back = executor('back', { input: Number }, (n, ctx) => ctx.sendMessage(n));
  const builder = starting(up).addEdge(up, back).addEdge(back, up);
  expect((await builder.setMaxIterations(500).build().run(0)).status).toBe('IDLE');
  expect((await failureOf(builder.setMaxIterations(20).build().run(0))).code).toBe(
    'MAX_ITERATIONS',
  );
});

it('withCheckpointing saves the input and each superstep', async () => {
  const workflow = starting('Loud')
    .addEdge('Loud', 'Out')
    .withCheckpointing(new FileCheckpointStorage(tempFolder()))
    .build();
  const { runId } = await workflow.run('input');
  expect((await workflow.checkpoints.list(runId)).map(({ kind }) => kind)).toEqual([
    'entry',
    'superstep',
    'superstep',
  ]);
});

import { until } from '../processes/child';
import { compareWithLocal, SCENARIOS } from '../services/temporal/scenarios';
import { onTemporal } from '../services/temporal/support';
import { chain, failureOf, node, output } from '../support/helpers';

const HOUR_MS = 3_600_000;

it(
  'plays every conformance scenario as a local workflow does',
  () => compareWithLocal(SCENARIOS),
  HOUR_MS,
);

it(
  'finishes a map over 5,000 items',
  async () => {
    const items = Array.from({ length: 5000 }, (_, at) => at);
    const double = jest.fn((n, ctx) => ctx.sendMessage(2 * n));
    const split = node('split', (list, ctx) => ctx.sendMessage(list));
    const builder = chain([split]).addMapEdges(
      split,
      node('double', double, { concurrency: Infinity }),
      output(),
    );
    const result = await (await onTemporal(builder)).run(items);
    expect([result.getOutputs(), double.mock.calls.length]).toEqual([
      [items.map((n) => 2 * n)],
      5000,
    ]);
  },
  HOUR_MS,
);

it(
  'finishes a loop of 5,000 supersteps',
  async () => {
    const count = node('count', (n, ctx) =>
      n < 5000 ? ctx.sendMessage(n + 1) : ctx.yieldOutput(n),
    );
    const client = await onTemporal(chain([count], { maxIterations: 5000 }).addEdge(count, count));
    expect((await client.run(1)).getOutputs()).toEqual([5000]);
  },
  HOUR_MS,
);

it(
  "deletes a run, in Temporal's own time",
  async () => {
    const { runs } = await onTemporal(chain([output()]));
    const { runId } = await runs.start(1);
    await runs.watch(runId).forEach(() => {});
    await runs.delete(runId);
    await until(
      () =>
        runs.get(runId).then(
          () => false,
          () => true,
        ),
      1000,
    );
    expect((await failureOf(runs.get(runId))).code).toBe('UNKNOWN_RUN');
  },
  HOUR_MS,
);

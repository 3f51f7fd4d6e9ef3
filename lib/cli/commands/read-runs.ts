import { invalidOption } from '../../errors/options';
import { RUN_STATUSES } from '../../executors/run-status';
import type { CheckpointSummary, RunStatus } from '../../index';
import type { RunDetail } from '../../server/api';
import { runDetail } from '../../server/reading';
import { EXIT } from '../lifetime';
import { Project } from '../loading/project';
import { countOf, DEFAULT_LIMIT, OPTIONS, type Command } from '../options';
import { failureLines } from '../terminal/failure';
import { linesOf, print, tell, type Line } from '../terminal/screen';
import { dateTime, outputText, printJson, requestLines } from '../terminal/wording';
import { schemaText, STATUSES, table } from '../terminal/wording';
import { onRun } from './on-run';

export const list: Command = {
  name: 'runs list',
  summary: 'List runs, the newest first',
  options: ['status', 'limit', 'workflow', 'store', 'json'],
  async perform(args) {
    const limit = countOf(args, 'limit') ?? DEFAULT_LIMIT;
    // A store orders by id, and an id of the user's own says nothing about time.
    const query = { status: statusOf(args.status), newestFirst: true };
    const found = await Project.use(args, async ({ targets }) => {
      const lists = targets.map(async ({ name, workflow }) =>
        (await workflow.runs.list(query)).map((run) => ({ workflow: name, ...run })),
      );
      return (await Promise.all(lists)).flat();
    });
    const runs = found.sort((a, b) => b.createdAt - a.createdAt).slice(0, limit);
    const heading = ['RUN', 'WORKFLOW', 'STATUS', 'UPDATED'].map((text) => ['dim', text] as const);
    const rows = runs.map((run) => [
      ...[run.runId, run.workflow],
      ...[STATUSES[run.status], dateTime(run.updatedAt)],
    ]);
    if (args.json) runs.forEach(printJson);
    else if (runs.length === 0) tell('There are no such runs.');
    else for (const line of table([heading, ...rows])) print(...line);
    if (found.length > limit) tell(['dim', 'There are more. Raise --limit to see them.']);
    return EXIT.done;
  },
};

/** Takes the word that the table shows, or the name that `--json` gives. */
function statusOf(text: string | undefined): RunStatus | undefined {
  const status = RUN_STATUSES.find((one) => one === text || STATUSES[one][1] === text);
  if (status || text === undefined) return status;
  throw invalidOption('--status', OPTIONS.status.help, text);
}

export const show: Command = {
  name: 'runs show',
  operands: ['<run>'],
  summary: "Show a run's outputs, requests and checkpoints",
  details: '--limit counts the checkpoints, from the last.',
  options: ['limit', 'workflow', 'store', 'json'],
  perform: onRun(async ({ name, workflow }, runId, args) => {
    const limit = countOf(args, 'limit') ?? DEFAULT_LIMIT;
    const run = await runDetail({ workflow }, runId);
    const newest = await workflow.checkpoints.list(runId, { limit, newestFirst: true });
    const checkpoints = newest.reverse();
    if (args.json) printJson({ workflow: name, ...run, checkpoints });
    else for (const line of describe(name, run, checkpoints)) print(...line);
    return EXIT.done;
  }),
};

function describe(name: string, run: RunDetail, checkpoints: CheckpointSummary[]): Line[] {
  const textLines = (text: string) => linesOf(text).map((line) => [line]);
  const valueLines = (values: readonly unknown[]) =>
    values.flatMap((value) => textLines(outputText(value, 2)));
  const problems = [...(run.error ? [run.error] : []), ...run.warnings];
  const requests = run.pendingRequests.flatMap((request): Line[] => [
    ...requestLines(request),
    [['dim', `  request ${request.requestId} takes ${schemaText(request.responseSchema)}`]],
  ]);
  const steps = checkpoints.map(({ checkpointId, kind, iterationCount, timestamp }): Line => {
    const label = kind === 'superstep' ? `superstep ${iterationCount}` : kind;
    return [checkpointId, label, ['dim', dateTime(timestamp)]];
  });
  return [
    [['bold', name], ['dim', `  run ${run.runId}  `], STATUSES[run.status]],
    ...section('Metadata', table(Object.entries(run.metadata))),
    ...section(
      'Problems',
      problems.flatMap((one) => [
        ...textLines(`${one.code}  ${one.message}`),
        ...failureLines(one),
      ]),
    ),
    ...section('Requests', requests),
    ...section('Intermediate outputs', valueLines(run.intermediateOutputs)),
    ...section('Outputs', valueLines(run.outputs)),
    ...section('Checkpoints', table(steps)),
  ];
}

function section(title: string, lines: Line[]): Line[] {
  if (lines.length === 0) return [];
  return [[], [['bold', title]], ...lines.map((line) => ['  ', ...line])];
}

import type { CheckpointSummary } from '../../index';
import type { RunDetail } from '../../server/api';
import { runDetail } from '../../server/reading';
import { EXIT } from '../lifetime';
import { countOf, DEFAULT_LIMIT, type Command } from '../options';
import { failureLines } from '../terminal/failure';
import { linesOf, print, type Line } from '../terminal/screen';
import {
  dateTime,
  keyText,
  nodeName,
  outputText,
  printJson,
  requestLines,
} from '../terminal/wording';
import { schemaText, STATUSES, STEP_OUTCOMES, table, usageText } from '../terminal/wording';
import { onRun } from './on-run';

export const show: Command = {
  name: 'runs show',
  operands: ['<run>'],
  summary: "Show a run's outputs, requests, timers and checkpoints",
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

function queueLines({ queue }: RunDetail): Line[] {
  if (!queue) return [];
  const { priority, at, waitsForPermit } = queue;
  return [
    [`priority ${priority}`],
    ...(at === undefined ? [] : [[`not before ${dateTime(+at)}`]]),
    ...(waitsForPermit ? [['waits for a permit']] : []),
  ];
}

function usageLines({ usage }: RunDetail): Line[] {
  if (!usage) return [];
  const models = Object.entries(usage.byModel);
  const rows = models.length === 1 ? models : [...models, ['total', usage] as const];
  return table(rows.map(([name, used]) => [name, usageText(used)]));
}

function describe(name: string, run: RunDetail, checkpoints: CheckpointSummary[]): Line[] {
  const textLines = (text: string) => linesOf(text).map((line) => [line]);
  const valueLines = (values: readonly unknown[]) =>
    values.flatMap((value) => textLines(outputText(value, 2)));
  const problems = [...(run.error ? [run.error] : []), ...run.warnings];
  const requests = run.pendingRequests.flatMap((request): Line[] => [
    ...requestLines(request),
    [['dim', `  request ${request.requestId} takes ${schemaText(request.responseSchema)}`]],
  ]);
  const withValue = (heading: Line, data: unknown): Line[] => [
    heading,
    ...(data === undefined ? [] : valueLines([data]).map((line) => ['  ', ...line])),
  ];
  const timers = run.pendingTimers.flatMap((timer) => {
    const { at, data, targetId } = timer;
    const to = targetId === undefined ? '' : ` to ${targetId}`;
    const does = 'data' in timer ? `sends${keyText(timer)}${to} at` : 'sleeps until';
    return withValue([['bold', nodeName(timer)], ` ${does} ${dateTime(+at)}`], data);
  });
  const signals = run.keptSignals.flatMap(({ key, by, data }) =>
    withValue([['bold', key], by === undefined ? '' : ` from ${by}`], data),
  );
  const undos = run.pendingUndos.flatMap((undo) =>
    withValue(
      [
        ['bold', nodeName(undo)],
        ['dim', `  ${STEP_OUTCOMES[undo.outcome]}`],
      ],
      undo.data,
    ),
  );
  const steps = checkpoints.map(({ checkpointId, kind, iterationCount, timestamp }): Line => {
    const label = kind === 'superstep' ? `superstep ${iterationCount}` : kind;
    return [checkpointId, label, ['dim', dateTime(timestamp)]];
  });
  return [
    [['bold', name], ['dim', `  run ${run.runId}  `], STATUSES[run.status]],
    ...section('Queue', queueLines(run)),
    ...section('Metadata', table(Object.entries(run.metadata))),
    ...section('Labels', table(Object.entries(run.labels))),
    ...section(
      'Problems',
      problems.flatMap((one) => [
        ...textLines(`${one.code}  ${one.message}`),
        ...failureLines(one),
      ]),
    ),
    ...section('Requests', requests),
    ...section('Timers', timers),
    ...section('Kept signals', signals),
    ...section('Undo list', undos),
    ...section('Pending inputs', valueLines(run.pendingInputs)),
    ...section('Intermediate outputs', valueLines(run.intermediateOutputs)),
    ...section('Outputs', valueLines(run.outputs)),
    ...section('Usage', usageLines(run)),
    ...section('Checkpoints', table(steps)),
  ];
}

function section(title: string, lines: Line[]): Line[] {
  if (lines.length === 0) return [];
  return [[], [['bold', title]], ...lines.map((line) => ['  ', ...line])];
}

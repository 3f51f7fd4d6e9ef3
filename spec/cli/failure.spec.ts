import { failureLines } from '../../lib/cli/terminal/failure';
import { charges } from '../server/charges';
import { failureOf } from '../support/helpers';

const linesOf = (problem) =>
  failureLines(problem).map((line) =>
    line.map((span) => (typeof span === 'string' ? span : span[1])).join(''),
  );

it("lists a failure's causes with the user's frames, its map index and its input", async () => {
  const workflow = charges();
  await failureOf(workflow.run(['good', 'bad'], { runId: 'r' }));
  const frame = expect.stringMatching(/^ {4}at .*charges\.ts/);
  expect(linesOf((await workflow.runs.get('r')).error)).toEqual([
    frame,
    '  Caused by  RangeError [E_LIMIT]: over the <b>limit</b>',
    frame,
    "    Data  { row: 'ledger-7' }",
    '  Map index  1',
    "  Input  'bad'",
  ]);
});

it('indents the parts of an AggregateError and further lines, and keeps a zero', () => {
  const errors = [{ message: 'one\nInput  2' }, { name: 'Error', code: 0, message: 'two' }];
  const cause = { name: 'AggregateError', message: 'both', errors };
  expect(linesOf({ message: 'failed: both', cause, index: 0, input: 0 })).toEqual([
    '  Caused by  AggregateError: both',
    '    Caused by  one',
    '        Input  2',
    '    Caused by  Error [0]: two',
    '  Map index  0',
    '  Input  0',
  ]);
});

import { Form } from '../../lib/cli/terminal/form';
import { report } from '../../lib/cli/terminal/report';

jest.mock('../../lib/cli/terminal/report');

it('asks again for a number that it would round, and takes the same digits as text', async () => {
  const id = '9123456789012345671';
  const replies = [id, '7', `[${id}]`, `["${id}"]`, id];
  const properties = { count: { type: 'number' }, ids: {}, code: { type: 'string' } };
  const form = new Form({ ask: async () => replies.shift() }, 'input', { properties });
  expect(await form.fill()).toEqual({ count: 7, ids: [id], code: id });
  expect(report.mock.calls.map(([{ issues }]) => issues[0].path)).toEqual(['', '[0]']);
});

import { InMemoryCheckpointStorage, WorkflowBuilder } from 'superstep';
import { node, output } from '../support/helpers';

/** Maps over a list of cards. The card `bad` fails, with a cause that has a code and data. */
export function charges(onError = 'fail') {
  const split = node('split', (cards, ctx) => ctx.sendMessage(cards));
  const charge = node('charge', (card, ctx) => {
    if (card !== 'bad') return ctx.sendMessage(card);
    const fields = { code: 'E_LIMIT', row: 'ledger-7' };
    const cause = Object.assign(new RangeError('over the <b>limit</b>'), fields);
    throw new Error('declined', { cause });
  });
  return new WorkflowBuilder({ name: 'test', startExecutor: split })
    .addMapEdges(split, charge, output(), { onError })
    .withCheckpointing(new InMemoryCheckpointStorage())
    .build();
}

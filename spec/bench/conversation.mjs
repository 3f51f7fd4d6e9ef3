import { WorkflowBuilder } from 'superstep';
import { SqliteCheckpointStorage } from 'superstep/sqlite';
import { bytesOnDisk, check, figure, kilobyte, newDatabasePath } from './fixtures.mjs';

/** Three agents in a ring, each of which sees the whole conversation. Gives the database's size. */
async function bytesAfter(turns) {
  let taken = 0;
  const reply = ({ messages }) => (check(messages.length, ++taken), { text: kilobyte() });
  const agents = ['a', 'b', 'c'].map((name) => ({ name, reply }));
  const path = newDatabasePath();
  const storage = new SqliteCheckpointStorage(path, { synchronous: 'NORMAL' });
  const options = { name: 'chat', startExecutor: agents[0], maxIterations: Infinity };
  const builder = new WorkflowBuilder(options).withCheckpointing(storage);
  agents.forEach((agent, at) => builder.addEdge(agent, agents[(at + 1) % 3], () => taken < turns));
  await builder.build().run('Begin.');
  check(taken, turns);
  await storage.close();
  return bytesOnDisk(path);
}

export async function measure() {
  const [few, many] = [await bytesAfter(200), await bytesAfter(2000)];
  return [
    {
      title: '200 turns of 1 KB among three agents, SQLite',
      measured: `${figure(few / 1e6)} MB`,
      ratio: few / (200 * 1024),
      of: 'the text',
      most: 3,
    },
    {
      title: 'The same, 2,000 turns',
      measured: `${figure(many / 1e6)} MB`,
      ratio: many / few,
      of: '200 turns',
      most: 13,
    },
  ];
}

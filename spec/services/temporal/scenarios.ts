import { randomUUID } from 'node:crypto';
import { InMemoryCheckpointStorage } from 'superstep';
import named from '../../conformance/named.json';
import { actionsOf, Player } from '../../conformance/player';
import random from '../../conformance/random.json';
import { buildScenario } from '../../conformance/scenario';
import { clientOf, startWorker } from './support';

export const SCENARIOS = [...named, ...random].filter((scenario) => !scenario.expect.build);

/** Plays each scenario here and on Temporal. Only live events, which give `steps`, may differ. */
export async function compareWithLocal(scenarios) {
  const taskQueue = randomUUID();
  const nameOf = (scenario) => `${taskQueue} ${scenario.name}`;
  const build = (scenario, storage = new InMemoryCheckpointStorage()) =>
    buildScenario(scenario, storage, nameOf(scenario));
  await startWorker(
    scenarios.map((scenario) => build(scenario)),
    { taskQueue },
  );

  async function legsOf(scenario, open) {
    const player = new Player(scenario, open);
    const legs = [];
    for (const action of actionsOf(scenario))
      legs.push({ ...(await player.play(action)), steps: undefined });
    return { name: scenario.name, legs };
  }
  const waiting = [...scenarios];
  async function compare() {
    for (let scenario; (scenario = waiting.shift());) {
      const storage = new InMemoryCheckpointStorage();
      const remote = await legsOf(scenario, (one) => clientOf(build(one), { taskQueue }));
      expect(remote).toEqual(await legsOf(scenario, (one) => build(one, storage)));
    }
  }
  await Promise.all([compare(), compare(), compare(), compare()]);
}

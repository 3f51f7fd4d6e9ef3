import { InMemoryCheckpointStorage } from 'superstep';
import named from './named.json';
import { actionsOf, Player } from './player';
import random from './random.json';
import { buildScenario } from './scenario';

const CODES = {
  'duplicate-edge': 'EDGE_DUPLICATION',
  'type-mismatch': 'TYPE_COMPATIBILITY',
  unreachable: 'GRAPH_CONNECTIVITY',
  'output-selection': 'OUTPUT_SELECTION',
  'duplicate-id': 'EXECUTOR_DUPLICATION',
  'empty-id': 'INVALID_EXECUTOR',
  'no-handlers': 'INVALID_EXECUTOR',
  'duplicate-handler': 'INVALID_EXECUTOR',
  'group-too-small': 'INVALID_EDGE_GROUP',
  'switch-default': 'INVALID_EDGE_GROUP',
  handler: 'EXECUTOR_FAILED',
  'max-iterations': 'MAX_ITERATIONS',
  condition: 'ROUTING_FAILED',
  'bad-selection': 'ROUTING_FAILED',
  'input-type': 'INVALID_INPUT',
  'response-type': 'INVALID_RESPONSE',
  'graph-changed': 'GRAPH_CHANGED',
  'no-pending': 'UNKNOWN_REQUEST',
  'unknown-request': 'UNKNOWN_REQUEST',
};

describe('behaviour recorded from Microsoft Agent Framework', () => {
  const scenarios = [...named, ...random];

  it.each(scenarios.filter((one) => one.expect.build))('refuses to build $name', (scenario) => {
    const code = CODES[scenario.expect.build];
    expect(() => buildScenario(scenario, new InMemoryCheckpointStorage())).toThrow(
      expect.objectContaining({ code }),
    );
  });

  it.each(scenarios.filter((one) => !one.expect.build))('plays $name', async (scenario) => {
    const storage = new InMemoryCheckpointStorage();
    const player = new Player(scenario, (one) => buildScenario(one, storage));
    const actions = actionsOf(scenario);
    expect(actions).toHaveLength(scenario.expect.legs.length);
    for (const [index, action] of actions.entries()) {
      const leg = scenario.expect.legs[index];
      expect(await player.play(action)).toMatchObject({ ...leg, error: CODES[leg.error] ?? null });
    }
  });
});

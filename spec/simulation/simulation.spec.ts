import { describeSeeds } from './seeds';
import { simulate } from './simulate';

describeSeeds(300, 100);

it('plays a seed in the same way each time', async () => {
  for (const seed of [1, 2, 3, 4, 5]) {
    const { trace } = await simulate(seed);
    expect(trace).not.toEqual([]);
    expect((await simulate(seed)).trace).toEqual(trace);
  }
});

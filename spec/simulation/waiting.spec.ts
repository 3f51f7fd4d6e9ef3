import { describeSeeds } from './seeds';
import { simulateWaiting } from './waiting/simulate';
import { SITUATIONS } from './waiting/situations';

describeSeeds(simulateWaiting, 60, 60);

it.each([
  [435, "a run is taken over while its child sleeps and the child's sibling works"],
  [772, 'entries are posted while a run is resumed inside a superstep'],
  [2059, 'an alarm rings as a call in its process is refused'],
  [5806, 'a refused call comes before a late signal is read'],
  [3565, 'a signal keeps its pace ahead of a deadline in the inbox'],
  [6365, 'a deadline is posted as a child cancels the run'],
  [6716, 'a delayed message falls due as a superstep is routed again'],
  [20230, 'the store fails as a child is handed a timer that has just fired'],
])('keeps every promise for seed %i, in which %s', async (seed) => {
  expect((await simulateWaiting(seed)).violations).toEqual([]);
});

it('brings about each race that it is meant to', async () => {
  const met = new Set();
  for (const seed of [1, 5, 7, 18, 22, 37, 70, 81, 87, 109, 128, 151, 153, 318])
    for (const name of (await simulateWaiting(seed)).met) met.add(name);
  expect(SITUATIONS.map(([name]) => name).filter((name) => !met.has(name))).toEqual([]);
});

it('plays a seed in the same way each time', async () => {
  for (const seed of [1, 2, 3]) {
    const { trace } = await simulateWaiting(seed);
    expect(trace).not.toEqual([]);
    expect((await simulateWaiting(seed)).trace).toEqual(trace);
  }
});

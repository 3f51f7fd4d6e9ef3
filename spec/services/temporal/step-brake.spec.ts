import { StepBrake } from '../../../lib/integrations/temporal/worker/step-brake';
import { gate } from '../../support/helpers';

/* The brake is applied only after thousands of signals, so the soak tries it on a server. */

let brake;
beforeEach(() => (brake = new StepBrake(async () => {})));
afterEach(() => brake.close());

it('holds the next step, and pauses once the one under way has ended', async () => {
  const [release, next, order] = [gate(), jest.fn(), []];
  void brake.guard(() => release.opened.then(() => order.push('ended')));
  brake.apply();
  void brake.guard(next);
  release.open();
  await brake.paused.then(() => order.push('paused'));
  expect([order, next.mock.calls]).toEqual([['ended', 'paused'], []]);
});

it('lets a step finish its inner steps, and pauses after it', async () => {
  const [calls, next] = [[], jest.fn()];
  await brake.guard(async () => {
    brake.apply();
    for (const name of 'abc') await brake.guard(async () => calls.push(name));
  });
  void brake.guard(next);
  await brake.paused;
  expect([calls, next.mock.calls]).toEqual([['a', 'b', 'c'], []]);
});

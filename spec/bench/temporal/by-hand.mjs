import { proxyActivities } from '@temporalio/workflow';

const { increment } = proxyActivities({ startToCloseTimeout: '1 minute' });

export async function chain(size) {
  let n = 0;
  while (n < size) n = await increment(n);
  return n;
}

export async function fanOut(size) {
  const first = await increment(0);
  const results = await Promise.all(Array.from({ length: size }, () => increment(first)));
  return increment(results.length - 1);
}

import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { number } from './format';

interface Props<Item> {
  readonly of: readonly Item[];
  readonly first?: number;
  readonly children: (item: Item, index: number) => ComponentChildren;
}

/** The start of a list that may be very long, and more on request. */
export function Some<Item>({ of: items, first = 20, children: draw }: Props<Item>) {
  const [count, setCount] = useState(first);
  return (
    <>
      {items.slice(0, count).map(draw)}
      {items.length > count && (
        <button type="button" class="link more" onClick={() => setCount(count * 5)}>
          Show more ({number(items.length - count)} left)
        </button>
      )}
    </>
  );
}

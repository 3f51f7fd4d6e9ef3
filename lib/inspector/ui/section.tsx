import type { ComponentChildren } from 'preact';
import { Some } from './some';

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="section" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

interface CardsProps<Item> {
  readonly title: string;
  readonly of: readonly Item[];
  readonly children: (item: Item) => ComponentChildren;
}

/** A card for each item, and nothing if there are none. */
export function Cards<Item>({ title, of: items, children: draw }: CardsProps<Item>) {
  if (items.length === 0) return null;
  return (
    <Section title={title}>
      <Some of={items}>{(item) => <div class="card">{draw(item)}</div>}</Some>
    </Section>
  );
}

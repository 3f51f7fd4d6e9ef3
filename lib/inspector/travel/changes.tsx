import { Some } from '../ui/some';
import { Value } from '../ui/value';
import type { Difference } from './diff';

export function Changes({ of: differences }: { of: readonly Difference[] }) {
  if (differences.length === 0) return <p class="muted">The state did not change.</p>;
  return (
    <div class="changes">
      <Some of={differences}>
        {({ path, before, after }) => (
          <div key={path} class="change">
            <code>{path}</code>
            {before !== undefined && (
              <del class="bad">
                <Value of={before} />
              </del>
            )}
            {after !== undefined && (
              <ins class="good">
                <Value of={after} />
              </ins>
            )}
          </div>
        )}
      </Some>
    </div>
  );
}

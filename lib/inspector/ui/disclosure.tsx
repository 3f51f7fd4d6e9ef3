import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Icon } from './icon';

interface Props {
  readonly summary: ComponentChildren;
  readonly class?: string;
  /** Until the user decides. */
  readonly isOpen?: boolean;
  readonly children: ComponentChildren;
}

/** Its content is neither drawn nor loaded while it is closed. */
export function Disclosure({ summary, class: name = '', isOpen = false, children }: Props) {
  const [choice, setChoice] = useState<boolean>();
  const isShown = choice ?? isOpen;
  return (
    <div class={`disclosure ${name}`}>
      <button
        type="button"
        class="summary"
        aria-expanded={isShown}
        onClick={() => setChoice(!isShown)}
      >
        <Icon name="right" />
        {summary}
      </button>
      {isShown && <div class="disclosed">{children}</div>}
    </div>
  );
}

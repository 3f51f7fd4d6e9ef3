import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

let hasBeenUsed = false;
addEventListener('focusin', () => (hasBeenUsed = true), { once: true });

export const focusHeading = () => document.querySelector<HTMLElement>('main h1')?.focus();

/** A view's title. It takes the focus if that went away with the view before. */
export function Heading({ title, children }: { title?: string; children: ComponentChildren }) {
  const element = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    if (hasBeenUsed && document.activeElement === document.body) element.current!.focus();
  }, []);
  return (
    <h1 ref={element} tabIndex={-1} title={title}>
      {children}
    </h1>
  );
}

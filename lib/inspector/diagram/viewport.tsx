import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { IconButton } from '../ui/icon';
import type { Point } from './curves';

const MARGIN = 32;
const ZOOM = { least: 0.05, readable: 0.62, most: 2, step: 1.25 };

interface Props {
  readonly width: number;
  readonly height: number;
  /** What to show first of a drawing that does not fit. */
  readonly origin: Point;
  readonly children: ComponentChildren;
}

/** Pans by native scrolling, so that touch, keys and focus need no code here. */
export function Viewport({ width, height, origin, children }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const [fitting, setFitting] = useState(1);
  const [chosen, setChosen] = useState<number | 'fit'>();
  const scale = chosen === 'fit' ? fitting : (chosen ?? Math.max(fitting, ZOOM.readable));
  /** The point of the drawing that a zoom keeps in the middle. */
  const centre = useRef(origin);

  useLayoutEffect(() => {
    const element = frame.current!;
    const measure = () => {
      const room = [
        (element.offsetWidth - 2 * MARGIN) / width,
        (element.offsetHeight - 2 * MARGIN) / height,
      ];
      setFitting(Math.max(ZOOM.least, Math.min(1, ...room)));
    };
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    return () => observer.disconnect();
  }, [width, height]);

  useLayoutEffect(() => {
    const element = frame.current!;
    const { x, y } = centre.current;
    element.scrollTo(
      x * scale + MARGIN - element.clientWidth / 2,
      y * scale + MARGIN - element.clientHeight / 2,
    );
  }, [scale]);

  function zoom(factor: number) {
    const view = frame.current!.getBoundingClientRect();
    const sheet = frame.current!.firstElementChild!.getBoundingClientRect();
    centre.current = {
      x: (view.x + view.width / 2 - sheet.x - MARGIN) / scale,
      y: (view.y + view.height / 2 - sheet.y - MARGIN) / scale,
    };
    setChosen(Math.min(ZOOM.most, Math.max(ZOOM.least, scale * factor)));
  }

  function onWheel(event: WheelEvent) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(ZOOM.step ** Math.max(-1, Math.min(1, -event.deltaY / 30)));
  }

  function onPointerMove({ pointerType, buttons, movementX, movementY, target }: PointerEvent) {
    const isOnScrollbar = target === frame.current;
    if (pointerType === 'mouse' && buttons === 1 && !isOnScrollbar)
      frame.current!.scrollBy(-movementX, -movementY);
  }

  const sheet = {
    width: `${width * scale + 2 * MARGIN}px`,
    height: `${height * scale + 2 * MARGIN}px`,
  };
  return (
    <>
      <div ref={frame} class="viewport" onWheel={onWheel} onPointerMove={onPointerMove}>
        <div class="sheet" style={sheet}>
          <div style={{ transform: `translate(${MARGIN}px, ${MARGIN}px) scale(${scale})` }}>
            {children}
          </div>
        </div>
      </div>
      <div class="zoom floating">
        <IconButton icon="minus" label="Zoom out" onClick={() => zoom(1 / ZOOM.step)} />
        <IconButton icon="plus" label="Zoom in" onClick={() => zoom(ZOOM.step)} />
        <IconButton icon="fit" label="Fit the graph" onClick={() => setChosen('fit')} />
      </div>
    </>
  );
}

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** `x` and `y` are its centre. */
export interface Box extends Point {
  readonly width: number;
  readonly height: number;
}

const ARROW = 6;
const CORNER = 16;
const LEAST_OFFSET = 24;

/**
 * An SVG path that runs straight through each rank and bends only between ranks, so that it
 * cuts no neighbour's corner. One that leads back up keeps off the middle, which those down use.
 */
export function curve(
  from: Box,
  via: readonly Point[],
  to: Box,
  rankHeights: ReadonlyMap<number, number>,
): string {
  const sign = to.y > from.y ? 1 : -1;
  const half = ({ y }: Point) => (sign * (rankHeights.get(y) ?? 0)) / 2;
  const portOf = ({ x, width }: Box, toward: Point) => {
    const offset = Math.min(Math.max(Math.abs(toward.x - x), LEAST_OFFSET), width / 2 - CORNER);
    return sign > 0 ? x : x + (toward.x < x ? -offset : offset);
  };
  const [startX, endX] = [portOf(from, via[0] ?? to), portOf(to, via.at(-1) ?? from)];
  let last = { x: startX, y: from.y + half(from) };
  let d = `M${startX} ${from.y + (sign * from.height) / 2}V${last.y}`;
  const bendTo = (x: number, y: number, leaveAt: number) => {
    const pull = (y - last.y) * 0.8;
    d += `C${last.x} ${last.y + pull} ${x} ${y - pull} ${x} ${y}V${leaveAt}`;
    last = { x, y: leaveAt };
  };
  for (const point of via) bendTo(point.x, point.y - half(point), point.y + half(point));
  bendTo(endX, to.y - half(to) - sign * ARROW, to.y - (sign * to.height) / 2);
  return d;
}

/** From a node to itself, on its right. */
export function loop({ x, y, width }: Box, room: number): { d: string; labelAt: Point } {
  const [side, far] = [x + width / 2, x + width / 2 + room];
  return {
    d: `M${side} ${y + 14}C${far} ${y + 26} ${far} ${y - 26} ${side + ARROW} ${y - 14}H${side}`,
    labelAt: { x: side + room * 0.75, y },
  };
}

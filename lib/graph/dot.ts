import { draw, printable, type Arrow, type Box, type Drawing } from './drawing';
import type { Plan } from './plan';

const STYLES = { start: ', style="rounded,bold"', executor: '', join: ', shape=circle' };

export function toDot(plan: Plan): string {
  const header = [
    `digraph ${quoted(plan.name ?? 'workflow')} {`,
    '  compound=true;',
    '  node [shape=box];',
  ];
  return [...header, ...linesOf(draw(plan)), '}'].join('\n');
}

function linesOf({ boxes, arrows }: Drawing): string[] {
  const byKey = new Map(boxes.map((box) => [box.key, box]));
  const lines = [...boxes.flatMap(boxLines), ...arrows.map((arrow) => arrowLine(arrow, byKey))];
  return lines.map((line) => `  ${line}`);
}

function boxLines({ key, label, role, inside }: Box): string[] {
  if (!inside) return [`${key} [label=${quoted(label)}${STYLES[role]}];`];
  return [`subgraph cluster_${key} {`, `  label=${quoted(label)};`, ...linesOf(inside), '}'];
}

function arrowLine(arrow: Arrow, boxes: ReadonlyMap<string, Box>): string {
  const from = boxes.get(arrow.from)!;
  const to = boxes.get(arrow.to)!;
  const attributes = [
    arrow.label && `label=${quoted(arrow.label)}`,
    arrow.conditional && 'style=dashed',
    from.inside && `ltail=cluster_${from.key}`,
    to.inside && `lhead=cluster_${to.key}`,
  ].filter(Boolean);
  return `${anchor(from)} -> ${anchor(to)}${attributes.length ? ` [${attributes.join(', ')}]` : ''};`;
}

/** An arrow cannot end at a cluster, only at a node inside it. */
function anchor(box: Box): string {
  return box.inside ? anchor(box.inside.boxes[0]!) : box.key;
}

/** Graphviz expands backslash escapes and HTML entities in a label. */
function quoted(text: string): string {
  return `"${printable(text).replace(/["\\]/g, '\\$&').replace(/&/g, '&amp;')}"`;
}

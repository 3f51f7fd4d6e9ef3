import { draw, printable, type Arrow, type Box, type Drawing } from './drawing';
import type { Plan } from './plan';

export function toMermaid(plan: Plan): string {
  return ['flowchart TD', ...linesOf(draw(plan))].join('\n');
}

function linesOf({ boxes, arrows }: Drawing): string[] {
  return [...boxes.flatMap(boxLines), ...arrows.map(arrowLine)].map((line) => `  ${line}`);
}

function boxLines({ key, label, role, inside }: Box): string[] {
  const text = quoted(label);
  if (inside) return [`subgraph ${key}[${text}]`, ...linesOf(inside), 'end'];
  return [key + { start: `([${text}])`, executor: `[${text}]`, join: `((${text}))` }[role]];
}

function arrowLine({ from, to, label, conditional }: Arrow): string {
  return `${from} ${conditional ? '-.->' : '-->'}${label ? `|${label}|` : ''} ${to}`;
}

/** Mermaid reads markup, Markdown and directives in a label, so all punctuation becomes entities. */
function quoted(text: string): string {
  // A hyphen, dot or underscore between letters means nothing, and keeps common ids readable.
  const special =
    /(?<![\p{L}\p{N}])[-_.]|[-_.](?![\p{L}\p{N}])|[^\p{L}\p{N}\p{M} _.-]|^ | $|(?<=direction) /gu;
  return `"${printable(text).replace(special, (character) => `#${character.codePointAt(0)};`)}"`;
}

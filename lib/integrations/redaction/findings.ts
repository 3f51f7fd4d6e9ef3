/** A stretch of text to hide, in UTF-16 units. */
export interface Finding {
  readonly start: number;
  readonly end: number;
  readonly label: string;
}

/** In order, with those that overlap made one. */
export function merged(findings: readonly Finding[]): Finding[] {
  const result: Finding[] = [];
  for (const next of [...findings].sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = result.at(-1);
    if (!last || last.end <= next.start) result.push(next);
    else if (last.end < next.end) result[result.length - 1] = { ...last, end: next.end };
  }
  return result;
}

/** Puts `[label]` in the place of each finding. */
export function mask(text: string, findings: readonly Finding[]): string {
  if (findings.length === 0) return text;
  let result = '';
  let done = 0;
  for (const { start, end, label } of merged(findings)) {
    result += `${text.slice(done, start)}[${label}]`;
    done = end;
  }
  return result + text.slice(done);
}

export function shifted({ start, end, label }: Finding, by: number): Finding {
  return { start: start + by, end: end + by, label };
}

import {
  LONGEST_MESSAGE,
  MOST_ISSUES,
  SuperstepError,
  type ValidationIssue,
} from './superstep-error';

/** Leaves room in a message for the sentence around the list, and for the count at its end. */
const LONGEST_LIST = LONGEST_MESSAGE - 2000;

export function describeIssues(issues: readonly ValidationIssue[]): string {
  const listed = issues.slice(0, MOST_ISSUES);
  const longest = Math.floor(LONGEST_LIST / listed.length);
  const lines = listed
    .map(({ path, message }) => (path ? `${path}: ${message}` : message))
    .map((line) => (line.length > longest ? `${line.slice(0, longest)}…` : line));
  if (issues.length > listed.length) lines.push(`and ${issues.length - listed.length} more`);
  return lines.join('; ');
}

/** Throws `INVALID_INPUT` if there are any issues. */
export function refuseIssues(subject: string, issues: readonly ValidationIssue[]): void {
  if (issues.length === 0) return;
  const message = `${subject} was refused: ${describeIssues(issues)}.`;
  throw new SuperstepError('INVALID_INPUT', message, { issues });
}

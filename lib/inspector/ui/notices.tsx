import type { ComponentChildren } from 'preact';
import type { Problem } from '../../index';
import type { Query } from '../data/use-query';
import { FailureDetails } from './failure';
import { Icon, type IconName } from './icon';

interface EmptyProps {
  readonly icon: IconName;
  readonly title: string;
  readonly children?: ComponentChildren;
}

export function Empty({ icon, title, children }: EmptyProps) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

interface ProblemProps {
  readonly problem: { readonly code?: string; readonly message: string };
  /** The same problem, if a run has stored it with its details. */
  readonly stored?: Problem;
  readonly tone?: 'bad' | 'waiting';
}

export function ProblemBox({ problem: { code, message }, stored, tone = 'bad' }: ProblemProps) {
  return (
    <div class={`problem ${tone}`}>
      {code && <code>{code}</code>}
      <p>{message}</p>
      {stored && <FailureDetails {...stored} />}
    </div>
  );
}

/** A refusal of what the user just did, which a screen reader says at once. */
export function Refusal({ problem }: Partial<ProblemProps>) {
  return problem ? (
    <div role="alert">
      <ProblemBox problem={problem} />
    </div>
  ) : null;
}

/** Stands in for data that is not there, or not yet. */
export function Pending({ error }: Query<unknown>) {
  if (error) {
    return (
      <Empty
        icon="alert"
        title={/^UNKNOWN|NOT_FOUND/.test(error.code ?? '') ? 'Not found' : 'Could not load'}
      >
        {error.message}
      </Empty>
    );
  }
  return (
    <div class="loading" role="progressbar" aria-label="Loading">
      <Icon name="spinner" />
    </div>
  );
}

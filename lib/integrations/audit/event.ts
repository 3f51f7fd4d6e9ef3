import { randomUUID } from 'node:crypto';
import type { Runtime } from '../../index';
import type { Draft, Hidden } from '../telemetry/draft';
import type { Fault } from '../telemetry/outcome';

export const OUTCOMES = ['success', 'failure', 'pending', 'unknown'] as const;

export type AuditOutcome = (typeof OUTCOMES)[number];

export interface AuditResource {
  /** A path in CADF's taxonomy of resources, such as `data/security/credential`. */
  readonly typeURI: string;
  readonly id: string;
  readonly name?: string;
}

export interface AuditInitiator {
  readonly id: string;
  readonly name?: string;
}

/** An event of your own. */
export interface AuditEntry {
  /** CADF's actions are paths that begin with a verb such as `read`, `create` or `authenticate`. */
  readonly action: string;
  /** `success` by default. */
  readonly outcome?: AuditOutcome;
  /** What was acted on. By default, the workflow. */
  readonly target?: Partial<AuditResource>;
  readonly data?: unknown;
  readonly workflowName?: string;
  readonly runId?: string;
  /** What the options `initiator` and `secrets` are asked about. */
  readonly runtime?: Runtime;
}

/** An event in the form of DMTF CADF 1.0, redacted. The last three fields extend that form. */
export interface AuditEvent {
  readonly typeURI: string;
  readonly id: string;
  readonly eventType: 'activity';
  readonly eventTime: string;
  readonly action: string;
  readonly outcome: AuditOutcome;
  readonly initiator: AuditResource;
  readonly target: AuditResource;
  readonly observer: AuditResource;
  readonly reason?: { readonly reasonType: string; readonly reasonCode: string };
  readonly attachments?: readonly {
    readonly name: string;
    readonly typeURI: string;
    readonly content: unknown;
  }[];
  readonly workflowName?: string;
  readonly runId?: string;
  readonly executorId?: string;
}

type Text = string | Hidden;

/** What happened. Its strings are safe to show, but for those of `fault`. */
export interface Activity {
  readonly action: string;
  readonly outcome: AuditOutcome;
  readonly target?: { readonly typeURI: string; readonly id: Text; readonly name?: Text };
  readonly data?: object;
  readonly fault?: Fault;
}

/** Where it happened. */
export type Origin = Pick<AuditEntry, 'workflowName' | 'runId' | 'runtime'> & {
  readonly executorId?: string;
};

const OBSERVER: AuditResource = { typeURI: 'service/security', id: 'superstep' };
const NOBODY: AuditResource = { typeURI: 'unknown', id: 'unknown' };

/** As JSON, this is an `AuditEvent`. */
export function toEvent(
  { action, outcome, target, data, fault }: Activity,
  origin: Origin,
  initiator: AuditInitiator | undefined,
  draft: Draft,
): { [Key in keyof AuditEvent]: unknown } {
  const workflowName = origin.workflowName && draft.name(origin.workflowName);
  const attachments = Object.entries({ data, error: draft.hide(fault?.message) })
    .filter(([, content]) => content !== undefined)
    .map(([name, content]) => ({ name, typeURI: 'mime:application/json', content }));
  return {
    typeURI: 'http://schemas.dmtf.org/cloud/audit/1.0/event',
    id: randomUUID(),
    eventType: 'activity',
    eventTime: new Date().toISOString().replace('Z', '+00:00'),
    action,
    outcome,
    initiator: initiator ? toUser(initiator, draft) : NOBODY,
    target: target ?? { typeURI: 'service/composition/workflow', id: workflowName || 'unknown' },
    observer: OBSERVER,
    reason: fault && { reasonType: 'superstep', reasonCode: draft.name(fault.type) },
    attachments: attachments.length > 0 ? attachments : undefined,
    workflowName,
    runId: draft.runId(origin.runId),
    executorId: origin.executorId && draft.name(origin.executorId),
  };
}

function toUser({ id, name }: AuditInitiator, draft: Draft): object {
  const typeURI = 'service/security/account/user';
  return { typeURI, id: draft.userId(String(id)), name: draft.hide(name) };
}

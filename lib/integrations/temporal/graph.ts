import { createHash } from 'node:crypto';
import { checkId, invalidOption } from '../../errors/options';
import { quote } from '../../errors/phrases';
import type { Plan } from '../../graph/plan';
import { shapeOf, type Shape } from '../../graph/shape';
import { signatureOf } from '../../graph/signature';
import { SuperstepError, Workflow } from '../../index';
import { WireCodec } from './wire-codec';

export function unsupported(what: string, fix: string): SuperstepError {
  return new SuperstepError('UNSUPPORTED', `${what} does not work on Temporal. ${fix}.`);
}

/** A workflow as both a client and a worker need it. */
export class Graph {
  readonly name: string;
  readonly plan: Plan;
  readonly codec: WireCodec;
  readonly shape: Shape;
  readonly digest: string;

  constructor(workflow: Workflow<never>) {
    if (!(workflow instanceof Workflow))
      throw invalidOption('A workflow', 'one that is built', workflow);
    if (workflow.name === undefined)
      throw invalidOption("On Temporal, a workflow's name", 'set', undefined);
    checkId('name', (this.name = workflow.name));
    this.plan = Workflow.planOf(workflow);
    checkSupported(this.plan);
    this.codec = new WireCodec(this.plan);
    this.shape = shapeOf(this.plan);
    const signature = JSON.stringify(signatureOf(this.shape).sort());
    this.digest = createHash('sha256').update(signature).digest('hex').slice(0, 16);
  }
}

function checkSupported(plan: Plan, isChild = false): void {
  if (!isChild && plan.interceptors.some((one) => one.interceptRun !== undefined)) {
    throw unsupported(
      'An interceptor with interceptRun',
      'No process sees a whole run there. Pass one with only intercept and interceptStep',
    );
  }
  for (const { id, child, options } of plan.nodes.values()) {
    if (!child) continue;
    if (options.retry || options.timeoutMs) {
      throw unsupported(
        `retry or timeoutMs on the sub-workflow ${quote(id)}`,
        'Set them on its nodes',
      );
    }
    checkSupported(child, true);
  }
}

import { invalidOption } from '../../errors/options';
import type { CheckpointStorage, Workflow } from '../../index';
import { isPlainObject } from '../../messages/object-kind';
import { checkCheckpointOptions } from '../../workflow/builder-options';
import { assemble } from '../assemble';
import { StateGraph } from '../state-graph';
import type { Fields } from '../state-spec';
import { STORED_KEYS } from './default-state';
import { ACCOUNT_KEY, checkWorkerRuntime, CONNECTED_KEY } from './platform-context';
import { preparedSchedule } from './schedule';
import { withoutSecrets } from './secrets';
import type { Services } from './services';
import type { StateWorkflow } from './state-workflow';
import { surround } from './surround';

/** Runs a class's three set-up methods, and puts its nodes and routers within reach of the secrets. */
export function compileWorkflow(
  owner: StateWorkflow,
  services: Services,
  storage: CheckpointStorage | undefined,
): Workflow<Fields, Fields> {
  const spec: unknown = owner.defineState();
  if (!isPlainObject(spec)) throw invalidOption('What defineState returns', 'an object', spec);
  const graph = new StateGraph<Fields>({ ...STORED_KEYS, ...withoutSecrets(spec) });
  owner.setupNodes(graph as never);
  owner.setupEdges(graph as never);

  const { name, description, recursionLimit, maxIterations } = services.config;
  const { pauseBefore, pauseAfter, graphVersion: version } = services.config;
  const { keepLast, keepFinishedMs, maxRunBytes } = services.config;
  const keeping = { keepLast, keepFinishedMs, maxRunBytes };
  checkCheckpointOptions(keeping);
  const { interceptors } = services;
  const schedule = preparedSchedule(owner, services.config.schedule);
  const builder = assemble(
    {
      ...graph.blueprint,
      around: surround(owner, services, storage),
      checkRuntime: checkWorkerRuntime,
      fixedKeys: [ACCOUNT_KEY, CONNECTED_KEY],
    },
    {
      name,
      description,
      maxIterations: recursionLimit,
      interceptors,
      version,
      schedule,
      pauseBefore,
      pauseAfter,
    },
    { supersteps: 'recursionLimit', mostRuns: maxIterations },
  );
  if (storage) builder.withCheckpointing(storage, keeping);
  return builder.build() as Workflow<Fields, Fields>;
}

import { WorkflowValidationError } from '../errors/validation-errors';
import { nameOf, type InjectionToken } from './injection';
import type { Binding, Module, ModuleGraph } from './module-graph';

export interface PlannedBinding {
  readonly binding: Binding;
  readonly dependencies: readonly Binding[];
  /** The first that needed it. */
  readonly neededBy: PlannedBinding | undefined;
}

/** Every binding after its dependencies. Nothing is made until the whole application is known to fit. */
export function startOrder(graph: ModuleGraph): PlannedBinding[] {
  const order: PlannedBinding[] = [];
  const finished = new Map<Binding, boolean>();

  function visit(binding: Binding, neededBy: PlannedBinding | undefined): void {
    if (finished.get(binding)) return;
    const dependencies: Binding[] = [];
    const planned = { binding, dependencies, neededBy };
    if (finished.has(binding)) {
      throw new WorkflowValidationError(
        'CIRCULAR_DEPENDENCY',
        `${chainOf(planned)}: these need each other. Move what they share into a provider of its own.`,
      );
    }
    finished.set(binding, false);
    for (const token of binding.recipe.dependencies(() => chainOf(planned))) {
      const found = graph.find(binding.module, token);
      if (!found) throw missing(graph, planned, token);
      dependencies.push(found);
      visit(found, planned);
    }
    finished.set(binding, true);
    order.push(planned);
  }

  for (const binding of graph.bindings) visit(binding, undefined);
  return order;
}

/** `Pricing (in AppModule) → Price → Rates (in RatesModule)` */
export function chainOf(last: PlannedBinding): string {
  const links: string[] = [];
  for (let link: PlannedBinding | undefined = last; link; link = link.neededBy) {
    const { recipe, module } = link.binding;
    const place = link.neededBy?.binding.module === module ? '' : ` (in ${nameOf(module.type)})`;
    links.unshift(nameOf(recipe.token) + place);
  }
  return links.join(' → ');
}

function missing(graph: ModuleGraph, planned: PlannedBinding, token: InjectionToken): Error {
  return new WorkflowValidationError(
    'MISSING_DEPENDENCY',
    `${chainOf(planned)} → ${nameOf(token)}: ${fixFor(graph, planned.binding.module, token)}`,
  );
}

function fixFor(graph: ModuleGraph, module: Module, token: InjectionToken): string {
  const [name, here] = [nameOf(token), nameOf(module.type)];
  const owners = graph.everywhere(token).map((binding) => binding.module);
  const imported = owners.find((owner) => graph.sourcesOf(module).has(owner));
  const owner = imported ?? owners.find((one) => one.exportedTokens.has(token)) ?? owners[0];
  if (!owner) {
    return `no module provides it. Add ${name} to the providers of ${here}, or import a module that exports it.`;
  }
  const there = nameOf(owner.type);
  const steps = [
    ...(owner.exportedTokens.has(token) ? [] : [`${name} to the exports of ${there}`]),
    ...(imported ? [] : [`${there} to the imports of ${here}`]),
  ];
  return `${there} provides it, but ${here} cannot see it. Add ${steps.join(', and ')}.`;
}

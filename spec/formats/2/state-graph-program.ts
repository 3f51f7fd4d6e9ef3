import { Send, START, StateGraph } from 'superstep/state-graph';

/* A user's program, as it was when it stored its runs in this folder. Once released, it never changes. */

const newGraph = () =>
  new StateGraph({ log: { default: () => [], reducer: (all, more) => all.concat(more) } });

/** State graphs whose nodes add their names to `log`, and to `calls`. */
export function builders(clock, calls) {
  const logs = (name) => () => (calls.push(name), { log: [name] });
  const asks = (key) => async (_, ctx) => {
    await ctx.step('before', () => void calls.push(`step of ${key}`));
    return { log: [`${key}: ${await ctx.ask(key, { response: String, key })}`] };
  };
  /** Adds the nodes in a row from the start. */
  function chain(nodes) {
    const [graph, names] = [newGraph(), Object.keys(nodes)];
    for (const [at, name] of names.entries())
      graph.addNode(name, nodes[name]).addEdge(names[at - 1] ?? START, name);
    return graph;
  }
  function nested(version, added) {
    const nodes = { inner: logs('inner'), first: asks('first'), second: asks('second'), ...added };
    const sub = chain(nodes).compile({ input: [] });
    const graph = chain({ before: logs('before'), sub, after: logs('after') });
    return graph.toBuilder({ name: 'nested', clock, version });
  }

  return {
    /** At the pause, `mail` is parked, and `sum` has been deferred since a superstep before. */
    paused: () =>
      chain({ plan: logs('plan'), write: logs('write'), mail: logs('mail') })
        .addNode('sum', logs('sum'), { defer: true })
        .addEdge('plan', 'sum')
        .toBuilder({ name: 'paused', clock, pauseBefore: ['mail'] }),
    held: () =>
      chain({ quick: logs('quick') })
        .addNode('ask', asks('name'))
        .addNode('picked', logs('picked'))
        .addEdge(START, 'ask')
        .addConditionalEdges('quick', () => 'picked', ['picked'])
        .toBuilder({ name: 'held', clock }),
    sent: () =>
      newGraph()
        .addNode('visit', (city, ctx) => (city === 'Rome' ? asks(city)(city, ctx) : logs(city)()))
        .addConditionalEdges(
          START,
          () => ['Oslo', 'Rome', 'Bern'].map((city) => new Send('visit', city)),
          ['visit'],
        )
        .toBuilder({ name: 'sent', clock }),
    nested: () => nested(1, {}),
    nestedAnew: () => nested(2, { added: logs('added') }),
  };
}

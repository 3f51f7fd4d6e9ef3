// Classifies a question, answers it by SQL through an MCP server or from the model, and responds.
import { join } from 'node:path';
import { McpClient } from 'superstep/mcp';
import {
  END,
  StateWorkflow,
  type DefaultState,
  type StateGraph,
  type StateSpec,
  type NodeContext,
  type WorkflowInput,
} from 'superstep/state-graph';

interface Own {
  status: 'pending' | 'in_progress' | 'success';
  output: string;
  messages: { role: string; content: string }[];
}
type State = Own & DefaultState;

const CLASSIFY =
  'Reply {"type":"sql"} to a question about records or figures, else {"type":"rag"}.';

export class Orchestrator extends StateWorkflow<Own, { content: string; status: string }> {
  readonly config = { name: 'orchestrator', description: 'Routes a question to its handler' };
  private readonly mcp = new McpClient({
    command: process.execPath,
    args: [join(__dirname, 'incidents-server.mjs')],
  });

  defineState(): StateSpec<Own> {
    return {
      status: {},
      output: { default: () => '' },
      messages: { default: () => [], reducer: (all, more) => all.concat(more) },
    };
  }

  setupNodes(graph: StateGraph<State>) {
    graph
      .addNode('classifier', (state) => this.classify(state))
      .addNode('sql', (state, ctx) => this.query(state, ctx))
      .addNode('rag', (state) => this.answer(state))
      .addNode('responder', () => ({ status: 'success' }));
  }

  setupEdges(graph: StateGraph<State>) {
    const route = ({ messages }: State) =>
      /"sql"/i.test(messages.at(-1)!.content) ? 'data' : 'other';
    graph
      .setEntryPoint('classifier')
      .addConditionalEdges('classifier', route, { data: 'sql', other: 'rag' })
      .addEdge('sql', 'responder')
      .addEdge('rag', 'responder')
      .addEdge('responder', END);
  }

  override prepareInitialState(input: WorkflowInput): Partial<State> {
    return { ...super.prepareInitialState(input), status: 'pending' };
  }

  override extractOutput({ output, status }: State) {
    return { content: output, status };
  }

  override async close() {
    await Promise.all([this.mcp.close(), super.close()]);
  }

  async classify({ input }: State): Promise<Partial<State>> {
    const { content } = await this.llm.invoke([
      { role: 'system', content: CLASSIFY },
      { role: 'user', content: String(input) },
    ]);
    return { status: 'in_progress', messages: [{ role: 'classifier', content }] };
  }

  async query({ platformContext }: State, ctx: NodeContext): Promise<Partial<State>> {
    const query = 'SELECT title FROM incidents ORDER BY id LIMIT 10';
    const { text } = await ctx.step('query', ({ signal }) =>
      this.mcp.call('execute_query', { query }, { signal, meta: { platformContext } }),
    );
    return { output: text };
  }

  async answer({ input }: State): Promise<Partial<State>> {
    return { output: (await this.llm.invoke(String(input))).content };
  }
}

// A workflow draws itself: Mermaid for Markdown, DOT for Graphviz, JSON for your own tools.
import { executor, WorkflowBuilder } from 'superstep';

const stage = (id: string) => executor(id, { input: Object }, (data, ctx) => ctx.sendMessage(data));
const [build, lint, test, ship] = [stage('build'), stage('lint'), stage('test'), stage('ship')];

const workflow = new WorkflowBuilder({ name: 'release', startExecutor: build })
  .addFanOutEdges(build, [lint, test])
  .addFanInEdges([lint, test], ship)
  .build();

console.log(workflow.toMermaid());
console.log(workflow.toDot());
console.log(workflow.toJSON().nodes.map((node) => node.id));

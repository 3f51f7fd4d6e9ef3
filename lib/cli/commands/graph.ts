import { invalidOption } from '../../errors/options';
import type { Workflow } from '../../index';
import { EXIT } from '../lifetime';
import { Project } from '../loading/project';
import type { Command } from '../options';
import { printText } from '../terminal/screen';

const FORMATS = new Map<string, (workflow: Workflow) => string>([
  ['mermaid', (workflow) => workflow.toMermaid()],
  ['dot', (workflow) => workflow.toDot()],
  ['json', (workflow) => JSON.stringify(workflow)],
]);

export const graph: Command = {
  name: 'graph',
  summary: 'Print the graph as Mermaid or DOT',
  options: ['format', 'workflow'],
  async perform(args) {
    const draw = FORMATS.get(args.format ?? 'mermaid');
    if (!draw) throw invalidOption('--format', 'mermaid, dot or json', args.format);
    await Project.use(args, async ({ target }) => printText(draw(target.workflow)));
    return EXIT.done;
  },
};

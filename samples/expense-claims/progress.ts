import type { WorkflowEvent } from 'superstep';
import { paint, redraw } from './terminal';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

/** Draws a call as it works, one line for each superstep, and resolves when the call ends. */
export async function drawProgress(events: AsyncIterable<WorkflowEvent>): Promise<void> {
  const isDone = new Map<string, boolean>();
  let superstep = 0;
  let frame = 0;

  const line = (busy: string) => {
    const executors = [...isDone].map(([id, done]) => `${done ? paint('green', '✓') : busy} ${id}`);
    return `  ${paint('dim', `step ${superstep}`)}  ${executors.join('  ')}`;
  };
  const draw = () => {
    if (isDone.size > 0) redraw(line(paint('yellow', SPINNER.charAt(frame % SPINNER.length))));
  };
  const keepLine = () => {
    if (isDone.size === 0) return;
    redraw('');
    console.log(line(paint('yellow', '…')));
    isDone.clear();
  };

  const spinner = setInterval(() => {
    frame++;
    draw();
  }, 80);
  try {
    for await (const event of events) {
      if (event.type === 'executor_invoked' || event.type === 'executor_completed') {
        superstep = event.iteration;
        isDone.set(event.executorId, event.type === 'executor_completed');
        draw();
      }
      if (event.type === 'checkpoint_saved') keepLine();
    }
  } finally {
    clearInterval(spinner);
    keepLine();
  }
}

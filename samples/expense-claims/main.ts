// npm start                      the claims in claims.json, beside this file
// npm start -- my-claims.json    your own, in the same form
//
// Read workflow.ts first: it is the graph. desk.ts runs and resumes it, replay.ts replays it.
import { join, resolve } from 'node:path';
import { SuperstepError } from 'superstep';
import { readClaims, UsageError } from './claims-file';
import { Desk } from './desk';
import { showReplay } from './replay';
import { printHeading, printTotals, type Outcome } from './report';
import { canAsk, Keyboard, paint, plain } from './terminal';
import { buildWorkflow } from './workflow';

const USAGE =
  'Usage: npm start [-- my-claims.json], in the form of samples/expense-claims/claims.json';
const EXIT = { done: 0, refusedOrFailed: 1, usage: 2, interrupted: 130 };

// npm runs a script in the package's folder, and keeps the user's own in INIT_CWD.
const fromUser = (path: string) => resolve(process.env.INIT_CWD ?? '.', path);
const { SUPERSTEP_DIR } = process.env;
const folder = SUPERSTEP_DIR ? fromUser(SUPERSTEP_DIR) : resolve(__dirname, '../../.superstep');
const ctrlC = new AbortController();

async function main([ownFile, ...rest]: string[]): Promise<number> {
  if (ownFile === '--help' || ownFile === '-h') {
    console.log(USAGE);
    return EXIT.done;
  }
  if (rest.length > 0) throw new UsageError('Give one file at a time.');
  const isDemo = ownFile === undefined;
  const file = isDemo ? join(__dirname, 'claims.json') : fromUser(ownFile);
  const entries = readClaims(file);
  console.log(`${paint('bold', 'Expense claims')} from ${plain(file)}`);
  console.log(paint('dim', `Every step is saved in ${plain(folder)}, so Ctrl-C loses nothing.`));

  process.on('SIGINT', () => ctrlC.abort());
  const keyboard = canAsk ? new Keyboard(ctrlC.signal) : undefined;
  const workflow = buildWorkflow(folder);
  const desk = new Desk(workflow, ctrlC.signal, keyboard);
  try {
    // The demo starts over once it is done. Real claims must not be decided twice.
    if (isDemo) await desk.clearIfFinished(entries);

    const outcomes: Outcome[] = [];
    for (const [index, entry] of entries.entries()) {
      ctrlC.signal.throwIfAborted();
      printHeading(`Claim ${index + 1} of ${entries.length}`, entry.claim);
      outcomes.push(await desk.settle(entry));
    }
    const accepted = entries.filter((_, index) => outcomes[index] !== 'refused');
    if (isDemo && !keyboard) await showReplay(workflow, accepted);

    printTotals(outcomes);
    return outcomes.includes('refused') ? EXIT.refusedOrFailed : EXIT.done;
  } finally {
    keyboard?.close();
  }
}

function explain(error: unknown): number {
  if (ctrlC.signal.aborted) {
    console.log('\nStopped. Run the same command again to carry on from here.');
    return EXIT.interrupted;
  }
  if (error instanceof UsageError) {
    console.error(`${plain(error.message)}\n${USAGE}`);
    return EXIT.usage;
  }
  if (!(error instanceof SuperstepError)) throw error;
  if (['RUN_BUSY', 'RUN_EXISTS', 'UNKNOWN_REQUEST', 'UNKNOWN_RUN'].includes(error.code)) {
    console.error('\nAnother process has taken over these claims, so this one stops.');
  } else {
    console.error(`\n${error.code}: ${plain(error.message)}`);
    console.error(`To start over, delete ${plain(folder)} or point SUPERSTEP_DIR elsewhere.`);
  }
  return EXIT.refusedOrFailed;
}

void main(process.argv.slice(2))
  .catch(explain)
  .then((code) => (process.exitCode = code));

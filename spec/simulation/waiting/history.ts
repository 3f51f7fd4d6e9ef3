import { isDeepStrictEqual } from 'node:util';
import { checkRun } from '../../../lib/checkpoints/coherence';
import { apply } from '../../../lib/engine/apply';
import { fromSnapshot, toSnapshot } from '../../../lib/engine/snapshot';
import { SITUATIONS } from './situations';
import { UndoLedger } from './undo-ledger';
import { WaitLedger } from './wait-ledger';

const plain = (value) => JSON.parse(JSON.stringify(value));

/** Follows one run's log as the store takes it, and so knows the run as a load would give it. */
export class History {
  run;
  readonly waits;
  readonly undoing;
  /** The entries of the inbox, by their position from 1. */
  readonly entries = [];
  readonly checkpoints = [];
  readonly inputs = [];
  /** By a call, or for a crash loop. */
  wasCancelledByChance = false;
  /** The same run, but written to a snapshot and read back after every few records. */
  private reloaded;
  private position = 0;

  constructor(
    private readonly witness,
    private readonly facts,
  ) {
    const demand = (isMet, what) => witness.demand(isMet, `${facts.runId}: ${what}`);
    this.waits = new WaitLedger(this, facts, demand);
    this.undoing = new UndoLedger(demand);
  }

  sawEntry(position, text, poster) {
    if (this.entries[position]) return;
    this.waits.sawEntry((this.entries[position] = JSON.parse(text).body), poster);
  }

  sawRecord(text, mark) {
    const { index, at, snapshot, changes, checkpoint } = JSON.parse(text).body;
    if (index < this.position) return;
    this.position++;
    if (index === 0) [this.run, this.reloaded] = [plain(snapshot), snapshot].map(fromSnapshot);
    else if (snapshot) this.compare(snapshot, 'the live run');
    for (const change of changes) this.take(change, at);
    if (checkpoint) this.checkpoints.push(`${this.facts.runId}:${index}`);
    checkRun(this.run);
    this.waits.sawMark(mark);
    if (this.witness.seed % 4 === 0) this.reload(index, JSON.parse(text).body.changes);
  }

  private reload(index, changes) {
    for (const change of changes) apply(this.reloaded, change, []);
    if (index % 5 !== this.witness.seed % 5) return;
    const flat = plain(toSnapshot(this.reloaded));
    this.compare(flat, 'the run from a snapshot');
    this.reloaded = fromSnapshot(flat);
  }

  private take(change, at) {
    const { run, waits, undoing } = this;
    const facts = [];
    for (const [name, isMet] of SITUATIONS) if (isMet(change, run, at)) this.witness.met.add(name);
    waits.before(change);
    apply(run, change, facts);
    undoing.sawChange(change);
    if (change.fault?.code === 'CANCELLED' && !/asked to|broken/.test(change.fault.message))
      this.wasCancelledByChance = true;
    for (const fact of facts) {
      waits.sawFact(fact, at);
      if (fact.type === 'superstep_completed') fact.deliveries.forEach((one) => this.read(one));
    }
    waits.after(change, facts);
  }

  private read({ effects: { state = [] } }) {
    const [, { items = [] } = {}] = state.find(([key]) => key === 'notes') ?? [];
    for (const note of items.map((text) => JSON.parse(text))) {
      if (note.undone) this.undoing.sawUndone(note.undone);
      else if (note.input) this.inputs.push(note.input);
      else this.waits.sawHeard(note);
    }
  }

  private compare(other, name) {
    const own = plain(toSnapshot(this.run));
    if (isDeepStrictEqual(own, other)) return;
    const both = [own, other].map((one) => JSON.stringify(one).replace(/x{99,}/g, ''));
    this.witness.demand(false, `the loaded run differs from ${name}:\n${both.join('\n')}`);
  }
}

import type { Answers } from '../../../engine/change';
import { faultOf } from '../../../engine/faults';
import {
  isRepeat,
  judge,
  leavesAsItIs,
  readInbox,
  requestForSignal,
  requestsFor,
  toPost,
  type ResumeEntry,
} from '../../../engine/inbox';
import { openingOf, startOf } from '../../../engine/lifecycle';
import { isEarly, isWorking, type Signal } from '../../../engine/run';
import { unusedSignal, type Match } from '../../../engine/signals';
import { toSnapshot } from '../../../engine/snapshot';
import { unfitSignals, withoutSignals } from '../../../engine/unfit-signals';
import { graphChanged, newerVersion } from '../../../errors/run-errors';
import { hasCode } from '../../../errors/superstep-error';
import { differences } from '../../../graph/signature';
import type { Build, Site } from './activity-protocol';
import { asFailure } from './failures';
import { migrateUpdate } from './migrations';
import { OtherVersion, TRIES } from './other-version';
import { bytesOf, valueOf } from './payloads';
import type { Resumed, ResumeUpdate } from './protocol';
import type { SandboxPort } from './scope';

/** What a worker of `build` has made of a call. */
interface Inspection {
  readonly build: Build;
  readonly tokens?: string;
  readonly answers: Answers;
  readonly unfit?: readonly Signal[];
}

/** Takes input, answers or a signal, and sets the run going. What it throws leaves the run untouched. */
export async function resume(
  port: SandboxPort,
  given: ResumeUpdate,
  isClosing: () => boolean,
): Promise<Resumed> {
  const { journal, traffic, versions, runId } = port;
  const { run, inbox } = journal;
  const update = migrateUpdate(given);
  const { format, shape, rules, maxIterations, by, hasJoined } = update;
  const entry = { ...update.entry, at: Date.now() };
  const client = { version: shape.version ?? 1, digest: update.digest ?? journal.digest };
  checkGraph(port, update, client);
  await traffic.add(bytesOf(given));
  let inspection: Inspection = { build: journal.build, answers: [] };
  // A signal needs no graph to be kept, so the old release takes it for the new one.
  if (client.version >= journal.build.version) {
    const site = { ...port.site, ...client, tries: TRIES.ofCall };
    if (format > 1) inspection = await inspectOnAnyWorker(port, site, entry);
    else if (entry.answers.length > 0) {
      // A history of format 1 has no check to replay, and pins the count of awaits here.
      inspection = { ...inspection, answers: await admit(port, site, entry) };
    }
  }
  if (isClosing()) return { again: true };

  const { build, tokens, answers, unfit = [] } = inspection;
  const after = run.seq;
  const isBusy = isWorking(run.status);
  const busyAdvice = 'Temporal carries it on by itself';
  const circumstances = { runId, queueInputs: rules.queueInputs, isBusy, busyAdvice };
  const seen = withoutSignals({ run, unread: inbox }, unfit);
  const verdict = hasJoined ? 'repeat' : judge(seen.run, seen.unread, entry, circumstances);
  if (verdict === 'post') journal.post(toPost({ ...entry, answers }, rules.queueInputs));
  const isIdle = !isBusy && leavesAsItIs(run, inbox, verdict, entry.at);
  if (!isIdle) versions.meet(build, build.version === client.version ? rules : undefined);
  // A signal resumes nothing. The execution wakes a resting run for it.
  if (isBusy || isIdle || entry.signal) return { after, isIdle };
  // Only a bare `resume` starts a queued run ahead of its time.
  if (isEarly(run, Date.now()) && verdict !== 'continue') {
    for (const changes of readInbox(run, inbox.splice(0))) journal.recordAll(changes);
    return { after, isIdle: false };
  }
  const { version } = journal.build;
  if (client.version === version) journal.rules = rules;
  journal.record(
    startOf(run, { maxIterations, by }, build.version === version ? tokens : undefined),
  );
  if (verdict === 'begin') {
    const begins = { op: 'input', to: run.shape.nodes[0]!.id, ...entry.input! } as const;
    for (const change of openingOf(begins, entry.receipt)) journal.record(change);
  }
  journal.publisher.publish();
  return { after, isIdle: false };
}

/** Takes a signal that was accepted while no worker could judge it, so a refusal becomes a warning. */
export function takeUnjudged({ journal, runId }: SandboxPort, given: ResumeEntry): void {
  const { run, inbox } = journal;
  const entry = { ...given, at: Math.min(given.at!, Date.now()) };
  try {
    const circumstances = { runId, queueInputs: false, isBusy: false };
    if (judge(run, inbox, entry, circumstances) === 'post') journal.post(entry);
  } catch (error) {
    const signal = { ...entry.signal!, at: entry.at };
    const fault = hasCode(error, 'RUN_FINISHED')
      ? unusedSignal(signal)
      : { ...faultOf(asFailure(error)), input: signal.value, by: signal.by };
    journal.record({ op: 'warn', fault });
  }
}

function checkGraph({ journal, runId }: SandboxPort, update: ResumeUpdate, client: Build): void {
  const { version } = journal.build;
  if (client.version < version && !update.entry.signal)
    throw newerVersion(runId, version, client.version);
  const changes = client.version === version ? differences(journal.run.shape, update.shape) : [];
  if (changes.length > 0) throw graphChanged(runId, changes);
}

/** A newer worker serves the call if the run can move to its graph. If not, only one of the caller's version can. */
async function inspectOnAnyWorker(port: SandboxPort, site: Site, entry: ResumeEntry) {
  try {
    return await inspect(port, { ...site, passesOver: undefined }, entry);
  } catch (other) {
    if (!(other instanceof OtherVersion)) throw other;
    if (other.worker.version < site.version!) {
      if (!entry.signal) throw other;
      // Clients may be deployed ahead of their workers, and a signal can wait unparsed.
      return { build: port.journal.build, answers: [] };
    }
    return inspect(port, { ...site, ...other.worker }, entry).catch(async (refusal: unknown) => {
      if (!hasCode(refusal, 'GRAPH_CHANGED') && !hasCode(refusal, 'VALUE_CHANGED')) throw refusal;
      const passesOver = other.worker.version;
      return inspect(port, { ...site, passesOver }, entry).catch((error: unknown) => {
        throw error instanceof OtherVersion ? refusal : error;
      });
    });
  }
}

async function inspect(port: SandboxPort, site: Site, entry: ResumeEntry): Promise<Inspection> {
  const { journal, traffic, runId } = port;
  const { run, inbox, rules } = journal;
  const build = { version: site.version!, digest: site.digest };
  const mustCheck = !isWorking(run.status) || build.version > journal.build.version;
  const checked =
    mustCheck && (await traffic.locally('check', site, toSnapshot(run), inbox, rules));
  const tokens = checked ? valueOf(checked, runId).tokens : undefined;
  if (isRepeat(runId, run, inbox, entry)) return { build, tokens, answers: [] };
  const request = entry.signal && requestForSignal(run, inbox, entry);
  if (request) valueOf(await traffic.locally('admitSignal', site, request, entry.signal), runId);
  if (entry.answers.length === 0) return { build, tokens, answers: [] };
  const now = () => ({ run, unread: inbox });
  const fit = async (matches: Match[]) =>
    valueOf(await traffic.locally('fit', site, matches), runId);
  const unfit = await unfitSignals(now, entry.answers, fit);
  return { build, tokens, unfit, answers: await admit(port, site, entry, unfit) };
}

/** The workflow has none of the user's classes, so a worker parses the answers. */
async function admit(
  { journal, traffic, runId }: SandboxPort,
  site: Site,
  { answers, at }: ResumeEntry,
  unfit: readonly Signal[] = [],
): Promise<Answers> {
  const { run, unread } = withoutSignals({ run: journal.run, unread: journal.inbox }, unfit);
  const requests = requestsFor(runId, run, unread, answers, at);
  return valueOf(await traffic.locally('admit', site, requests, answers), runId);
}

import type { Entry } from './claims-file';
import { printDecision, printHeading, printNote } from './report';
import type { ClaimWorkflow } from './workflow';

/** Takes the first claim that was answered back to its pause, and answers the other way. */
export async function showReplay(workflow: ClaimWorkflow, entries: readonly Entry[]) {
  for (const { runId, claim } of entries) {
    const checkpoints = await workflow.checkpoints.list(runId);
    const replayFrom = checkpoints.find(({ kind }) => kind === 'responses')?.previousCheckpointId;
    if (!replayFrom) continue;

    const outcome = async () => (await workflow.runs.get(runId)).getOutputs()[0]!.outcome;
    const approved = (await outcome()) !== 'approved';
    const pause = await workflow.checkpoints.get(replayFrom);
    const responses = { [pause.pendingRequests[0]!.requestId]: { approved } };
    const replay = await workflow.resume({ replayFrom, responses });

    printHeading('Replay', claim);
    printNote(
      `a new run from the checkpoint of step ${pause.iterationCount}, with {"approved":${approved}}`,
    );
    printDecision(replay.getOutputs()[0]!);
    printNote(`no check ran again, and the original is still ${await outcome()}`);
    return workflow.runs.delete(replay.runId);
  }
}

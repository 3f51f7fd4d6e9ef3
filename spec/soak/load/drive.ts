/** What a user does with each kind of run, from its start to its end. */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { endOf, idOf } from './mix';
import { insist, lapses } from './outage';

const outcomeOf = (call) =>
  call.then(
    (result) => ({ status: result.status, outputs: result.getOutputs() }),
    (error) => {
      if (!['CANCELLED', 'INTERRUPTED', 'EXECUTOR_FAILED'].includes(error.code)) throw error;
      return { code: error.code };
    },
  );

/** The outputs of a stream, whose committed events must come once each and in order. */
async function outputsOf(stream) {
  const outputs = [];
  let seq = 0;
  for await (const event of stream) {
    // The closing status of a run that an outage has stopped is not saved, so it has no new `seq`.
    if (event.status === 'INTERRUPTED' && event.seq === seq) continue;
    if ('seq' in event) assert.equal(event.seq, ++seq);
    if (event.type === 'output') outputs.push(event.data);
  }
  return outputs;
}

/** `afar` is the same workflow as another process would have it. Rejects if anything is amiss. */
export function drive(callers, plan) {
  return insist((isRepeat) => (isRepeat ? mend(callers, plan) : driveThrough(callers, plan)));
}

/** Takes a run to its end from wherever a fault of the store has left it. */
async function mend(callers, plan) {
  const { runs } = callers.workflow;
  const runId = idOf(plan.number);
  if (!(await runs.get(runId).catch(unless('UNKNOWN_RUN')))) return driveThrough(callers, plan);
  if (['cancelled at work', 'cancelled from afar'].includes(plan.kind)) return runs.cancel(runId);

  const runtime = { onStep() {}, isResumed: true };
  const resume = (from = {}) =>
    outcomeOf(callers.workflow.resume({ runId, ...from }, { runtime })).catch(unless('RUN_BUSY'));
  for (;;) {
    const run = await runs.get(runId);
    if (['IDLE', 'FAILED', 'CANCELLED'].includes(run.status)) return;
    const [request] = run.getPendingRequests();
    let outcome;
    if (!request) outcome = await resume();
    else if (plan.kind !== 'answered') return runs.cancel(runId);
    else outcome = await resume({ responses: { [request.requestId]: -request.data } });
    if (!outcome) await sleep(1000);
  }
}

const unless = (code) => (error) => {
  if (error.code !== code) throw error;
};

async function driveThrough({ workflow, afar, signal }, plan) {
  const runId = idOf(plan.number);
  const { status, code, outputs } = endOf(plan);
  let steps = 0;
  let onWork;
  const working = new Promise((resolve) => (onWork = resolve));
  const runtime = { onStep: () => steps++, onWork };
  const options = { runId, runtime, signal };
  /** Starts the run, and calls `stop` when it has worked for a while. */
  const stopped = async (stop, more = {}) => {
    const outcome = outcomeOf(workflow.run(plan, { ...options, ...more }));
    await Promise.race([working.then(() => sleep(plan.firstMs + plan.secondMs)), outcome]);
    return (await Promise.all([outcome, stop()]))[0];
  };

  switch (plan.kind) {
    case 'streamed':
      assert.deepEqual(await outputsOf(workflow.runStream(plan, options)), outputs);
      break;
    case 'watched':
      await workflow.runs.start(plan, options);
      assert.deepEqual(await outputsOf(workflow.runs.watch(runId)), outputs);
      break;
    case 'answered':
    case 'cancelled while waiting': {
      const [{ requestId, data }] = (await workflow.run(plan, options)).getPendingRequests();
      await sleep(plan.secondMs);
      if (plan.kind !== 'answered') await workflow.runs.cancel(runId);
      else {
        const answer = workflow.resume({ runId, responses: { [requestId]: -data } }, options);
        assert.deepEqual(await outcomeOf(answer), { status, outputs: outputs.slice(1) });
      }
      break;
    }
    case 'cancelled at work':
      assert.deepEqual(await stopped(() => workflow.runs.cancel(runId)), { code });
      break;
    case 'cancelled from afar':
      await stopped(() => afar.runs.cancel(runId)).then(
        (outcome) => assert.deepEqual(outcome, { code }),
        // The canceller has taken a lease that had lapsed, which only the restart excuses.
        (error) => (unless('RUN_BUSY')(error), lapses.add()),
      );
      break;
    case 'interrupted': {
      const own = new AbortController();
      const outcome = await stopped(() => own.abort(), { signal: own.signal });
      assert.deepEqual(outcome, { code: 'INTERRUPTED' });
      const again = { ...options, runtime: { ...runtime, isResumed: true } };
      assert.deepEqual(await outcomeOf(workflow.resume({ runId }, again)), { status, outputs });
      break;
    }
    default: {
      const outcome = await outcomeOf(workflow.run(plan, options));
      assert.deepEqual(outcome, code ? { code } : { status, outputs });
    }
  }
  assert.equal(steps, 1, 'its step must be done once');
}

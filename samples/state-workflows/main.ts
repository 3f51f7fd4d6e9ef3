// npx ts-node samples/state-workflows/main.ts retry '{"content":2}'
// `orchestrator` and `pipeline` call a model: set LLM_PROVIDER and its key, here or in .env.
import { runAgent } from 'superstep/state-graph';
import { Orchestrator } from './orchestrator';
import { Pipeline } from './pipeline';
import { RetryLoop } from './retry-loop';

void runAgent(
  { orchestrator: Orchestrator, retryLoop: RetryLoop, pipeline: Pipeline },
  { agentNameMap: { retry: 'retryLoop' }, description: 'Three state workflows' },
);

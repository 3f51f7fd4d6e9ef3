import { once } from 'node:events';
import { Socket } from 'node:net';
import { userInfo } from 'node:os';
import { parse } from 'node:path';
import { serveStream } from '../../integrations/mcp/server/stdio';
import { DEFAULT_GRACE_MS } from '../../modules/workflow-set';
import { startWorker } from '../../runtime/worker/worker';
import { runtimeOption } from '../commands/json-option';
import { folderLines } from '../commands/worker-hint';
import { EXIT, interruption, runProcess } from '../lifetime';
import { Project } from '../loading/project';
import { countOf, type Args } from '../options';
import { logRuns } from '../terminal/run-log';
import { tell } from '../terminal/screen';

/* The process of `superstep mcp` that loads the user's file. The protocol comes and goes on descriptor 3. */

async function serve(project: Project, args: Args, stopped: Promise<unknown>): Promise<number> {
  const { targets } = project;
  const own = project.workerOptions();
  const runtime = await runtimeOption(args);
  const protocol = new Socket({ fd: 3 });
  const server = serveStream(targets, protocol, {
    name: parse(args.file).name,
    caller: args.by ?? userName(),
    mayAnswer: () => true,
    modelMayApprove: args['model-may-approve'],
    handleAfterMs: countOf(args, 'handle-after-ms'),
    runtime: runtime && (() => runtime),
    onError: ({ message }) => tell(['yellow', '! MCP'], `  ${message}`),
  });
  for (const target of targets) logRuns(target);
  for (const line of folderLines(targets, args)) tell(...line);
  const all = targets.map(({ workflow }) => workflow.runs);
  const options = { ...own, runtime: runtime ?? own?.runtime };
  const worker = args['no-worker'] ? undefined : startWorker(all, options, { keepsAlive: false });
  await Promise.race([server.closed, stopped]);
  await server.close();
  protocol.destroySoon();
  const grace = { graceMs: DEFAULT_GRACE_MS };
  await Promise.all([worker?.stop(grace), ...all.map((runs) => runs.shutdown(grace))]);
  return EXIT.done;
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user may have no entry in the system's list.
    return 'user';
  }
}

runProcess(() => {
  const args = JSON.parse(process.argv[2]!) as Args;
  const stopped = once(interruption(), 'abort');
  return Project.use(args, (project) => serve(project, args, stopped));
});

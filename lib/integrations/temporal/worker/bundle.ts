import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { workerSdkFile } from '../peers';
import { WORKFLOW_SOURCE } from './workflow-source';

/**
 * Bundles the source on its standard input. The SDK insists on a file that exists, so it is given its
 * own, and the plugin puts the source in that place. A temporary file would need a writable disk,
 * and its name would give each worker another build id.
 */
const PROGRAM = `
  const path = require('node:path');
  const [, sdk] = process.argv;
  const { bundleWorkflowCode, DefaultLogger } = require(sdk);
  const source = require('node:stream/consumers').text(process.stdin);
  const plugin = ({ hooks, webpack }) =>
    hooks.compilation.tap('superstep', (compilation, { normalModuleFactory }) => {
      normalModuleFactory.hooks.beforeResolve.tap('superstep', (wanted) => {
        if (wanted.request === sdk) wanted.request = 'superstep:workflow';
        // The source lies in no folder, so it gets the worker's own copy of this package.
        if (wanted.request === '@temporalio/workflow') wanted.context = path.dirname(sdk);
      });
      const { readResource } = webpack.NormalModule.getCompilationHooks(compilation);
      readResource.for('superstep').tapPromise('superstep', () => source);
    });
  bundleWorkflowCode({
    workflowsPath: sdk,
    webpackConfigHook: (config) => ({ ...config, plugins: [...(config.plugins ?? []), plugin] }),
    logger: new DefaultLogger('ERROR'),
  }).then(({ code }) => process.stdout.write(code));`;

let bundled: Promise<{ code: string }> | undefined;

/**
 * The workflow's code for the sandbox. It holds part of the SDK, so it must be made by the installed
 * one. That happens in a child process, since webpack does not run inside a test runner.
 */
export function workflowBundle(): Promise<{ code: string }> {
  return (bundled ??= bundle().catch((error: unknown) => {
    bundled = undefined;
    throw error;
  }));
}

async function bundle(): Promise<{ code: string }> {
  const ended = promisify(execFile)(process.execPath, ['--eval', PROGRAM, workerSdkFile()], {
    maxBuffer: 64 * 1024 * 1024,
  });
  // A child that dies before it has read its input is reported by `ended`.
  ended.child.stdin!.on('error', () => {}).end(WORKFLOW_SOURCE);
  return { code: (await ended).stdout };
}

import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { cpus } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { figure } from './fixtures.mjs';
import { BOUNDS, WORKLOADS } from './workloads.mjs';

/* `npm run bench` measures every workload; `npm run bench -- chain loop` only those. */

const ROUNDS = 7;
const here = dirname(fileURLToPath(import.meta.url));
const ENGINES = [
  { module: './superstep.mjs', package: 'superstep', folder: here },
  { module: './peers/langgraph.mjs', package: '@langchain/langgraph', folder: join(here, 'peers') },
];

async function startWorker(engine, { make, size }) {
  const worker = fork(join(here, 'worker.mjs'), [engine.module, make, String(size)], {
    // LangGraph adds a listener for each parallel node, and Node would warn about every one.
    execArgv: ['--disable-warning=MaxListenersExceededWarning'],
  });
  worker.on('exit', (code) => code && process.exit(code));
  const reply = async () => (await once(worker, 'message'))[0];
  await reply();
  return { sample: () => (worker.send('sample'), reply()), stop: () => worker.disconnect() };
}

function coldImporter(engine) {
  const program = `const t = performance.now(); await import('${engine.package}'); console.log(performance.now() - t);`;
  const flags = ['--input-type=module', '--eval', program];
  const sample = () => ({
    ms: Number(execFileSync(process.execPath, flags, { cwd: engine.folder })),
  });
  return { sample, stop() {} };
}

/** The engines take turns, so that a busy moment on the machine slows both. */
async function measure(workload) {
  const samplers = [];
  for (const engine of ENGINES) {
    samplers.push(workload.cold ? coldImporter(engine) : await startWorker(engine, workload));
  }
  const samples = ENGINES.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, sampler] of samplers.entries()) samples[index].push(await sampler.sample());
  }
  for (const sampler of samplers) sampler.stop();
  return samples.map((taken) => taken.sort((a, b) => a.ms - b.ms)[Math.floor(ROUNDS / 2)]);
}

const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);

const asked = process.argv.slice(2);
const isAsked = (id) => asked.length === 0 || asked.includes(id);
const ids = [...WORKLOADS.map(({ id }) => id), ...BOUNDS];
const unknown = asked.filter((id) => !ids.includes(id));
if (unknown.length > 0) {
  console.error(`Unknown workload ${unknown}. Choose from ${ids.join(', ')}.`);
  process.exit(2);
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}\n`);
row('Workload', 'superstep', 'LangGraph.js', 'Ratio', 'Target');
row('---', '--:', '--:', '--:', '---');
for (const workload of WORKLOADS.filter(({ id }) => isAsked(id))) {
  const [ours, theirs] = await measure(workload);
  const { title, target, mostBytes } = workload;
  const ratio = theirs.ms / ours.ms;
  const verdict = `${target}×${ratio < target ? ', missed' : ''}`;
  row(title, `${figure(ours.ms)} ms`, `${figure(theirs.ms)} ms`, `${figure(ratio)}×`, verdict);
  if (!mostBytes) continue;
  const [mine, peer, most] = [ours.bytes, theirs.bytes, mostBytes].map(
    (bytes) => `${figure(bytes / 1e6)} MB`,
  );
  const sizeVerdict = `at most ${most}${ours.bytes > mostBytes ? ', missed' : ''}`;
  row('Bytes stored by that run', mine, peer, `${figure(theirs.bytes / ours.bytes)}×`, sizeVerdict);
}

console.log();
row('Workload', 'superstep', 'Ratio', 'Target');
row('---', '--:', '---', '---');
for (const id of BOUNDS.filter(isAsked)) {
  for (const { title, measured, ratio, of, most, least } of await (
    await import(`./${id}.mjs`)
  ).measure()) {
    const bound = most ? `at most ${most}×` : `at least ${least}×`;
    const verdict = ratio > most || ratio < least ? `${bound}, missed` : bound;
    row(title, measured, `${figure(ratio)}× ${of}`, verdict);
  }
}

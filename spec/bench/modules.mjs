import { performance } from 'node:perf_hooks';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import * as superstep from 'superstep';
import { check, figure, range } from './fixtures.mjs';

const [MODULES, EXECUTORS_EACH, ROUNDS] = [200, 5, 7];

/** A service that needs that of the module before, and a chain of executors that need it. */
function partAfter(previous, index) {
  class Service {}
  superstep.Injectable({ inject: previous ? [previous.Service] : [] })(Service);
  const executors = range(EXECUTORS_EACH).map((at) => {
    class Step extends superstep.Executor {
      constructor(service) {
        super(`step${at}`);
        check(service instanceof Service, true);
      }
      handle(n, ctx) {
        ctx.sendMessage(n + 1);
      }
    }
    const method = Object.getOwnPropertyDescriptor(Step.prototype, 'handle');
    superstep.Handler({ input: Number, sends: Number })(Step.prototype, 'handle', method);
    superstep.Injectable({ inject: [Service] })(Step);
    return Step;
  });
  class Definition {
    define = (builder) => builder.setStartExecutor(executors[0]).addChain(executors);
  }
  superstep.WorkflowDefinition({ name: `w${index}`, executors })(Definition);
  return { Service, executors, Definition };
}

/** New classes for each sample, so that nothing is cached. Gives the root module. */
function application(decorate, contentOf) {
  const modules = [];
  let part;
  for (const index of range(MODULES)) {
    part = partAfter(part, index);
    const type = class {};
    decorate({ imports: modules.slice(-1), exports: [part.Service], ...contentOf(part) })(type);
    modules.push(type);
  }
  const root = class {};
  decorate({ imports: modules })(root);
  return root;
}

async function timed(start) {
  const started = performance.now();
  const app = await start();
  const ms = performance.now() - started;
  await app.close();
  return ms;
}

function ours() {
  const root = application(superstep.WorkflowModule, ({ Service, Definition }) => ({
    providers: [Service],
    workflows: [Definition],
  }));
  return timed(() => superstep.bootstrap(root));
}

/** Nest only makes the instances here. It builds no workflow, which ours does too. */
function nest() {
  const root = application(Module, ({ Service, executors, Definition }) => ({
    providers: [Service, ...executors, Definition],
  }));
  return timed(() => NestFactory.createApplicationContext(root, { logger: false }));
}

export async function measure() {
  const samples = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    samples[0].push(await ours());
    samples[1].push(await nest());
  }
  const [mine, theirs] = samples.map((all) => all.sort((a, b) => a - b)[Math.floor(ROUNDS / 2)]);
  return [
    {
      title: 'Bootstrap 200 modules with 1,000 executors',
      measured: `${figure(mine)} ms`,
      ratio: mine / theirs,
      of: `Nest's ${figure(theirs)} ms`,
      most: 1,
    },
  ];
}

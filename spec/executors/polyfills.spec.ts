import { execFileSync } from 'node:child_process';
import { compileInto } from '../samples/processes';
import { tempFolder } from '../support/helpers';

/* Each case needs a `Reflect` of its own, so each runs in its own process. */

const DECLARE = `
  const { Executor, Handler, WorkflowBuilder } = require('superstep');
  class Echo extends Executor { take(text, ctx) { ctx.yieldOutput(text); } }
  Reflect.defineMetadata('design:paramtypes', [String], Echo.prototype, 'take');
  Handler()(Echo.prototype, 'take', {});`;

const RUN = `
  new WorkflowBuilder({ startExecutor: new Echo() }).build().run('found')
    .then((result) => console.log(result.getOutputs()[0]));`;

const SECOND_COPY = `
  delete require.cache[require.resolve('reflect-metadata')];
  require('reflect-metadata');`;

/** Has a store of its own and only part of the API, as the small polyfills do. */
const RIVAL = `{
  const store = new Map();
  const slot = (target, key, property) => {
    if (!store.has(target)) store.set(target, {});
    return [store.get(target), key + '/' + String(property)];
  };
  Reflect.defineMetadata = (key, value, target, property) => {
    const [values, name] = slot(target, key, property);
    values[name] = value;
  };
  Reflect.getOwnMetadata = (key, target, property) => {
    const [values, name] = slot(target, key, property);
    return values[name];
  };
}`;

let cwd;
beforeAll(() => void (cwd = compileInto(tempFolder())));

it.each([
  ['a second copy of reflect-metadata loads later', DECLARE + SECOND_COPY + RUN],
  ['a rival polyfill replaces it later', DECLARE + RIVAL + RUN],
  ['a rival polyfill was there first', RIVAL + DECLARE + RUN],
])('finds handlers when %s', (_name, program) => {
  const flags = ['--eval', program];
  expect(execFileSync(process.execPath, flags, { cwd, encoding: 'utf8' })).toBe('found\n');
});

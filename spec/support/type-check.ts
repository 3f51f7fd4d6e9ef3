import { join } from 'node:path';
import { root } from './root';

const { ts, hostFor } = requireOncePerWorker(join(__dirname, 'compiler.cjs'));

/** Compiles modules that exist only in memory against lib/, and gives each one's errors. */
export function typeCheck(sources, overrides = {}) {
  const { config } = ts.readConfigFile(join(root, 'tsconfig.json'), ts.sys.readFile);
  const options = { ...ts.parseJsonConfigFileContent(config, ts.sys, root).options, ...overrides };
  const paths = sources.map((_, index) => join(root, `snippet-${index}.mts`).replaceAll('\\', '/'));
  const host = hostFor(options);
  const { readFile } = host;
  host.readFile = (path) => sources[paths.indexOf(path)] ?? readFile(path);
  const program = ts.createProgram(paths, options, host);
  return paths.map((path) => {
    const file = program.getSourceFile(path);
    return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(
      ({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'),
    );
  });
}

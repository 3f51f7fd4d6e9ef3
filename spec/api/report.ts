import { readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';

/* Everything that the package's types offer, as users' compilers see it. `npm run api` writes it. */

// `npm run api` runs outside jest, and so without its environment.
const load = globalThis.requireOncePerWorker ?? require;
const { ts, hostFor } = load(join(__dirname, '../support/compiler.cjs'));
const root = join(__dirname, '../..');
export const REPORT_PATH = join(__dirname, 'report.md');

/** The declaration files that a build would ship, without their comments. */
function emitDeclarations() {
  const overrides = { emitDeclarationOnly: true, removeComments: true, noCheck: true };
  const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic() {} };
  const config = ts.getParsedCommandLineOfConfigFile(
    join(root, 'lib/tsconfig.json'),
    overrides,
    host,
  );
  const files = new Map();
  ts.createProgram(config.fileNames, config.options, hostFor(config.options)).emit(
    undefined,
    (path, text) => files.set(path, text),
  );
  return { files, options: { ...config.options, paths: undefined } };
}

function programOver({ files, options }) {
  const host = hostFor(options);
  const isShipped = (path) => path.startsWith(options.outDir);
  host.fileExists = (path) => (isShipped(path) ? files.has(path) : ts.sys.fileExists(path));
  host.directoryExists = (path) => isShipped(path) || ts.sys.directoryExists(path);
  host.readFile = (path) => (isShipped(path) ? files.get(path) : ts.sys.readFile(path));
  return ts.createProgram([...files.keys()], options, host);
}

export function readPublicApi() {
  const shipped = emitDeclarations();
  const program = programOver(shipped);
  const checker = program.getTypeChecker();
  const original = (symbol) =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  const statementsOf = (symbol) =>
    (symbol.declarations ?? [])
      .map((node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node))
      .filter(({ parent }) => parent && ts.isSourceFile(parent))
      .filter(({ parent }) => shipped.files.has(parent.fileName));
  const describe = (name, symbol) => ({
    name,
    declaredAs: symbol.name,
    text: statementsOf(symbol)
      .map((statement) => tidy(statement.getText()))
      .join('\n'),
  });

  const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const reached = new Set();
  const entryPoints = Object.entries(manifest.exports)
    .filter(([, { types }]) => types)
    .map(([subpath, { types }]) => {
      const module = checker.getSymbolAtLocation(program.getSourceFile(join(root, types)));
      const exported = checker.getExportsOfModule(module).map((alias) => {
        reached.add(original(alias));
        return describe(alias.name, original(alias));
      });
      return { name: `superstep${subpath.slice(1)}`, exported: exported.sort(byName) };
    });

  const exportedCount = reached.size;
  const visit = (node) => {
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    if (symbol && statementsOf(original(symbol)).length > 0) reached.add(original(symbol));
    ts.forEachChild(node, visit);
  };
  for (const symbol of reached) statementsOf(symbol).forEach(visit);
  const unexported = [...reached].slice(exportedCount).map((one) => describe(one.name, one));
  return { entryPoints, unexported: unexported.sort(byName) };
}

const byName = (a, b) => (a.name + a.text < b.name + b.text ? -1 : 1);

/** Leaves out what no user can depend on: private members, and the paths of files. */
const tidy = (text) =>
  text
    .replace(/^(export )?(declare )?/, '')
    .replace(/^ *(#private|private [^\n]*);\n/gm, '')
    .replace(/import\("\.[^"]*"\)\./g, '');

export function toMarkdown({ entryPoints, unexported }) {
  const block = (declarations) =>
    declarations
      .map(({ name, declaredAs, text }) =>
        name === declaredAs ? text : `export { ${declaredAs} as ${name} };`,
      )
      .join('\n\n');
  const sections = [
    ...entryPoints.map(({ name, exported }) => [name, exported]),
    ['Used above, and not exported', unexported],
  ];
  return [
    '# Public API\n\nWritten by `npm run api`. A test compares it with the source.\n',
    ...sections.map(([title, all]) => `## ${title}\n\n\`\`\`ts\n${block(all)}\n\`\`\`\n`),
  ].join('\n');
}

if (require.main === module) {
  writeFileSync(REPORT_PATH, toMarkdown(readPublicApi()));
  console.log(`Wrote ${relative(root, REPORT_PATH)}`);
}

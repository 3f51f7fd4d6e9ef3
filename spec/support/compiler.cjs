/* eslint-disable @typescript-eslint/no-require-imports -- Node loads this as it is */
/* global module, require */
const ts = require('typescript');

const parsed = new Map();

/** A host that parses a file again only if its text has changed. */
function hostFor(options) {
  const host = ts.createCompilerHost(options);
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeErrors;
  const { getSourceFile } = host;
  host.getSourceFile = (path, ...rest) => {
    if (parsed.get(path)?.text !== host.readFile(path))
      parsed.set(path, getSourceFile(path, ...rest));
    return parsed.get(path);
  };
  return host;
}

module.exports = { ts, hostFor };

/**
 * The source of the module that the sandbox runs. In the package, ../build.mjs replaces this file
 * with one that holds all of that code as text, because a bundled application has no files of ours.
 */
export const WORKFLOW_SOURCE = `module.exports = require(${JSON.stringify(require.resolve('../sandbox/workflow'))});`;

/* eslint-disable @typescript-eslint/no-require-imports -- Node loads this as it is */
/* global module, require */
const { default: Sequencer } = require('@jest/test-sequencer');

const SLOW = new RegExp(
  '/spec/(samples|cli|processes|properties|simulation|tutorial|' +
    'services/(packaging|peers/peers|postgres-workers|temporal/chats|order-service))[/.]',
);
const isSlow = ({ path }) => SLOW.test(path.replaceAll('\\', '/'));

/** Starts the slow folders first, so that no worker is left alone with one at the end. */
module.exports = class extends Sequencer {
  sort(tests) {
    return super.sort(tests).sort((a, b) => isSlow(b) - isSlow(a));
  }
};

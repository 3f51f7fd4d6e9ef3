import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A loopback port that leads to the database of `url`, over a line that a test can break. */
export async function relayTo(url) {
  const target = new URL(url);
  const sockets = new Set();
  let line = 'up';
  const server = createServer((near) => {
    if (line === 'cut') return near.destroy();
    const far = connect(Number(target.port || 5432), target.hostname);
    const pass = (from, to) => {
      sockets.add(from);
      from.on('error', () => {});
      from.on('close', () => sockets.delete(from) && to.destroy());
      from.on('data', (bytes) => {
        if (line === 'cut at the next reply' && from === far) set('cut');
        else if (line !== 'silent') to.write(bytes);
      });
    };
    pass(near, far);
    pass(far, near);
  });
  function set(state: 'up' | 'cut' | 'silent' | 'cut at the next reply') {
    if (state === 'cut' || line === 'silent') for (const socket of sockets) socket.destroy();
    line = state;
  }
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const relayed = new URL(url);
  relayed.host = `127.0.0.1:${server.address().port}`;
  async function close() {
    set('cut');
    await once(server.close(), 'close');
  }
  return { url: relayed.href, set, close };
}

import assert from 'node:assert/strict';
import type { CheckpointStorage } from '../../index';
import type { CellChange } from '../../checkpoints/storage-work';
import { lapse, newCell, same, type Rules } from './fixture';

const PRINTABLE = String.fromCharCode(...Array.from({ length: 95 }, (_, at) => 32 + at));

const swap = async (store: CheckpointStorage, ...changes: CellChange[]) =>
  (await store.swap(changes)).texts;

export const cellRules: Rules = {
  async 'a cell starts empty, and changes only if it holds the expected text'({ store, other }) {
    const name = newCell();
    same(await swap(store, { name, expected: 'one', text: 'two' }), ['']);
    same(await swap(store, { name, expected: '', text: 'one' }), ['one']);
    same(await swap(other, { name, expected: '', text: 'two' }), ['one']);
    same(await swap(other, { name, expected: 'ONE', text: 'two' }), ['one']);
    same(await swap(other, { name, expected: 'one', text: 'two' }), ['two']);
    same(await swap(store, { name, expected: 'two', text: '' }), ['']);
    same(await swap(other, { name, expected: '', text: 'three' }), ['three']);
  },

  async 'a change to the expected text only reads'({ store, other }) {
    const name = newCell();
    same(await swap(other, { name, expected: 'one', text: 'one' }), ['']);
    await swap(store, { name, expected: '', text: 'one' });
    same(await swap(other, { name, expected: '', text: '' }), ['one']);
    same(await swap(other, { name, expected: 'one', text: 'one' }), ['one']);
  },

  async 'each of 250 changes wins or loses alone, and is answered in its place'({ store, other }) {
    const names = Array.from({ length: 250 }, newCell);
    await swap(store, { name: names[100]!, expected: '', text: 'taken' });
    const changes = names.map((name, at) => ({ name, expected: '', text: `text ${at}` }));
    const texts = changes.map(({ text }, at) => (at === 100 ? 'taken' : text));
    same(await swap(other, ...changes), texts);
    same(await swap(store, ...names.map((name) => ({ name, expected: '', text: '' }))), texts);
  },

  async 'names and texts are exact'({ store, other }) {
    const stem = newCell().padEnd(63, '_');
    const names = ['a', 'A', '_', '-'].map((end) => stem + end);
    const texts = [PRINTABLE.repeat(100), ' padded ', '007', 'null'];
    await swap(store, ...names.map((name, at) => ({ name, expected: '', text: texts[at]! })));
    same(await swap(other, ...names.map((name) => ({ name, expected: '', text: '' }))), texts);
  },

  async 'a cell is kept for keepMs from its last change, and for good without that'(f) {
    const [kept, lasting, renewed] = [newCell(), newCell(), newCell()];
    const change = (name: string, keepMs?: number) => ({ name, expected: '', text: 'one', keepMs });
    await swap(f.store, change(kept, 2 ** 40), change(lasting), change(renewed, 3_600_000));
    await swap(f.store, { name: renewed, expected: 'one', text: 'two' });
    await swap(f.store, { name: lasting, expected: 'one', text: 'one', keepMs: 1 });
    await lapse();
    await swap(f.store, change(newCell(), 1));
    const reads = [kept, lasting, renewed].map((name) => ({ name, expected: '', text: '' }));
    same(await swap(f.other, ...reads), ['one', 'one', 'two']);
  },

  async "the store's time is in milliseconds since 1970"(f) {
    const now = await f.now();
    const isNear = typeof now === 'number' && Math.abs(now - Date.now()) < 86_400_000;
    assert.ok(isNear, `The store's time is ${now}.`);
  },
};

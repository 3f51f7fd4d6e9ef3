import { useState } from 'preact/hooks';
import { isRecord } from '../travel/diff';
import { Disclosure } from './disclosure';
import { counted } from './format';
import { Some } from './some';

const MOST_LETTERS = 1200;
const OPEN_LEVELS = 3;

const entriesOf = (value: unknown): [string, unknown][] =>
  typeof value === 'object' && value !== null ? Object.entries(value) : [];

/** Any JSON value, for people to read. All of it is drawn as text. */
export function Value({ of: value, depth = 0 }: { of: unknown; depth?: number }) {
  if (typeof value === 'string' && value !== '') return <Text of={value} />;
  const entries = entriesOf(value);
  if (entries.length === 0)
    return <code class="literal">{JSON.stringify(value) ?? 'undefined'}</code>;
  if (isAgentResponse(value)) return <Value of={value.value ?? value.text} depth={depth} />;
  const isList = Array.isArray(value);
  const table = (
    <div class={isList ? 'entries numbered' : 'entries'}>
      <Some of={entries}>
        {([key, part]) => (
          <div key={key} class={entriesOf(part).length > 0 ? 'entry nested' : 'entry'}>
            <span class="key">{key}</span>
            <Value of={part} depth={depth + 1} />
          </div>
        )}
      </Some>
    </div>
  );
  if (depth < OPEN_LEVELS) return table;
  return (
    <Disclosure summary={counted(entries.length, isList ? 'item' : 'field')}>{table}</Disclosure>
  );
}

export function Text({ of: text }: { of: string }) {
  const [isWhole, setWhole] = useState(false);
  if (isWhole || text.length <= MOST_LETTERS) return <span class="text">{text}</span>;
  return (
    <span class="text">
      {text.slice(0, MOST_LETTERS)}…{' '}
      <button type="button" class="link" onClick={() => setWhole(true)}>
        Show all {counted(text.length, 'character')}
      </button>
    </span>
  );
}

/** JSON names no classes, so ours are known by their exact keys. No other key is ever hidden. */
export function hasKeys<Key extends string>(
  value: unknown,
  ...keys: Key[]
): value is Record<Key, unknown> {
  return isRecord(value) && Object.keys(value).sort().join() === keys.sort().join();
}

export function isAgentResponse(
  value: unknown,
): value is { authorName: unknown; text: unknown; value?: unknown } {
  const keys = ['authorName', 'text', 'messages', 'usage'];
  return hasKeys(value, ...keys) || hasKeys(value, ...keys, 'value');
}

import { useId } from 'preact/hooks';
import { humanize } from '../ui/format';
import { Icon, IconButton } from '../ui/icon';
import { draftOf, memberPath, type Draft } from './draft';
import { nameOf, type Field } from './field';

const PLACEHOLDERS: Record<string, string> = {
  'date-time': '2030-01-31T09:00:00Z',
  date: '2030-01-31',
  email: 'name@example.com',
  uri: 'https://',
};
const MOST_SEGMENTS = 2;

interface Props<Kind = Field['kind']> {
  readonly field: Field & { kind: Kind };
  readonly draft: Draft;
  readonly path: string;
  readonly label: string;
  readonly isOptional?: boolean;
  readonly issues: ReadonlyMap<string, readonly string[]>;
  readonly onChange: (draft: Draft) => void;
}

/** One field with its label, its hint and what is wrong with it. */
export function Control(props: Props) {
  const { field, path, label, isOptional, issues } = props;
  const id = useId();
  // A variant has the same path as its union, and shows the issues there.
  const own = field.kind === 'union' ? undefined : issues.get(path);
  const isGroup = ['object', 'list', 'union'].includes(field.kind);
  const aria = {
    'aria-labelledby': `${id}-label`,
    'aria-describedby': `${id}-notes`,
    'aria-invalid': !!own,
  };
  return (
    <div class={`field field-${field.kind}`} {...(isGroup && { role: 'group', ...aria })}>
      <div class="label" hidden={path === '' && field.kind === 'object'}>
        <label id={`${id}-label`} for={id}>
          {label}
        </label>
        {(isOptional || field.isNullable) && <span>optional</span>}
        {field.kind === 'json' && <span>JSON</span>}
      </div>
      {isGroup ? <Parts {...props} /> : <Input {...props} attributes={{ id, ...aria }} />}
      <div id={`${id}-notes`} class="field-notes">
        {field.hint && <p class="muted">{field.hint}</p>}
        {own?.map((message) => (
          <p class="issue">{message}</p>
        ))}
      </div>
    </div>
  );
}

function Input({
  field,
  draft,
  path,
  isOptional,
  onChange,
  attributes,
}: Props & { attributes: { id: string } }) {
  const set = (text: string) => onChange({ ...draft, text });
  const onInput = (event: Event) => set((event.target as HTMLInputElement).value);
  const common = { ...attributes, value: draft.text, onInput };
  if (field.kind === 'json')
    return (
      <textarea
        {...common}
        class="mono"
        rows={path ? 1 : 6}
        spellcheck={false}
        autocapitalize="off"
      />
    );
  if (field.kind === 'text' && path === '') return <textarea {...common} rows={3} />;
  if (field.kind === 'text')
    return <input {...common} autocomplete="off" placeholder={PLACEHOLDERS[field.format ?? '']} />;
  // Not of type `number`, which would turn a typing error into an empty field.
  if (field.kind !== 'choice') return <input {...common} autocomplete="off" class="narrow" />;

  const options = field.options.map((option, at) => ({ value: String(at), text: textOf(option) }));
  if (options.length === 1 && !isOptional)
    return <input {...common} value={options[0]!.text} readOnly />;
  if (options.length > MOST_SEGMENTS) {
    return (
      <select {...common}>
        <option value="">{isOptional ? 'None' : 'Choose…'}</option>
        {options.map(({ value, text }) => (
          <option value={value}>{text}</option>
        ))}
      </select>
    );
  }
  if (isOptional || field.isNullable) options.push({ value: '', text: 'Not set' });
  return (
    <div class="segments" role="radiogroup" {...attributes}>
      {options.map(({ value, text }) => (
        <label>
          <input
            type="radio"
            name={attributes.id}
            checked={draft.text === value}
            onChange={() => set(value)}
          />
          {text}
        </label>
      ))}
    </div>
  );
}

function Parts({ field, draft, path, label, issues, onChange }: Props) {
  const setParts = (parts: readonly Draft[]) => onChange({ ...draft, parts });
  const part = (at: number) => ({
    issues,
    draft: draft.parts[at]!,
    onChange: (changed: Draft) => setParts(draft.parts.with(at, changed)),
  });
  switch (field.kind) {
    case 'object':
      return (
        <div class="members">
          {field.members.map(({ name, field: member, isRequired }, at) => (
            <Control
              key={name}
              {...part(at)}
              field={member}
              path={memberPath(path, name)}
              label={humanize(name)}
              isOptional={!isRequired}
            />
          ))}
        </div>
      );
    case 'list':
      return (
        <div class="members">
          {draft.parts.map((_, at) => (
            <div class="item">
              <Control
                {...part(at)}
                field={field.item}
                path={`${path}[${at}]`}
                label={`${label} ${at + 1}`}
              />
              <IconButton
                icon="close"
                label={`Remove ${label} ${at + 1}`}
                onClick={() => setParts(draft.parts.toSpliced(at, 1))}
              />
            </div>
          ))}
          <button
            key="add"
            type="button"
            class="button"
            aria-label={`Add to ${label}`}
            onClick={() => setParts([...draft.parts, draftOf(field.item)])}
          >
            <Icon name="plus" />
            Add
          </button>
        </div>
      );
    case 'union': {
      const choose = (text: string) =>
        onChange({ text, parts: [draftOf(field.variants[Number(text)]!)] });
      const variant = field.variants[Number(draft.text)]!;
      return (
        <div class="members">
          <select
            aria-label={`Kind of ${label}`}
            value={draft.text}
            onInput={(event) => choose(event.currentTarget.value)}
          >
            {field.variants.map((one, at) => (
              <option value={at}>{nameOf(one)}</option>
            ))}
          </select>
          <Control {...part(0)} field={variant} path={path} label={nameOf(variant)} />
        </div>
      );
    }
  }
}

function textOf(option: unknown): string {
  if (typeof option === 'boolean') return option ? 'Yes' : 'No';
  return typeof option === 'string' ? option : JSON.stringify(option);
}

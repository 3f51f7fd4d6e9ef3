import { dollarQuoted } from '../sql';
import { expiry, idOfRun, JOINED_BY_ID, notify, routine, THE_RUN } from './routine';

const SHUNNERS_KEPT = 64;

const HELD_RUN = { workflow: 'text', run_id: 'text', holder: 'text' };
const RECORD = {
  ...HELD_RUN,
  ...{ index: 'bigint', checkpoint: 'boolean', snapshot: 'boolean', at: 'bigint' },
  ...{ status: 'text', asking: 'boolean', due: 'boolean', due_at: 'bigint', line: 'text' },
  ...{ listing: 'text', tags: 'text[]', asked: 'text[]' },
};
export const APPEND_FIELDS = {
  ...RECORD,
  ...{ settled: 'text[]', inbox_read: 'bigint', has_progressed: 'boolean', releases: 'boolean' },
};

/** `n` is a write's place in its batch, from 1, and that of its record's text in `_lines`. */
const columnsOf = (fields: Record<string, string>) =>
  Object.entries({ n: 'integer', ...fields })
    .map(([name, type]) => `${name} ${type === 'text' ? 'text COLLATE "C"' : type}`)
    .join(', ');

const insertRecords = (winners: string) => `INSERT INTO superstep_records
    (run, position, checkpoint, snapshot, text)
  SELECT id, index, checkpoint, snapshot, _lines[n] FROM ${winners}`;

/** Brings a locked run's tags and requests up to date. Null leaves that part as it is. */
const RELIST = `CREATE FUNCTION superstep_relist(
    _id bigint, _tags text[], _settled text[], _asked text[], _asked_at bigint[]
  ) RETURNS void LANGUAGE plpgsql AS ${dollarQuoted(`
  DECLARE _workflow text; _created_at bigint; _old text[]; _one text; _request record;
  BEGIN
    SELECT workflow, created_at, ARRAY(SELECT tag FROM superstep_tags WHERE id = _id)
      INTO _workflow, _created_at, _old FROM superstep_runs WHERE id = _id;
    FOREACH _one IN ARRAY coalesce(_settled, '{}') LOOP
      DELETE FROM superstep_requests
        WHERE run = _id AND hashtext(request_id) = hashtext(_one) AND request_id = _one;
    END LOOP;
    IF NOT (_tags @> _old AND _tags <@ _old) THEN
      DELETE FROM superstep_tags WHERE id = _id AND tag <> ALL (_tags);
      INSERT INTO superstep_tags
        SELECT _id, _created_at, _workflow, tag FROM unnest(_tags) tag WHERE tag <> ALL (_old);
      FOR _request IN SELECT id, created_at FROM superstep_requests WHERE run = _id LOOP
        DELETE FROM superstep_request_tags WHERE id = _request.id AND tag <> ALL (_tags);
        INSERT INTO superstep_request_tags
          SELECT _request.id, _request.created_at, _workflow, tag FROM unnest(_tags) tag
          WHERE tag <> ALL (_old);
      END LOOP;
    END IF;
    IF _asked IS NOT NULL THEN
      WITH made AS (
        INSERT INTO superstep_requests (run, created_at, workflow, request_id)
        SELECT _id, coalesce(at, _asked_at[1]), _workflow, request_id
        FROM unnest(_asked, _asked_at) AS one (request_id, at) WHERE request_id IS NOT NULL
        RETURNING id, created_at
      ) INSERT INTO superstep_request_tags
        SELECT id, created_at, _workflow, tag FROM made, unnest(coalesce(_tags, _old)) tag;
    END IF;
  END`)};`;

/**
 * An insert cannot skip a rival's uncommitted row, so with `_patience` it waits only that many
 * milliseconds. It comes first, while the batch has locked no run that exists.
 */
const CREATE = `IF _patience IS NOT NULL THEN
    LOCK TABLE superstep_runs, superstep_records, superstep_tags IN ROW EXCLUSIVE MODE;
    _set := set_config('lock_timeout', _patience::text, true);
  END IF;
  FOR _row IN
    WITH given AS MATERIALIZED (
      SELECT * FROM jsonb_to_recordset(_creates) AS w (${columnsOf({ ...RECORD, ttl: 'float8', priority: 'integer' })})
      WHERE ${idOfRun()} IS NULL
    ), made AS (
      INSERT INTO superstep_runs (workflow, run_id, status, asking, due, due_at, wakes_at, holder,
        expires_at, created_at, updated_at, priority, line, listing, marked)
      SELECT workflow, run_id, status, asking, due, due_at, due_at, holder,
        ${expiry('coalesce(ttl, 0)', '0')}, at, at, coalesce(priority, 0), line, listing, 1
      FROM given ON CONFLICT (workflow, run_id) DO NOTHING RETURNING id, workflow, run_id
    ), won AS (SELECT * FROM made JOIN given USING (workflow, run_id)),
    recorded AS (${insertRecords('won')}),
    tagged AS (INSERT INTO superstep_tags SELECT id, at, workflow, unnest(tags) FROM won)
    SELECT n, id, at, asked, CASE WHEN holder IS NULL THEN ${notify('workflow')} END FROM won
  LOOP
    _won := _won || _row.n;
    IF _row.asked IS NOT NULL THEN
      PERFORM superstep_relist(_row.id, NULL, NULL, _row.asked, ARRAY[_row.at]);
    END IF;
  END LOOP;`;

/** A batch waits for no run's row, so it cannot deadlock. It reports the locked ones as busy. */
const locked = (writes: string, fields: Record<string, string>) => `locked AS MATERIALIZED (
  SELECT *, ${idOfRun('FOR NO KEY UPDATE SKIP LOCKED')} AS id
  FROM jsonb_to_recordset(${writes}) AS w (${columnsOf(fields)}))`;
const IS_BUSY = `w.id IS NULL AND ${idOfRun()} IS NOT NULL`;

/** What an append does to its run `r`. `w` goes before the names of the append's fields. */
const appended = (w: string) => `length = r.length + 1, marked = r.length + 1, updated_at = ${w}at,
  status = ${w}status, asking = ${w}asking, due = ${w}due, due_at = ${w}due_at, line = ${w}line,
  wakes_at = CASE WHEN ${w}due_at = r.due_at THEN r.wakes_at ELSE ${w}due_at END,
  inbox = CASE WHEN ${w}inbox_read > r.inbox_read
    THEN r.inbox[${w}inbox_read - r.inbox_read + 1:] ELSE r.inbox END,
  inbox_read = greatest(r.inbox_read, least(${w}inbox_read, r.posted)),
  listing = CASE WHEN r.listing IS NOT NULL THEN coalesce(${w}listing, r.listing) END,
  takeovers = CASE WHEN ${w}has_progressed THEN 0 ELSE r.takeovers END,
  holder = CASE WHEN ${w}releases THEN NULL ELSE r.holder END,
  expires_at = CASE WHEN ${w}releases THEN clock_timestamp() ELSE r.expires_at END`;

const APPEND = `FOR _row IN
    WITH ${locked('_appends', APPEND_FIELDS)}, won AS (
      UPDATE superstep_runs r SET ${appended('w.')}
      FROM locked w WHERE ${JOINED_BY_ID} AND r.holder = w.holder AND r.length = w.index
      RETURNING w.n, w.id, w.index, w.checkpoint, w.snapshot, w.at, w.asked, w.settled, r.inbox_read,
        CASE WHEN r.listing IS NOT NULL THEN w.tags END AS tags
    ), recorded AS (${insertRecords('won')}),
    dropped AS (
      DELETE FROM superstep_inbox USING won
      WHERE won.inbox_read > 0 AND run = ANY (ARRAY[won.id]) AND position <= won.inbox_read
    )
    SELECT n, id, at, tags, settled, asked FROM won
    UNION ALL SELECT n, NULL, NULL, NULL, NULL, NULL FROM locked w WHERE ${IS_BUSY}
  LOOP
    IF _row.id IS NULL THEN _busy := _busy || _row.n; ELSE _won := _won || _row.n; END IF;
    IF coalesce(_row.tags, _row.settled, _row.asked) IS NOT NULL THEN
      PERFORM superstep_relist(_row.id, _row.tags, _row.settled, _row.asked, ARRAY[_row.at]);
    END IF;
  END LOOP;`;

const OTHER_SHUNNERS = `array_remove(
  CASE WHEN r.shunned_at = r.length + r.posted THEN r.shunned_by END, w.holder)`;

const RELEASE = `WITH ${locked('_releases', { ...HELD_RUN, shun: 'boolean' })}, released AS (
    UPDATE superstep_runs r SET holder = NULL, expires_at = clock_timestamp(),
      shunned_at = CASE WHEN w.shun THEN r.length + r.posted ELSE r.shunned_at END,
      shunned_by = CASE WHEN w.shun THEN (w.holder || ${OTHER_SHUNNERS})[:${SHUNNERS_KEPT}]
        ELSE r.shunned_by END
    FROM locked w WHERE ${JOINED_BY_ID} AND r.holder = w.holder
  ) SELECT _busy || ARRAY(SELECT n FROM locked w WHERE ${IS_BUSY}) INTO _busy;`;

/** No two writes may be for one run. Records' texts have no line feed, so they come as lines, unescaped. */
const write = routine('write', {
  takes: '_creates jsonb, _appends jsonb, _releases jsonb, _texts text, _patience integer',
  declares: `_lines text[] := string_to_array(_texts, chr(10)); _row record;
    _won integer[] := '{}'; _busy integer[] := '{}';`,
  body: `IF _creates IS NOT NULL THEN ${CREATE} END IF;
    IF _appends IS NOT NULL THEN ${APPEND} END IF;
    IF _releases IS NOT NULL THEN ${RELEASE} END IF;
    _result := json_build_object('won', _won, 'busy', _busy);`,
});

/**
 * A batch of one append, as a run that works alone sends at each step. The server sets these
 * statements up faster than a batch's. It waits `_patience` milliseconds for a locked run.
 */
const append = routine('append', {
  takes: `${Object.entries(APPEND_FIELDS)
    .map(([name, type]) => `_${name} ${type}`)
    .join(', ')},
    _text text, _patience integer`,
  declares: '_id bigint;',
  patience: '_patience',
  body: `UPDATE superstep_runs r SET ${appended('_')}
      WHERE workflow = _workflow AND run_id = _run_id AND holder = _holder AND length = _index
      RETURNING id, CASE WHEN listing IS NOT NULL THEN _tags END INTO _id, _tags;
    _result := to_json(FOUND);
    EXIT work WHEN _id IS NULL;
    INSERT INTO superstep_records VALUES (_id, _index, _checkpoint, _snapshot, _text);
    IF _inbox_read > 0 THEN
      DELETE FROM superstep_inbox WHERE run = _id AND position <= _inbox_read;
    END IF;
    IF coalesce(_tags, _settled, _asked) IS NOT NULL THEN
      PERFORM superstep_relist(_id, _tags, _settled, _asked, ARRAY[_at]);
    END IF;`,
});

const WRITE_ONE = `_result := superstep_write(_path, _until, _creates, NULL, NULL, _texts, NULL)::json -> 1;`;

/**
 * One create, on a condition or in a caller's transaction. Null if the cell holds another text.
 * Above READ COMMITTED, a run that is newer than the transaction's snapshot raises an error.
 */
const enqueue = routine('enqueue', {
  takes: '_creates jsonb, _texts text, _cell text, _expected text',
  body: `IF _cell IS NOT NULL THEN
      EXIT work WHEN _expected <>
        coalesce((SELECT text FROM superstep_cells WHERE name = _cell FOR SHARE), '');
    END IF;
    IF current_setting('transaction_isolation') = 'read committed' THEN
      ${WRITE_ONE} EXIT work;
    END IF;
    BEGIN ${WRITE_ONE}
    EXCEPTION WHEN serialization_failure THEN
      _result := json_build_object('won', '[]'::json, 'conflict', SQLERRM);
    END;`,
});

/** A run that a rival has just listed is left as it is, so that cursors stay good. */
const index = routine('index', {
  takes: `_workflow text, _run text, _length bigint, _listing text, _tags text[], _asked text[],
    _asked_at bigint[]`,
  declares: '_id bigint; _is_listed boolean;',
  body: `SELECT id, listing IS NOT NULL INTO _id, _is_listed FROM superstep_runs
      WHERE ${THE_RUN} AND length = _length FOR NO KEY UPDATE;
    _result := to_json(FOUND);
    EXIT work WHEN _id IS NULL OR _is_listed;
    UPDATE superstep_runs SET listing = _listing WHERE id = _id;
    DELETE FROM superstep_requests WHERE run = _id;
    PERFORM superstep_relist(_id, _tags, NULL, _asked, _asked_at);`,
});

export const WRITES = [RELIST, write, append, enqueue, index].join('\n');

import { expiry, IS_FREE, notify, routine } from './routine';
import { headAfter } from './runs';
import { IS_READY, WAS_TAKEN_OVER } from './tables';

/** Bounds one claim's work. If more runs than this fall due at once, the earliest are ready first. */
const WOKEN_PER_CLAIM = 10_000;
const MOST_RECORDS_ALONG = 64;
const MOST_BYTES_ALONG = 64 * 1024;
/** More than one swap can make. */
const CELLS_DROPPED_PER_SWAP = 500;

const BY_PRIORITY = 'ORDER BY priority DESC, created_at, id';
const TAKEOVERS = 'takeovers + CASE WHEN holder <> _holder THEN 1 ELSE 0 END';

/** Written as a CASE, so that it implies the condition of no index and the query's own decides. */
export const hasWorkBy = (at: string) =>
  `CASE WHEN posted > inbox_read THEN true ELSE due AND coalesce(due_at <= ${at}, true) END`;

const isClaimableBy = (claimer: string) => `${hasWorkBy('_at')} AND ${IS_FREE}
  AND (shunned_at = length + posted AND ${claimer} = ANY (shunned_by)) IS NOT TRUE`;

const lockFirst = (among: string) => `_ids := ARRAY(
  SELECT id FROM superstep_runs
  WHERE workflow = _workflow AND ${among} AND ${isClaimableBy('_holder')}
    AND ${TAKEOVERS} BETWEEN _least AND _most
    AND (NOT _resting OR status IN ('SLEEPING', 'IDLE_WITH_PENDING_REQUESTS'))
  ${BY_PRIORITY} LIMIT _limit FOR NO KEY UPDATE SKIP LOCKED);`;

const TAIL = `FROM superstep_records WHERE run = r.id AND position >= base.position`;

const RECORDS_ALONG = `SELECT (
    SELECT json_agg(tail) FROM (
      SELECT position AS index, checkpoint, snapshot, text ${TAIL} ORDER BY position
    ) tail
  ) FROM (
    SELECT position FROM superstep_records WHERE run = r.id AND snapshot
      AND position >= r.length - ${MOST_RECORDS_ALONG}
    ORDER BY position DESC LIMIT 1
  ) base WHERE (SELECT sum(octet_length(text)) ${TAIL}) <= ${MOST_BYTES_ALONG}`;

/**
 * Runs whose time has come first join the index of ready runs, so that no claim reads those that
 * are due later. Other claims skip them meanwhile, and are told if there are more than this one takes.
 *
 * A claim does not wait for the disk. Its holder appends before it does anything, which flushes the
 * claim too, and is refused if a crash of the database has undone that.
 */
const claim = routine('claim', {
  takes: `_workflow text, _holder text, _ttl float8, _at bigint, _limit bigint, _least bigint,
    _most bigint, _line text, _resting boolean`,
  declares: '_ids bigint[];',
  body: `_ids := ARRAY(
      SELECT id FROM superstep_runs WHERE workflow = _workflow AND wakes_at <= _at
      ORDER BY wakes_at LIMIT ${WOKEN_PER_CLAIM} FOR NO KEY UPDATE SKIP LOCKED);
    IF _ids <> '{}' THEN UPDATE superstep_runs SET wakes_at = NULL WHERE id = ANY (_ids); END IF;
    IF cardinality(_ids) > _limit THEN PERFORM ${notify('_workflow')}; END IF;
    IF _line IS NOT NULL THEN ${lockFirst('line = _line')}
    ELSIF _least > 1 THEN ${lockFirst(WAS_TAKEN_OVER)}
    ELSE ${lockFirst(IS_READY)} END IF;
    _result := '[]';
    EXIT work WHEN _ids = '{}';
    _set := set_config('synchronous_commit', 'off', true);
    WITH claimed AS (
      UPDATE superstep_runs
      SET holder = _holder, takeovers = ${TAKEOVERS}, expires_at = ${expiry('_ttl', TAKEOVERS)}
      WHERE id = ANY (_ids) RETURNING *
    ) SELECT json_agg(json_build_object(
        'runId', run_id, 'takeovers', takeovers, 'head', ${headAfter('0')},
        'records', coalesce((${RECORDS_ALONG}), '[]')
      ) ${BY_PRIORITY}) INTO _result FROM claimed r;`,
});

const first = (column: string, rest: string) =>
  `(SELECT ${column} FROM superstep_runs WHERE workflow = w.workflow AND ${rest} LIMIT 1)`;

/** Steps from each line's name to the next, so it reads one run of each. */
const LINES = `WITH RECURSIVE lines (name) AS (
    SELECT ${first('line', 'line IS NOT NULL ORDER BY line')}
    UNION ALL SELECT ${first('line', 'line > name ORDER BY line')} FROM lines WHERE name IS NOT NULL
  ) SELECT name FROM lines WHERE name IS NOT NULL`;

const poll = routine('poll', {
  takes: '_at bigint, _workflows text[], _holders text[], _run_workflows text[], _runs text[]',
  body: `SELECT json_build_object(
    'workflows', ARRAY(
      SELECT json_strip_nulls(json_build_object(
        'hasWork', coalesce(
          ${first('true', `${IS_READY} AND ${isClaimableBy('w.claimer')} ${BY_PRIORITY}`)},
          ${first('true', `wakes_at <= _at AND ${isClaimableBy('w.claimer')} ORDER BY wakes_at`)},
          false),
        'lines', ARRAY(${LINES}),
        'nextDueAt', ${first('wakes_at', 'wakes_at > _at AND posted = inbox_read ORDER BY wakes_at')},
        'oldestFinishedAt', ${first('finished_at', 'finished_at IS NOT NULL ORDER BY finished_at')}
      )) FROM unnest(_workflows, _holders) AS w (workflow, claimer)),
    'runs', ARRAY(
      SELECT ${first(
        `json_build_object('length', length, 'posted', posted, 'status', status, 'due', due,
          'hasInbox', posted > inbox_read, 'isHeld', NOT ${IS_FREE})`,
        'run_id = w.run_id',
      )} FROM unnest(_run_workflows, _runs) AS w (workflow, run_id))
  ) INTO _result;`,
});

const purge = routine('purge', {
  takes: '_workflow text, _finished_by bigint, _limit bigint',
  declares: '_ids bigint[];',
  mayEndLate: true,
  body: `_ids := ARRAY(
      SELECT id FROM superstep_runs
      WHERE workflow = _workflow AND finished_at <= _finished_by AND posted = inbox_read AND ${IS_FREE}
      ORDER BY finished_at LIMIT _limit FOR UPDATE SKIP LOCKED);
    DELETE FROM superstep_runs WHERE id = ANY (_ids);
    _result := to_json(cardinality(_ids));`,
});

/**
 * Cells are locked in order of name, so swaps cannot deadlock. An empty cell has no row. `drops_at`
 * has a tenth to spare, so that most changes leave it, and with it the indexes, as they are.
 */
const swap = routine('swap', {
  takes: '_names text[], _expected text[], _texts text[], _keep_ms bigint[]',
  declares: '_one record; _drops_at bigint;',
  body: `FOR _one IN
      SELECT * FROM unnest(_names, _expected, _texts, _keep_ms)
        WITH ORDINALITY AS change (name, expected, text, keep_ms, n) ORDER BY name COLLATE "C"
    LOOP
      _drops_at := _now + _one.keep_ms + _one.keep_ms / 10;
      IF _one.text = _one.expected THEN NULL;
      ELSIF _one.expected = '' THEN
        INSERT INTO superstep_cells VALUES (_one.name, _one.text, _drops_at) ON CONFLICT DO NOTHING;
      ELSIF _one.text = '' THEN
        DELETE FROM superstep_cells WHERE name = _one.name AND text = _one.expected;
      ELSE
        UPDATE superstep_cells SET text = _one.text, drops_at = CASE
          WHEN drops_at BETWEEN _now + _one.keep_ms AND _drops_at THEN drops_at ELSE _drops_at END
        WHERE name = _one.name AND text = _one.expected;
      END IF;
      IF _one.text = _one.expected OR NOT FOUND THEN
        _texts[_one.n] := coalesce((SELECT text FROM superstep_cells WHERE name = _one.name), '');
      END IF;
    END LOOP;
    DELETE FROM superstep_cells WHERE name = ANY (ARRAY(
      SELECT name FROM superstep_cells WHERE drops_at < _now AND name <> ALL (_names)
      ORDER BY drops_at LIMIT ${CELLS_DROPPED_PER_SWAP} FOR UPDATE SKIP LOCKED));
    _result := to_json(_texts);`,
});

export const WORK = [claim, poll, purge, swap].join('\n');

import { expiry, IS_FREE, notify, routine, THE_RUN } from './routine';

const ITS_ID = `(SELECT id FROM superstep_runs WHERE ${THE_RUN})`;
const RUN = '_workflow text, _run text';

const readings = ['', 'checkpoint', 'snapshot'].flatMap((only) =>
  ['ASC', 'DESC'].map(
    (direction) => `IF _only = '${only}' AND _newest_first = ${direction === 'DESC'} THEN
      RETURN QUERY SELECT r.position, r.checkpoint, r.snapshot, r.text FROM superstep_records r
        WHERE run = ${ITS_ID} AND r.position BETWEEN _from AND _to ${only && `AND r.${only}`}
        ORDER BY r.position ${direction} LIMIT _limit;
    END IF;`,
  ),
);

const read = routine('read', {
  takes: `${RUN}, _from bigint, _to bigint, _limit bigint, _only text, _newest_first boolean`,
  rows: 'index bigint, checkpoint boolean, snapshot boolean, text text',
  body: readings.join('\n'),
});

const truncate = routine('truncate', {
  takes: `${RUN}, _before bigint`,
  mayEndLate: true,
  body: `DELETE FROM superstep_records WHERE run = ${ITS_ID} AND position < _before;`,
});

/** The texts past position `after` in the inbox of the run `r`. */
const inboxAfter = (
  after: string,
) => `CASE WHEN r.posted > greatest(r.inbox_read, ${after}) THEN ARRAY(
    SELECT coalesce(
      (SELECT text FROM superstep_inbox WHERE run = r.id AND position = base + n), in_row)
    FROM greatest(r.inbox_read, ${after}) base,
      unnest(r.inbox[base - r.inbox_read + 1:]) WITH ORDINALITY AS entry (in_row, n)
  ) ELSE '{}' END`;

export const headAfter = (after: string) =>
  `json_build_object('length', r.length, 'posted', r.posted, 'inbox', ${inboxAfter(after)})`;

const head = routine('head', {
  takes: `${RUN}, _after bigint`,
  body: `SELECT ${headAfter('_after')} INTO _result FROM superstep_runs r WHERE ${THE_RUN};`,
});

/** Below the size at which PostgreSQL moves a row's values out. */
const MOST_BYTES_IN_ROW = 1200;

/**
 * An entry that does not fit the row leaves a null in its place. The first of a stretch leaves its
 * opening, so that a process of version 1 can name the format that it refuses.
 */
const IN_ROW = `CASE
  WHEN pg_column_size(inbox) + octet_length(_text) <= ${MOST_BYTES_IN_ROW} THEN _text
  WHEN NOT EXISTS (SELECT FROM superstep_inbox WHERE run = id AND position = posted)
    THEN left(_text, 16) END`;

/** For a run that nobody holds, `expires_at` is when its work arrived. */
const post = routine('post', {
  takes: `${RUN}, _position bigint, _text text`,
  declares: '_id bigint; _is_free boolean; _is_in_row boolean;',
  body: `UPDATE superstep_runs SET posted = _position, inbox = array_append(inbox, ${IN_ROW}),
      expires_at = CASE
        WHEN ${IS_FREE} AND posted = inbox_read
          AND NOT (due AND coalesce(due_at <= _now, true))
        THEN clock_timestamp() ELSE expires_at END
    WHERE ${THE_RUN} AND posted + 1 = _position
    RETURNING id, ${IS_FREE}, inbox[cardinality(inbox)] IS NOT DISTINCT FROM _text
    INTO _id, _is_free, _is_in_row;
    _result := to_json(FOUND);
    IF NOT _is_in_row THEN INSERT INTO superstep_inbox VALUES (_id, _position, _text); END IF;
    IF _is_free THEN PERFORM ${notify('_workflow')}; END IF;`,
});

const remove = routine('delete', {
  takes: `${RUN}, _holder text`,
  body: `DELETE FROM superstep_runs WHERE ${THE_RUN} AND (holder = _holder OR ${IS_FREE});
    _result := to_json(FOUND);`,
});

const acquire = routine('acquire', {
  takes: `${RUN}, _holder text, _ttl float8, _force boolean`,
  body: `UPDATE superstep_runs SET holder = _holder, expires_at = ${expiry('_ttl')}
    WHERE ${THE_RUN} AND (_force OR holder = _holder OR ${IS_FREE});
    _result := to_json(FOUND);`,
});

const idOfHeld = (lock: string) => `(SELECT id FROM superstep_runs
  WHERE workflow = _workflow AND run_id = wanted AND holder = _holder ${lock})`;

/**
 * Without `_patience`, it passes locked rows over and reports them as busy. With it, it waits that
 * many milliseconds for each, and `_runs` must be sorted so that two renewals cannot deadlock.
 */
const renew = routine('renew', {
  takes: '_workflow text, _runs text[], _holder text, _ttl float8, _patience integer',
  declares: '_ids bigint[];',
  body: `IF _patience IS NULL THEN
      _ids := ARRAY(SELECT ${idOfHeld('FOR NO KEY UPDATE SKIP LOCKED')} FROM unnest(_runs) wanted);
    ELSE
      _set := set_config('lock_timeout', _patience::text, true);
      _ids := ARRAY(SELECT ${idOfHeld('FOR NO KEY UPDATE')} FROM unnest(_runs) wanted);
    END IF;
    WITH renewed AS (
      UPDATE superstep_runs r SET expires_at = ${expiry('_ttl')} WHERE id = ANY (_ids)
      RETURNING run_id AS "runId", posted, ${inboxAfter('0')} AS inbox
    ), missed AS (
      SELECT wanted, ${idOfHeld('')} IS NULL AS is_lost
      FROM unnest(_runs, _ids) AS one (wanted, locked) WHERE locked IS NULL
    ) SELECT json_build_object(
      'mail', ARRAY(SELECT to_json(renewed) FROM renewed WHERE inbox <> '{}'),
      'lost', ARRAY(SELECT wanted FROM missed WHERE is_lost),
      'busy', ARRAY(SELECT wanted FROM missed WHERE NOT is_lost)
    ) INTO _result;`,
});

export const RUNS = [read, truncate, head, post, remove, acquire, renew].join('\n');

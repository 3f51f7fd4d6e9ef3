

CREATE FUNCTION superstep_acquire(_path text, _until bigint, _workflow text, _run text, _holder text, _ttl double precision, _force boolean) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; 
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, 2147483647)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN UPDATE superstep_runs SET holder = _holder, expires_at = clock_timestamp() + _ttl * 2 ^ least(takeovers, 5) * interval '1 millisecond'
    WHERE workflow = _workflow AND run_id = _run AND (_force OR holder = _holder OR (holder IS NULL OR expires_at <= clock_timestamp()));
    _result := to_json(FOUND); END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      RETURN json_build_array(_now, _result)::text;
    END $$;

CREATE FUNCTION superstep_add_files(_path text, _until bigint, _workflow text, _run text, _most bigint, _digests text[], _starts integer[], _sizes integer[], _bytes bytea) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; _id bigint; _total bigint; _added bigint;
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, 2147483647)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN SELECT id INTO _id FROM superstep_runs WHERE workflow = _workflow AND run_id = _run FOR KEY SHARE;
    IF _id IS NULL THEN _result := '"missing"'; EXIT work; END IF;
    INSERT INTO superstep_file_totals AS total VALUES (_id, 0)
      ON CONFLICT (run) DO UPDATE SET size = total.size RETURNING size INTO _total;
    SELECT sum(size) INTO _added FROM unnest(_digests, _starts, _sizes) AS given (digest, start, size)
  WHERE (SELECT true FROM superstep_files f WHERE f.run = _id AND f.digest = given.digest) IS NULL;
    IF _total + _added > _most THEN _result := '"full"'; EXIT work; END IF;
    _result := '"stored"';
    EXIT work WHEN _added IS NULL;
    INSERT INTO superstep_files
  SELECT _id, digest, substring(_bytes FROM start + 1 FOR size) FROM unnest(_digests, _starts, _sizes) AS given (digest, start, size)
  WHERE (SELECT true FROM superstep_files f WHERE f.run = _id AND f.digest = given.digest) IS NULL;
    UPDATE superstep_file_totals SET size = _total + _added WHERE run = _id; END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      RETURN json_build_array(_now, _result)::text;
    END $$;

CREATE FUNCTION superstep_append(_path text, _until bigint, _workflow text, _run_id text, _holder text, _index bigint, _checkpoint boolean, _snapshot boolean, _at bigint, _status text, _asking boolean, _due boolean, _due_at bigint, _line text, _listing text, _tags text[], _asked text[], _settled text[], _inbox_read bigint, _has_progressed boolean, _releases boolean, _text text, _patience integer) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; _id bigint;
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, _patience)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN UPDATE superstep_runs r SET length = r.length + 1, marked = r.length + 1, updated_at = _at,
  status = _status, asking = _asking, due = _due, due_at = _due_at, line = _line,
  wakes_at = CASE WHEN _due_at = r.due_at THEN r.wakes_at ELSE _due_at END,
  inbox = CASE WHEN _inbox_read > r.inbox_read
    THEN r.inbox[_inbox_read - r.inbox_read + 1:] ELSE r.inbox END,
  inbox_read = greatest(r.inbox_read, least(_inbox_read, r.posted)),
  listing = CASE WHEN r.listing IS NOT NULL THEN coalesce(_listing, r.listing) END,
  takeovers = CASE WHEN _has_progressed THEN 0 ELSE r.takeovers END,
  holder = CASE WHEN _releases THEN NULL ELSE r.holder END,
  expires_at = CASE WHEN _releases THEN clock_timestamp() ELSE r.expires_at END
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
    END IF; END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      RETURN json_build_array(_now, _result)::text;
    END $$;

CREATE FUNCTION superstep_claim(_path text, _until bigint, _workflow text, _holder text, _ttl double precision, _at bigint, _limit bigint, _least bigint, _most bigint, _line text, _resting boolean) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; _ids bigint[];
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, 2147483647)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN _ids := ARRAY(
      SELECT id FROM superstep_runs WHERE workflow = _workflow AND wakes_at <= _at
      ORDER BY wakes_at LIMIT 10000 FOR NO KEY UPDATE SKIP LOCKED);
    IF _ids <> '{}' THEN UPDATE superstep_runs SET wakes_at = NULL WHERE id = ANY (_ids); END IF;
    IF cardinality(_ids) > _limit THEN PERFORM pg_notify('superstep_' || 'superstep_runs'::regclass::oid, _workflow); END IF;
    IF _line IS NOT NULL THEN _ids := ARRAY(
  SELECT id FROM superstep_runs
  WHERE workflow = _workflow AND line = _line AND CASE WHEN posted > inbox_read THEN true ELSE due AND coalesce(due_at <= _at, true) END AND (holder IS NULL OR expires_at <= clock_timestamp())
  AND (shunned_at = length + posted AND _holder = ANY (shunned_by)) IS NOT TRUE
    AND takeovers + CASE WHEN holder <> _holder THEN 1 ELSE 0 END BETWEEN _least AND _most
    AND (NOT _resting OR status IN ('SLEEPING', 'IDLE_WITH_PENDING_REQUESTS'))
  ORDER BY priority DESC, created_at, id LIMIT _limit FOR NO KEY UPDATE SKIP LOCKED);
    ELSIF _least > 1 THEN _ids := ARRAY(
  SELECT id FROM superstep_runs
  WHERE workflow = _workflow AND takeovers > 0 AND line IS NULL AND CASE WHEN posted > inbox_read THEN true ELSE due AND coalesce(due_at <= _at, true) END AND (holder IS NULL OR expires_at <= clock_timestamp())
  AND (shunned_at = length + posted AND _holder = ANY (shunned_by)) IS NOT TRUE
    AND takeovers + CASE WHEN holder <> _holder THEN 1 ELSE 0 END BETWEEN _least AND _most
    AND (NOT _resting OR status IN ('SLEEPING', 'IDLE_WITH_PENDING_REQUESTS'))
  ORDER BY priority DESC, created_at, id LIMIT _limit FOR NO KEY UPDATE SKIP LOCKED);
    ELSE _ids := ARRAY(
  SELECT id FROM superstep_runs
  WHERE workflow = _workflow AND (posted > inbox_read OR (due AND wakes_at IS NULL)) AND line IS NULL AND CASE WHEN posted > inbox_read THEN true ELSE due AND coalesce(due_at <= _at, true) END AND (holder IS NULL OR expires_at <= clock_timestamp())
  AND (shunned_at = length + posted AND _holder = ANY (shunned_by)) IS NOT TRUE
    AND takeovers + CASE WHEN holder <> _holder THEN 1 ELSE 0 END BETWEEN _least AND _most
    AND (NOT _resting OR status IN ('SLEEPING', 'IDLE_WITH_PENDING_REQUESTS'))
  ORDER BY priority DESC, created_at, id LIMIT _limit FOR NO KEY UPDATE SKIP LOCKED); END IF;
    _result := '[]';
    EXIT work WHEN _ids = '{}';
    _set := set_config('synchronous_commit', 'off', true);
    WITH claimed AS (
      UPDATE superstep_runs
      SET holder = _holder, takeovers = takeovers + CASE WHEN holder <> _holder THEN 1 ELSE 0 END, expires_at = clock_timestamp() + _ttl * 2 ^ least(takeovers + CASE WHEN holder <> _holder THEN 1 ELSE 0 END, 5) * interval '1 millisecond'
      WHERE id = ANY (_ids) RETURNING *
    ) SELECT json_agg(json_build_object(
        'runId', run_id, 'takeovers', takeovers, 'head', json_build_object('length', r.length, 'posted', r.posted, 'inbox', CASE WHEN r.posted > greatest(r.inbox_read, 0) THEN ARRAY(
    SELECT coalesce(
      (SELECT text FROM superstep_inbox WHERE run = r.id AND position = base + n), in_row)
    FROM greatest(r.inbox_read, 0) base,
      unnest(r.inbox[base - r.inbox_read + 1:]) WITH ORDINALITY AS entry (in_row, n)
  ) ELSE '{}' END),
        'records', coalesce((SELECT (
    SELECT json_agg(tail) FROM (
      SELECT position AS index, checkpoint, snapshot, text FROM superstep_records WHERE run = r.id AND position >= base.position ORDER BY position
    ) tail
  ) FROM (
    SELECT position FROM superstep_records WHERE run = r.id AND snapshot
      AND position >= r.length - 64
    ORDER BY position DESC LIMIT 1
  ) base WHERE (SELECT sum(octet_length(text)) FROM superstep_records WHERE run = r.id AND position >= base.position) <= 65536), '[]')
      ) ORDER BY priority DESC, created_at, id) INTO _result FROM claimed r; END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      RETURN json_build_array(_now, _result)::text;
    END $$;

CREATE FUNCTION superstep_create_with_files(_path text, _until bigint, _creates jsonb, _texts text, _cell text, _expected text, _digests text[], _starts integer[], _sizes integer[], _bytes bytea) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; _id bigint; _began timestamptz;
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, 2147483647)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN _result := superstep_enqueue(_path, _until, _creates, _texts, _cell, _expected)::json -> 1;
    EXIT work WHEN (_result -> 'won' -> 0) IS NULL;
    _began := clock_timestamp();
    SELECT id INTO _id FROM superstep_runs
      WHERE workflow = (_creates -> 0 ->> 'workflow') AND run_id = (_creates -> 0 ->> 'run_id');
    INSERT INTO superstep_file_totals VALUES (_id, octet_length(_bytes));
    INSERT INTO superstep_files
  SELECT _id, digest, substring(_bytes FROM start + 1 FOR size) FROM unnest(_digests, _starts, _sizes) AS given (digest, start, size)
  WHERE (SELECT true FROM superstep_files f WHERE f.run = _id AND f.digest = given.digest) IS NULL;
    UPDATE superstep_runs SET expires_at = expires_at + (clock_timestamp() - _began) WHERE id = _id; END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      RETURN json_build_array(_now, _result)::text;
    END $$;

CREATE FUNCTION superstep_delete(_path text, _until bigint, _workflow text, _run text, _holder text) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; 
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, 2147483647)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN DELETE FROM superstep_runs WHERE workflow = _workflow AND run_id = _run AND (holder = _holder OR (holder IS NULL OR expires_at <= clock_timestamp()));
    _result := to_json(FOUND); END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      RETURN json_build_array(_now, _result)::text;
    END $$;

CREATE FUNCTION superstep_enqueue(_path text, _until bigint, _creates jsonb, _texts text, _cell text, _expected text) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; 
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, 2147483647)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN IF _cell IS NOT NULL THEN
      EXIT work WHEN _expected <>
        coalesce((SELECT text FROM superstep_cells WHERE name = _cell FOR SHARE), '');
    END IF;
    IF current_setting('transaction_isolation') = 'read committed' THEN
      _result := superstep_write(_path, _until, _creates, NULL, NULL, _texts, NULL)::json -> 1; EXIT work;
    END IF;
    BEGIN _result := superstep_write(_path, _until, _creates, NULL, NULL, _texts, NULL)::json -> 1;
    EXCEPTION WHEN serialization_failure THEN
      _result := json_build_object('won', '[]'::json, 'conflict', SQLERRM);
    END; END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      RETURN json_build_array(_now, _result)::text;
    END $$;

CREATE FUNCTION superstep_head(_path text, _until bigint, _workflow text, _run text, _after bigint) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; 
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, 2147483647)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN SELECT json_build_object('length', r.length, 'posted', r.posted, 'inbox', CASE WHEN r.posted > greatest(r.inbox_read, _after) THEN ARRAY(
    SELECT coalesce(
      (SELECT text FROM superstep_inbox WHERE run = r.id AND position = base + n), in_row)
    FROM greatest(r.inbox_read, _after) base,
      unnest(r.inbox[base - r.inbox_read + 1:]) WITH ORDINALITY AS entry (in_row, n)
  ) ELSE '{}' END) INTO _result FROM superstep_runs r WHERE workflow = _workflow AND run_id = _run; END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      RETURN json_build_array(_now, _result)::text;
    END $$;

CREATE FUNCTION superstep_index(_path text, _until bigint, _workflow text, _run text, _length bigint, _listing text, _tags text[], _asked text[], _asked_at bigint[]) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; _id bigint; _is_listed boolean;
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, 2147483647)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN SELECT id, listing IS NOT NULL INTO _id, _is_listed FROM superstep_runs
      WHERE workflow = _workflow AND run_id = _run AND length = _length FOR NO KEY UPDATE;
    _result := to_json(FOUND);
    EXIT work WHEN _id IS NULL OR _is_listed;
    UPDATE superstep_runs SET listing = _listing WHERE id = _id;
    DELETE FROM superstep_requests WHERE run = _id;
    PERFORM superstep_relist(_id, _tags, NULL, _asked, _asked_at); END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      RETURN json_build_array(_now, _result)::text;
    END $$;

CREATE FUNCTION superstep_poll(_path text, _until bigint, _at bigint, _workflows text[], _holders text[], _run_workflows text[], _runs text[]) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; 
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, 2147483647)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN SELECT json_build_object(
    'workflows', ARRAY(
      SELECT json_strip_nulls(json_build_object(
        'hasWork', coalesce(
          (SELECT true FROM superstep_runs WHERE workflow = w.workflow AND (posted > inbox_read OR (due AND wakes_at IS NULL)) AND line IS NULL AND CASE WHEN posted > inbox_read THEN true ELSE due AND coalesce(due_at <= _at, true) END AND (holder IS NULL OR expires_at <= clock_timestamp())
  AND (shunned_at = length + posted AND w.claimer = ANY (shunned_by)) IS NOT TRUE ORDER BY priority DESC, created_at, id LIMIT 1),
          (SELECT true FROM superstep_runs WHERE workflow = w.workflow AND wakes_at <= _at AND CASE WHEN posted > inbox_read THEN true ELSE due AND coalesce(due_at <= _at, true) END AND (holder IS NULL OR expires_at <= clock_timestamp())
  AND (shunned_at = length + posted AND w.claimer = ANY (shunned_by)) IS NOT TRUE ORDER BY wakes_at LIMIT 1),
          false),
        'lines', ARRAY(WITH RECURSIVE lines (name) AS (
    SELECT (SELECT line FROM superstep_runs WHERE workflow = w.workflow AND line IS NOT NULL ORDER BY line LIMIT 1)
    UNION ALL SELECT (SELECT line FROM superstep_runs WHERE workflow = w.workflow AND line > name ORDER BY line LIMIT 1) FROM lines WHERE name IS NOT NULL
  ) SELECT name FROM lines WHERE name IS NOT NULL),
        'nextDueAt', (SELECT wakes_at FROM superstep_runs WHERE workflow = w.workflow AND wakes_at > _at AND posted = inbox_read ORDER BY wakes_at LIMIT 1),
        'oldestFinishedAt', (SELECT finished_at FROM superstep_runs WHERE workflow = w.workflow AND finished_at IS NOT NULL ORDER BY finished_at LIMIT 1)
      )) FROM unnest(_workflows, _holders) AS w (workflow, claimer)),
    'runs', ARRAY(
      SELECT (SELECT json_build_object('length', length, 'posted', posted, 'status', status, 'due', due,
          'hasMail', posted > inbox_read, 'isHeld', NOT (holder IS NULL OR expires_at <= clock_timestamp())) FROM superstep_runs WHERE workflow = w.workflow AND run_id = w.run_id LIMIT 1) FROM unnest(_run_workflows, _runs) AS w (workflow, run_id))
  ) INTO _result; END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      RETURN json_build_array(_now, _result)::text;
    END $$;

CREATE FUNCTION superstep_post(_path text, _until bigint, _workflow text, _run text, _position bigint, _text text) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; _id bigint; _is_free boolean; _is_in_row boolean;
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, 2147483647)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN UPDATE superstep_runs SET posted = _position, inbox = array_append(inbox, CASE
  WHEN pg_column_size(inbox) + octet_length(_text) <= 1200 THEN _text
  WHEN NOT EXISTS (SELECT FROM superstep_inbox WHERE run = id AND position = posted)
    THEN left(_text, 16) END),
      expires_at = CASE
        WHEN (holder IS NULL OR expires_at <= clock_timestamp()) AND posted = inbox_read
          AND NOT (due AND coalesce(due_at <= _now, true))
        THEN clock_timestamp() ELSE expires_at END
    WHERE workflow = _workflow AND run_id = _run AND posted + 1 = _position
    RETURNING id, (holder IS NULL OR expires_at <= clock_timestamp()), inbox[cardinality(inbox)] IS NOT DISTINCT FROM _text
    INTO _id, _is_free, _is_in_row;
    _result := to_json(FOUND);
    IF NOT _is_in_row THEN INSERT INTO superstep_inbox VALUES (_id, _position, _text); END IF;
    IF _is_free THEN PERFORM pg_notify('superstep_' || 'superstep_runs'::regclass::oid, _workflow); END IF; END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      RETURN json_build_array(_now, _result)::text;
    END $$;

CREATE FUNCTION superstep_purge(_path text, _until bigint, _workflow text, _finished_by bigint, _limit bigint) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; _ids bigint[];
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, 2147483647)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN _ids := ARRAY(
      SELECT id FROM superstep_runs
      WHERE workflow = _workflow AND finished_at <= _finished_by AND posted = inbox_read AND (holder IS NULL OR expires_at <= clock_timestamp())
      ORDER BY finished_at LIMIT _limit FOR UPDATE SKIP LOCKED);
    DELETE FROM superstep_runs WHERE id = ANY (_ids);
    _result := to_json(cardinality(_ids)); END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
      RETURN json_build_array(_now, _result)::text;
    END $$;

CREATE FUNCTION superstep_read(_path text, _until bigint, _workflow text, _run text, _from bigint, _to bigint, _limit bigint, _only text, _newest_first boolean) RETURNS TABLE(index bigint, checkpoint boolean, snapshot boolean, text text)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; 
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, 2147483647)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN IF _only = '' AND _newest_first = false THEN
      RETURN QUERY SELECT r.position, r.checkpoint, r.snapshot, r.text FROM superstep_records r
        WHERE run = (SELECT id FROM superstep_runs WHERE workflow = _workflow AND run_id = _run) AND r.position BETWEEN _from AND _to 
        ORDER BY r.position ASC LIMIT _limit;
    END IF;
IF _only = '' AND _newest_first = true THEN
      RETURN QUERY SELECT r.position, r.checkpoint, r.snapshot, r.text FROM superstep_records r
        WHERE run = (SELECT id FROM superstep_runs WHERE workflow = _workflow AND run_id = _run) AND r.position BETWEEN _from AND _to 
        ORDER BY r.position DESC LIMIT _limit;
    END IF;
IF _only = 'checkpoint' AND _newest_first = false THEN
      RETURN QUERY SELECT r.position, r.checkpoint, r.snapshot, r.text FROM superstep_records r
        WHERE run = (SELECT id FROM superstep_runs WHERE workflow = _workflow AND run_id = _run) AND r.position BETWEEN _from AND _to AND r.checkpoint
        ORDER BY r.position ASC LIMIT _limit;
    END IF;
IF _only = 'checkpoint' AND _newest_first = true THEN
      RETURN QUERY SELECT r.position, r.checkpoint, r.snapshot, r.text FROM superstep_records r
        WHERE run = (SELECT id FROM superstep_runs WHERE workflow = _workflow AND run_id = _run) AND r.position BETWEEN _from AND _to AND r.checkpoint
        ORDER BY r.position DESC LIMIT _limit;
    END IF;
IF _only = 'snapshot' AND _newest_first = false THEN
      RETURN QUERY SELECT r.position, r.checkpoint, r.snapshot, r.text FROM superstep_records r
        WHERE run = (SELECT id FROM superstep_runs WHERE workflow = _workflow AND run_id = _run) AND r.position BETWEEN _from AND _to AND r.snapshot
        ORDER BY r.position ASC LIMIT _limit;
    END IF;
IF _only = 'snapshot' AND _newest_first = true THEN
      RETURN QUERY SELECT r.position, r.checkpoint, r.snapshot, r.text FROM superstep_records r
        WHERE run = (SELECT id FROM superstep_runs WHERE workflow = _workflow AND run_id = _run) AND r.position BETWEEN _from AND _to AND r.snapshot
        ORDER BY r.position DESC LIMIT _limit;
    END IF; END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      
    END $$;

CREATE FUNCTION superstep_read_file(_path text, _until bigint, _workflow text, _run text, _digest text, _start integer, _size integer) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; 
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, 2147483647)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN SELECT json_build_array(
      octet_length(bytes), encode(substring(bytes FROM _start + 1 FOR _size), 'base64'))
    INTO _result FROM superstep_files
    WHERE run = (SELECT id FROM superstep_runs WHERE workflow = _workflow AND run_id = _run) AND digest = _digest; END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      RETURN json_build_array(_now, _result)::text;
    END $$;

CREATE FUNCTION superstep_relist(_id bigint, _tags text[], _settled text[], _asked text[], _asked_at bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$ 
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
  END $$;

CREATE FUNCTION superstep_renew(_path text, _until bigint, _workflow text, _runs text[], _holder text, _ttl double precision, _patience integer) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; _ids bigint[];
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, 2147483647)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN IF _patience IS NULL THEN
      _ids := ARRAY(SELECT (SELECT id FROM superstep_runs
  WHERE workflow = _workflow AND run_id = wanted AND holder = _holder FOR NO KEY UPDATE SKIP LOCKED) FROM unnest(_runs) wanted);
    ELSE
      _set := set_config('lock_timeout', _patience::text, true);
      _ids := ARRAY(SELECT (SELECT id FROM superstep_runs
  WHERE workflow = _workflow AND run_id = wanted AND holder = _holder FOR NO KEY UPDATE) FROM unnest(_runs) wanted);
    END IF;
    WITH renewed AS (
      UPDATE superstep_runs r SET expires_at = clock_timestamp() + _ttl * 2 ^ least(takeovers, 5) * interval '1 millisecond' WHERE id = ANY (_ids)
      RETURNING run_id AS "runId", posted, CASE WHEN r.posted > greatest(r.inbox_read, 0) THEN ARRAY(
    SELECT coalesce(
      (SELECT text FROM superstep_inbox WHERE run = r.id AND position = base + n), in_row)
    FROM greatest(r.inbox_read, 0) base,
      unnest(r.inbox[base - r.inbox_read + 1:]) WITH ORDINALITY AS entry (in_row, n)
  ) ELSE '{}' END AS inbox
    ), missed AS (
      SELECT wanted, (SELECT id FROM superstep_runs
  WHERE workflow = _workflow AND run_id = wanted AND holder = _holder ) IS NULL AS is_lost
      FROM unnest(_runs, _ids) AS one (wanted, locked) WHERE locked IS NULL
    ) SELECT json_build_object(
      'mail', ARRAY(SELECT to_json(renewed) FROM renewed WHERE inbox <> '{}'),
      'lost', ARRAY(SELECT wanted FROM missed WHERE is_lost),
      'busy', ARRAY(SELECT wanted FROM missed WHERE NOT is_lost)
    ) INTO _result; END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      RETURN json_build_array(_now, _result)::text;
    END $$;

CREATE FUNCTION superstep_swap(_path text, _until bigint, _names text[], _expected text[], _texts text[], _keep_ms bigint[]) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; _one record; _drops_at bigint;
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, 2147483647)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN FOR _one IN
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
      ORDER BY drops_at LIMIT 500 FOR UPDATE SKIP LOCKED));
    _result := to_json(_texts); END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      RETURN json_build_array(_now, _result)::text;
    END $$;

CREATE FUNCTION superstep_truncate(_path text, _until bigint, _workflow text, _run text, _before bigint) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; 
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, 2147483647)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN DELETE FROM superstep_records WHERE run = (SELECT id FROM superstep_runs WHERE workflow = _workflow AND run_id = _run) AND position < _before; END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
      RETURN json_build_array(_now, _result)::text;
    END $$;

CREATE FUNCTION superstep_unlist() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    AS $$ BEGIN
    PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA), true);
    UPDATE superstep_runs SET listing = NULL, due_at = NULL, wakes_at = NULL, line = NULL
      WHERE id = NEW.id;
    DELETE FROM superstep_tags WHERE id = NEW.id;
    DELETE FROM superstep_requests WHERE run = NEW.id;
    RETURN NULL;
  END $$;

CREATE FUNCTION superstep_write(_path text, _until bigint, _creates jsonb, _appends jsonb, _releases jsonb, _texts text, _patience integer) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'pg_catalog'
    SET lock_timeout TO '0'
    AS $$ DECLARE _now bigint; _set text; _result json; _lines text[] := string_to_array(_texts, chr(10)); _row record;
    _won integer[] := '{}'; _busy integer[] := '{}';
    BEGIN
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      _set := set_config('lock_timeout', least(_until - _now, 2147483647)::text, true)
        || set_config('search_path', _path, true);
      <<work>> BEGIN IF _creates IS NOT NULL THEN IF _patience IS NOT NULL THEN
    LOCK TABLE superstep_runs, superstep_records, superstep_tags IN ROW EXCLUSIVE MODE;
    _set := set_config('lock_timeout', _patience::text, true);
  END IF;
  FOR _row IN
    WITH given AS MATERIALIZED (
      SELECT * FROM jsonb_to_recordset(_creates) AS w (n integer, workflow text COLLATE "C", run_id text COLLATE "C", holder text COLLATE "C", index bigint, checkpoint boolean, snapshot boolean, at bigint, status text COLLATE "C", asking boolean, due boolean, due_at bigint, line text COLLATE "C", listing text COLLATE "C", tags text[], asked text[], ttl float8, priority integer)
      WHERE (SELECT id FROM superstep_runs WHERE workflow = w.workflow AND run_id = w.run_id ) IS NULL
    ), made AS (
      INSERT INTO superstep_runs (workflow, run_id, status, asking, due, due_at, wakes_at, holder,
        expires_at, created_at, updated_at, priority, line, listing, marked)
      SELECT workflow, run_id, status, asking, due, due_at, due_at, holder,
        clock_timestamp() + coalesce(ttl, 0) * 2 ^ least(0, 5) * interval '1 millisecond', at, at, coalesce(priority, 0), line, listing, 1
      FROM given ON CONFLICT (workflow, run_id) DO NOTHING RETURNING id, workflow, run_id
    ), won AS (SELECT * FROM made JOIN given USING (workflow, run_id)),
    recorded AS (INSERT INTO superstep_records
    (run, position, checkpoint, snapshot, text)
  SELECT id, index, checkpoint, snapshot, _lines[n] FROM won),
    tagged AS (INSERT INTO superstep_tags SELECT id, at, workflow, unnest(tags) FROM won)
    SELECT n, id, at, asked, CASE WHEN holder IS NULL THEN pg_notify('superstep_' || 'superstep_runs'::regclass::oid, workflow) END FROM won
  LOOP
    _won := _won || _row.n;
    IF _row.asked IS NOT NULL THEN
      PERFORM superstep_relist(_row.id, NULL, NULL, _row.asked, ARRAY[_row.at]);
    END IF;
  END LOOP; END IF;
    IF _appends IS NOT NULL THEN FOR _row IN
    WITH locked AS MATERIALIZED (
  SELECT *, (SELECT id FROM superstep_runs WHERE workflow = w.workflow AND run_id = w.run_id FOR NO KEY UPDATE SKIP LOCKED) AS id
  FROM jsonb_to_recordset(_appends) AS w (n integer, workflow text COLLATE "C", run_id text COLLATE "C", holder text COLLATE "C", index bigint, checkpoint boolean, snapshot boolean, at bigint, status text COLLATE "C", asking boolean, due boolean, due_at bigint, line text COLLATE "C", listing text COLLATE "C", tags text[], asked text[], settled text[], inbox_read bigint, has_progressed boolean, releases boolean)), won AS (
      UPDATE superstep_runs r SET length = r.length + 1, marked = r.length + 1, updated_at = w.at,
  status = w.status, asking = w.asking, due = w.due, due_at = w.due_at, line = w.line,
  wakes_at = CASE WHEN w.due_at = r.due_at THEN r.wakes_at ELSE w.due_at END,
  inbox = CASE WHEN w.inbox_read > r.inbox_read
    THEN r.inbox[w.inbox_read - r.inbox_read + 1:] ELSE r.inbox END,
  inbox_read = greatest(r.inbox_read, least(w.inbox_read, r.posted)),
  listing = CASE WHEN r.listing IS NOT NULL THEN coalesce(w.listing, r.listing) END,
  takeovers = CASE WHEN w.has_progressed THEN 0 ELSE r.takeovers END,
  holder = CASE WHEN w.releases THEN NULL ELSE r.holder END,
  expires_at = CASE WHEN w.releases THEN clock_timestamp() ELSE r.expires_at END
      FROM locked w WHERE r.id = ANY (ARRAY[w.id]) AND r.holder = w.holder AND r.length = w.index
      RETURNING w.n, w.id, w.index, w.checkpoint, w.snapshot, w.at, w.asked, w.settled, r.inbox_read,
        CASE WHEN r.listing IS NOT NULL THEN w.tags END AS tags
    ), recorded AS (INSERT INTO superstep_records
    (run, position, checkpoint, snapshot, text)
  SELECT id, index, checkpoint, snapshot, _lines[n] FROM won),
    dropped AS (
      DELETE FROM superstep_inbox USING won
      WHERE won.inbox_read > 0 AND run = ANY (ARRAY[won.id]) AND position <= won.inbox_read
    )
    SELECT n, id, at, tags, settled, asked FROM won
    UNION ALL SELECT n, NULL, NULL, NULL, NULL, NULL FROM locked w WHERE w.id IS NULL AND (SELECT id FROM superstep_runs WHERE workflow = w.workflow AND run_id = w.run_id ) IS NOT NULL
  LOOP
    IF _row.id IS NULL THEN _busy := _busy || _row.n; ELSE _won := _won || _row.n; END IF;
    IF coalesce(_row.tags, _row.settled, _row.asked) IS NOT NULL THEN
      PERFORM superstep_relist(_row.id, _row.tags, _row.settled, _row.asked, ARRAY[_row.at]);
    END IF;
  END LOOP; END IF;
    IF _releases IS NOT NULL THEN WITH locked AS MATERIALIZED (
  SELECT *, (SELECT id FROM superstep_runs WHERE workflow = w.workflow AND run_id = w.run_id FOR NO KEY UPDATE SKIP LOCKED) AS id
  FROM jsonb_to_recordset(_releases) AS w (n integer, workflow text COLLATE "C", run_id text COLLATE "C", holder text COLLATE "C", shun boolean)), released AS (
    UPDATE superstep_runs r SET holder = NULL, expires_at = clock_timestamp(),
      shunned_at = CASE WHEN w.shun THEN r.length + r.posted ELSE r.shunned_at END,
      shunned_by = CASE WHEN w.shun THEN (w.holder || array_remove(
  CASE WHEN r.shunned_at = r.length + r.posted THEN r.shunned_by END, w.holder))[:64]
        ELSE r.shunned_by END
    FROM locked w WHERE r.id = ANY (ARRAY[w.id]) AND r.holder = w.holder
  ) SELECT _busy || ARRAY(SELECT n FROM locked w WHERE w.id IS NULL AND (SELECT id FROM superstep_runs WHERE workflow = w.workflow AND run_id = w.run_id ) IS NOT NULL) INTO _busy; END IF;
    _result := json_build_object('won', _won, 'busy', _busy); END;
      _now := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint;
  IF _now >= _until THEN
    RAISE 'the statement ran out of time' USING ERRCODE = 'SS001', DETAIL = _now;
  END IF;
      RETURN json_build_array(_now, _result)::text;
    END $$;

CREATE TABLE superstep_cells (
    name text NOT NULL COLLATE pg_catalog."C",
    text text NOT NULL,
    drops_at bigint
)
WITH (fillfactor='50');

CREATE TABLE superstep_file_totals (
    run bigint NOT NULL,
    size bigint NOT NULL
);

CREATE TABLE superstep_files (
    run bigint NOT NULL,
    digest text NOT NULL COLLATE pg_catalog."C",
    bytes bytea NOT NULL
);
ALTER TABLE ONLY superstep_files ALTER COLUMN bytes SET STORAGE EXTERNAL;

CREATE TABLE superstep_inbox (
    run bigint NOT NULL,
    "position" bigint NOT NULL,
    text text NOT NULL
);

CREATE TABLE superstep_records (
    run bigint NOT NULL,
    "position" bigint NOT NULL,
    checkpoint boolean NOT NULL,
    snapshot boolean NOT NULL,
    text text NOT NULL
);

CREATE TABLE superstep_request_tags (
    id bigint NOT NULL,
    created_at bigint NOT NULL,
    workflow text NOT NULL COLLATE pg_catalog."C",
    tag text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE superstep_requests (
    id bigint NOT NULL,
    run bigint NOT NULL,
    created_at bigint NOT NULL,
    workflow text NOT NULL COLLATE pg_catalog."C",
    request_id text NOT NULL COLLATE pg_catalog."C"
);

ALTER TABLE superstep_requests ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME superstep_requests_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE superstep_runs (
    id bigint NOT NULL,
    workflow text NOT NULL COLLATE pg_catalog."C",
    run_id text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL,
    asking boolean NOT NULL,
    due boolean NOT NULL,
    length bigint DEFAULT 1 NOT NULL,
    posted bigint DEFAULT 0 NOT NULL,
    inbox_read bigint DEFAULT 0 NOT NULL,
    inbox text[] DEFAULT '{}'::text[] NOT NULL,
    holder text,
    expires_at timestamp with time zone NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    priority integer DEFAULT 0 NOT NULL,
    takeovers integer DEFAULT 0 NOT NULL,
    marked bigint DEFAULT 0 NOT NULL,
    due_at bigint,
    wakes_at bigint,
    finished_at bigint GENERATED ALWAYS AS (
CASE
    WHEN (status = ANY (ARRAY['IDLE'::text, 'CANCELLED'::text])) THEN updated_at
    ELSE NULL::bigint
END) STORED,
    line text COLLATE pg_catalog."C",
    shunned_at bigint,
    shunned_by text[],
    listing text
)
WITH (fillfactor='70');

ALTER TABLE superstep_runs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME superstep_runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE superstep_schema (
    version integer NOT NULL
);

CREATE TABLE superstep_tags (
    id bigint NOT NULL,
    created_at bigint NOT NULL,
    workflow text NOT NULL COLLATE pg_catalog."C",
    tag text NOT NULL COLLATE pg_catalog."C"
);

INSERT INTO superstep_file_totals VALUES (10, 11);

INSERT INTO superstep_files VALUES (10, 'a7937b64b8caa58f03721bb6bacf5c78cb235febe0e70b1b84cd99541461a08e', '\x6669727374');
INSERT INTO superstep_files VALUES (10, '16367aacb67a4a017c8da8ab95682ccb390863780f7114dda0a0e0c55644c7c4', '\x7365636f6e64');

INSERT INTO superstep_records VALUES (1, 0, true, true, '{"format":2,"sum":2176359614,"body":{"index":0,"at":1735686000000,"checkpoint":{"kind":"entry","iteration":0},"changes":[{"op":"start","tokens":"uX2C1ZxT"},{"op":"input","to":"list","value":"go","handler":"handle","stamp":"7gh0Fw"}],"snapshot":{"shape":{"nodes":[{"id":"list"},{"id":"child","child":{"nodes":[{"id":"nap"},{"id":"output"}],"edges":[{"kind":"edge","from":"nap","to":"output"}]}},{"id":"output"}],"edges":[{"kind":"map","from":"list","worker":"child","to":"output","onError":"fail"}]},"durable":true,"createdAt":1735686000000,"metadata":[],"labels":[],"inputDigest":"zbyioeXklrtBFbo1","status":"IDLE","due":false,"notes":[],"warnings":[],"answered":[],"receipts":[],"spans":[],"isRestReported":false,"unattended":0,"seq":0,"restSeq":0,"inboxRead":0,"flow":{"iteration":0,"countedFrom":0,"tick":0,"messages":[],"queued":[],"joins":[],"batches":[],"state":[],"local":[],"requests":[],"children":[],"outputs":[]}}}}');
INSERT INTO superstep_records VALUES (1, 1, true, false, '{"format":2,"sum":2500070551,"body":{"index":1,"at":1735686000000,"checkpoint":{"kind":"superstep","iteration":1,"previous":0},"changes":[{"op":"route","deliveries":[{"to":"list","message":0,"handler":"handle"}]},{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":[1,2,3]}]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (1, 2, false, false, '{"format":2,"sum":679495559,"body":{"index":2,"at":1735686000000,"changes":[{"op":"route","deliveries":[{"to":"child","message":0,"slot":["2.0",0],"element":1},{"to":"child","message":0,"slot":["2.0",1],"element":2},{"to":"child","message":0,"slot":["2.0",2],"element":3}],"batches":[{"id":"2.0","worker":"child","target":"output","collect":false,"size":3}]},{"op":"spawn","child":"2.0.child","node":"child"},{"op":"input","to":"nap","value":1,"in":["2.0.child"]},{"op":"route","deliveries":[{"to":"nap","message":0}],"in":["2.0.child"]},{"op":"step","delivery":0,"name":"key","value":"af657678ee21be0ea7a127297db098a6","in":["2.0.child"]}]}}');
INSERT INTO superstep_records VALUES (1, 3, false, false, '{"format":2,"sum":1662110896,"body":{"index":3,"at":1735686000000,"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"awaits":["ctx.sleep() 1"],"requests":[{"value":null,"isTimer":true,"delayMs":3600000,"id":"d48f899c-5d4c-4cce-bbec-2f49863c03aa","step":"ctx.sleep() 1"}]},"in":["2.0.child"]},{"op":"commit","now":1735686000000,"in":["2.0.child"]},{"op":"surface","slots":[["2.0",0]],"in":["2.0.child"]},{"op":"finish","delivery":0,"effects":{"ms":0,"child":"2.0.child"}}]}}');
INSERT INTO superstep_records VALUES (1, 4, false, false, '{"format":2,"sum":1176011376,"body":{"index":4,"at":1735686000000,"changes":[{"op":"spawn","child":"2.1.child","node":"child"},{"op":"input","to":"nap","value":2,"in":["2.1.child"]},{"op":"route","deliveries":[{"to":"nap","message":0}],"in":["2.1.child"]},{"op":"step","delivery":0,"name":"key","value":"1a4c114ef1cbe35ba8d33a608a9a6ecb","in":["2.1.child"]}]}}');
INSERT INTO superstep_records VALUES (1, 5, false, false, '{"format":2,"sum":806412004,"body":{"index":5,"at":1735686000000,"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"awaits":["ctx.sleep() 1"],"requests":[{"value":null,"isTimer":true,"delayMs":7200000,"id":"b9a40059-d9c9-4068-a0ad-61ce8600f4f2","step":"ctx.sleep() 1"}]},"in":["2.1.child"]},{"op":"commit","now":1735686000000,"in":["2.1.child"]},{"op":"surface","slots":[["2.0",1]],"in":["2.1.child"]},{"op":"finish","delivery":1,"effects":{"ms":0,"child":"2.1.child"}}]}}');
INSERT INTO superstep_records VALUES (1, 6, false, false, '{"format":2,"sum":816235254,"body":{"index":6,"at":1735686000000,"changes":[{"op":"spawn","child":"2.2.child","node":"child"},{"op":"input","to":"nap","value":3,"in":["2.2.child"]},{"op":"route","deliveries":[{"to":"nap","message":0}],"in":["2.2.child"]},{"op":"step","delivery":0,"name":"key","value":"1ebb6b04b2f99b863e2bfbc5030e0fb3","in":["2.2.child"]}]}}');
INSERT INTO superstep_records VALUES (1, 7, true, false, '{"format":2,"sum":1775917185,"body":{"index":7,"at":1735686000000,"checkpoint":{"kind":"superstep","iteration":2,"previous":1},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"awaits":["ctx.sleep() 1"],"requests":[{"value":null,"isTimer":true,"delayMs":10800000,"id":"e042c1be-3f33-48dc-876e-76fb39eb7b0d","step":"ctx.sleep() 1"}]},"in":["2.2.child"]},{"op":"commit","now":1735686000000,"in":["2.2.child"]},{"op":"surface","slots":[["2.0",2]],"in":["2.2.child"]},{"op":"finish","delivery":2,"effects":{"ms":0,"child":"2.2.child"}},{"op":"commit"},{"op":"stop","status":"SLEEPING"}]}}');
INSERT INTO superstep_records VALUES (1, 8, false, false, '{"format":2,"sum":3233923825,"body":{"index":8,"at":1735689600000,"changes":[{"op":"start"}]}}');
INSERT INTO superstep_records VALUES (1, 9, true, false, '{"format":2,"sum":1407087734,"body":{"index":9,"at":1735689600000,"checkpoint":{"kind":"timers","iteration":2,"previous":7},"changes":[{"op":"answer","answers":[["d48f899c-5d4c-4cce-bbec-2f49863c03aa",null,{"endedBy":"clock"}]]}]}}');
INSERT INTO superstep_records VALUES (1, 10, false, false, '{"format":2,"sum":1273983999,"body":{"index":10,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"child","answers":[0]}]}]}}');
INSERT INTO superstep_records VALUES (1, 11, false, false, '{"format":2,"sum":4138971133,"body":{"index":11,"at":1735689600000,"changes":[{"op":"answer","answers":[["d48f899c-5d4c-4cce-bbec-2f49863c03aa",null,{"endedBy":"clock"}]],"in":["2.0.child"]},{"op":"route","deliveries":[{"to":"nap","answers":[0]}],"in":["2.0.child"]},{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":1}]},"in":["2.0.child"]},{"op":"commit","in":["2.0.child"]}]}}');
INSERT INTO superstep_records VALUES (1, 12, true, false, '{"format":2,"sum":3493756980,"body":{"index":12,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":3,"previous":9},"changes":[{"op":"route","deliveries":[{"to":"output","message":0,"handler":"handle"}],"in":["2.0.child"]},{"op":"finish","delivery":0,"effects":{"ms":0,"outputs":[1]},"in":["2.0.child"]},{"op":"commit","in":["2.0.child"]},{"op":"finish","delivery":0,"effects":{"ms":0,"child":"2.0.child"}},{"op":"commit"},{"op":"stop","status":"SLEEPING"}]}}');
INSERT INTO superstep_records VALUES (2, 0, true, true, '{"format":2,"sum":4156834414,"body":{"index":0,"at":1735689600000,"checkpoint":{"kind":"entry","iteration":0},"changes":[{"op":"start","tokens":"Vd6miSEn"},{"op":"input","to":"remind","value":"go","handler":"handle","stamp":"7gh0Fw"}],"snapshot":{"shape":{"nodes":[{"id":"remind"},{"id":"output"}],"edges":[{"kind":"edge","from":"remind","to":"output"}]},"durable":true,"createdAt":1735689600000,"metadata":[],"labels":[],"inputDigest":"zbyioeXklrtBFbo1","status":"IDLE","due":false,"notes":[],"warnings":[],"answered":[],"receipts":[],"spans":[],"isRestReported":false,"unattended":0,"seq":0,"restSeq":0,"inboxRead":0,"flow":{"iteration":0,"countedFrom":0,"tick":0,"messages":[],"queued":[],"joins":[],"batches":[],"state":[],"local":[],"requests":[],"children":[],"outputs":[]}}}}');
INSERT INTO superstep_records VALUES (2, 1, true, false, '{"format":2,"sum":1178576993,"body":{"index":1,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":1,"previous":0},"changes":[{"op":"route","deliveries":[{"to":"remind","message":0,"handler":"handle"}]},{"op":"finish","delivery":0,"effects":{"ms":0,"requests":[{"id":"7ee932a5-4a3a-4bcb-a40e-48233da57551","value":"reminder","isTimer":true,"key":"remind","delayMs":3600000}]}},{"op":"commit","now":1735689600000},{"op":"stop","status":"SLEEPING"}]}}');
INSERT INTO superstep_records VALUES (6, 10, true, false, '{"format":2,"sum":2838581843,"body":{"index":10,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":2,"previous":8},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"awaits":["ctx.ask(key name) 1"],"requests":[{"value":"name","key":"name","delayMs":10800000,"id":"c971d340-5b35-4222-89f1-f20a4cb51025","step":"ctx.ask(key name) 1","schema":"{\"type\":\"string\"}"}]}},{"op":"commit","now":1735689600000},{"op":"stop","status":"IDLE_WITH_PENDING_REQUESTS"}]}}');
INSERT INTO superstep_records VALUES (3, 0, true, true, '{"format":2,"sum":4076115679,"body":{"index":0,"at":1735689600000,"checkpoint":{"kind":"entry","iteration":0},"changes":[{"op":"start","tokens":"EMzkxuEO"},{"op":"input","to":"approve","value":"go","handler":"handle","stamp":"7gh0Fw"}],"snapshot":{"shape":{"nodes":[{"id":"approve"},{"id":"output"}],"edges":[{"kind":"edge","from":"approve","to":"output"}]},"durable":true,"createdAt":1735689600000,"metadata":[],"labels":[],"inputDigest":"zbyioeXklrtBFbo1","status":"IDLE","due":false,"notes":[],"warnings":[],"answered":[],"receipts":[],"spans":[],"isRestReported":false,"unattended":0,"seq":0,"restSeq":0,"inboxRead":0,"flow":{"iteration":0,"countedFrom":0,"tick":0,"messages":[],"queued":[],"joins":[],"batches":[],"state":[],"local":[],"requests":[],"children":[],"outputs":[]}}}}');
INSERT INTO superstep_records VALUES (3, 1, true, false, '{"format":2,"sum":4264182459,"body":{"index":1,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":1,"previous":0},"changes":[{"op":"route","deliveries":[{"to":"approve","message":0,"handler":"handle"}]},{"op":"finish","delivery":0,"effects":{"ms":0,"requests":[{"id":"8c3b9a66-d993-4f2e-b44c-808fa3a30d88","value":"approval","key":"approval","delayMs":7200000}]}},{"op":"commit","now":1735689600000},{"op":"stop","status":"IDLE_WITH_PENDING_REQUESTS"}]}}');
INSERT INTO superstep_records VALUES (4, 0, true, true, '{"format":2,"sum":1022172147,"body":{"index":0,"at":1735689600000,"checkpoint":{"kind":"entry","iteration":0},"changes":[{"op":"start","tokens":"3AC4je9s"},{"op":"input","to":"ask","value":"go","handler":"handle","stamp":"7gh0Fw"}],"snapshot":{"shape":{"nodes":[{"id":"ask"},{"id":"output"}],"edges":[{"kind":"edge","from":"ask","to":"output"}]},"durable":true,"createdAt":1735689600000,"metadata":[],"labels":[],"inputDigest":"zbyioeXklrtBFbo1","status":"IDLE","due":false,"notes":[],"warnings":[],"answered":[],"receipts":[],"spans":[],"isRestReported":false,"unattended":0,"seq":0,"restSeq":0,"inboxRead":0,"flow":{"iteration":0,"countedFrom":0,"tick":0,"messages":[],"queued":[],"joins":[],"batches":[],"state":[],"local":[],"requests":[],"children":[],"outputs":[]}}}}');
INSERT INTO superstep_records VALUES (4, 1, false, false, '{"format":2,"sum":1510980849,"body":{"index":1,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"ask","message":0,"handler":"handle"}]},{"op":"step","delivery":0,"name":"key","value":"62ea0e8d9e79697bb7c9c93be7aa67b1"}]}}');
INSERT INTO superstep_records VALUES (4, 2, true, false, '{"format":2,"sum":2716095873,"body":{"index":2,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":1,"previous":0},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"awaits":["ctx.ask(key name) 1"],"requests":[{"value":"name","key":"name","delayMs":10800000,"id":"2f66c764-8d18-43da-9f2c-0bd7329d3510","step":"ctx.ask(key name) 1","schema":"{\"type\":\"string\"}"}]}},{"op":"commit","now":1735689600000},{"op":"stop","status":"IDLE_WITH_PENDING_REQUESTS"}]}}');
INSERT INTO superstep_records VALUES (5, 0, true, true, '{"format":2,"sum":1103319499,"body":{"index":0,"at":1735689600000,"checkpoint":{"kind":"entry","iteration":0},"changes":[{"op":"start","tokens":"wkabEY0k"},{"op":"input","to":"child","value":"go","handler":"handle","stamp":"7gh0Fw"}],"snapshot":{"shape":{"nodes":[{"id":"child","child":{"nodes":[{"id":"approve"},{"id":"output"}],"edges":[{"kind":"edge","from":"approve","to":"output"}]}},{"id":"output"}],"edges":[{"kind":"edge","from":"child","to":"output"}]},"durable":true,"createdAt":1735689600000,"metadata":[],"labels":[],"inputDigest":"zbyioeXklrtBFbo1","status":"IDLE","due":false,"notes":[],"warnings":[],"answered":[],"receipts":[],"spans":[],"isRestReported":false,"unattended":0,"seq":0,"restSeq":0,"inboxRead":0,"flow":{"iteration":0,"countedFrom":0,"tick":0,"messages":[],"queued":[],"joins":[],"batches":[],"state":[],"local":[],"requests":[],"children":[],"outputs":[]}}}}');
INSERT INTO superstep_records VALUES (5, 1, true, false, '{"format":2,"sum":3272645504,"body":{"index":1,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":1,"previous":0},"changes":[{"op":"route","deliveries":[{"to":"child","message":0,"handler":"handle"}]},{"op":"spawn","child":"1.0.child","node":"child"},{"op":"input","to":"approve","value":"go","handler":"handle","stamp":"7gh0Fw","in":["1.0.child"]},{"op":"route","deliveries":[{"to":"approve","message":0,"handler":"handle"}],"in":["1.0.child"]},{"op":"finish","delivery":0,"effects":{"ms":0,"requests":[{"id":"001e91a2-7df5-4f43-a841-734a1990669f","value":"approval","key":"approval","delayMs":7200000}]},"in":["1.0.child"]},{"op":"commit","now":1735689600000,"in":["1.0.child"]},{"op":"surface","slots":[null],"in":["1.0.child"]},{"op":"finish","delivery":0,"effects":{"ms":0,"child":"1.0.child"}},{"op":"commit"},{"op":"stop","status":"IDLE_WITH_PENDING_REQUESTS"}]}}');
INSERT INTO superstep_records VALUES (6, 0, true, true, '{"format":2,"sum":3222650329,"body":{"index":0,"at":1735689600000,"checkpoint":{"kind":"entry","iteration":0},"changes":[{"op":"start","tokens":"bSlYtO4h"},{"op":"input","to":"book","value":"go","handler":"handle","stamp":"7gh0Fw"}],"snapshot":{"shape":{"nodes":[{"id":"book"},{"id":"confirm"},{"id":"output"}],"edges":[{"kind":"edge","from":"book","to":"confirm"},{"kind":"edge","from":"confirm","to":"output"}]},"durable":true,"createdAt":1735689600000,"metadata":[],"labels":[],"inputDigest":"zbyioeXklrtBFbo1","status":"IDLE","due":false,"notes":[],"warnings":[],"answered":[],"receipts":[],"spans":[],"isRestReported":false,"unattended":0,"seq":0,"restSeq":0,"inboxRead":0,"flow":{"iteration":0,"countedFrom":0,"tick":0,"messages":[],"queued":[],"joins":[],"batches":[],"state":[],"local":[],"requests":[],"children":[],"outputs":[]}}}}');
INSERT INTO superstep_records VALUES (6, 1, false, false, '{"format":2,"sum":4293674866,"body":{"index":1,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"book","message":0,"handler":"handle"}]},{"op":"undoable","delivery":0,"key":"36e9ba7ac975b071139d332afc558caa","value":"flight"}]}}');
INSERT INTO superstep_records VALUES (6, 2, false, false, '{"format":2,"sum":2422151986,"body":{"index":2,"at":1735689600000,"changes":[{"op":"step","delivery":0,"name":"flight","undo":"36e9ba7ac975b071139d332afc558caa","value":"36e9ba7ac975b071139d332afc558caa"}]}}');
INSERT INTO superstep_records VALUES (6, 3, false, false, '{"format":2,"sum":2741874293,"body":{"index":3,"at":1735689600000,"changes":[{"op":"undoable","delivery":0,"key":"d16ff99032710c29260855a6761cfb00","value":"car"}]}}');
INSERT INTO superstep_records VALUES (6, 4, false, false, '{"format":2,"sum":655306257,"body":{"index":4,"at":1735689600000,"changes":[{"op":"step","delivery":0,"name":"car","undo":"d16ff99032710c29260855a6761cfb00","error":{"message":"No cars.","name":"Error","stack":"Error"}}]}}');
INSERT INTO superstep_records VALUES (6, 5, false, false, '{"format":2,"sum":5961861,"body":{"index":5,"at":1735689600000,"changes":[{"op":"handled","delivery":0,"names":["car"]}]}}');
INSERT INTO superstep_records VALUES (6, 6, false, false, '{"format":2,"sum":98000354,"body":{"index":6,"at":1735689600000,"changes":[{"op":"undoable","delivery":0,"key":"99bc5c55c68750f175853235bbcae8cc","value":"hotel"}]}}');
INSERT INTO superstep_records VALUES (6, 7, false, false, '{"format":2,"sum":2212499852,"body":{"index":7,"at":1735689600000,"changes":[{"op":"step","delivery":0,"name":"hotel","undo":"99bc5c55c68750f175853235bbcae8cc","value":"99bc5c55c68750f175853235bbcae8cc"}]}}');
INSERT INTO superstep_records VALUES (6, 8, true, false, '{"format":2,"sum":3584257161,"body":{"index":8,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":1,"previous":0},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":"booked"}]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (6, 9, false, false, '{"format":2,"sum":532902157,"body":{"index":9,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"confirm","message":0,"handler":"handle"}]},{"op":"step","delivery":0,"name":"key","value":"57976ba2c8ba99e8c1222ad05ba25d99"}]}}');
INSERT INTO superstep_records VALUES (7, 0, true, true, '{"format":2,"sum":3222650329,"body":{"index":0,"at":1735689600000,"checkpoint":{"kind":"entry","iteration":0},"changes":[{"op":"start","tokens":"bSlYtO4h"},{"op":"input","to":"book","value":"go","handler":"handle","stamp":"7gh0Fw"}],"snapshot":{"shape":{"nodes":[{"id":"book"},{"id":"confirm"},{"id":"output"}],"edges":[{"kind":"edge","from":"book","to":"confirm"},{"kind":"edge","from":"confirm","to":"output"}]},"durable":true,"createdAt":1735689600000,"metadata":[],"labels":[],"inputDigest":"zbyioeXklrtBFbo1","status":"IDLE","due":false,"notes":[],"warnings":[],"answered":[],"receipts":[],"spans":[],"isRestReported":false,"unattended":0,"seq":0,"restSeq":0,"inboxRead":0,"flow":{"iteration":0,"countedFrom":0,"tick":0,"messages":[],"queued":[],"joins":[],"batches":[],"state":[],"local":[],"requests":[],"children":[],"outputs":[]}}}}');
INSERT INTO superstep_records VALUES (7, 1, false, false, '{"format":2,"sum":3003878199,"body":{"index":1,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"book","message":0,"handler":"handle"}]},{"op":"undoable","delivery":0,"key":"7e60f560f786b35d3a3b60d41838e5ff","value":"flight"}]}}');
INSERT INTO superstep_records VALUES (7, 2, false, false, '{"format":2,"sum":4051741675,"body":{"index":2,"at":1735689600000,"changes":[{"op":"step","delivery":0,"name":"flight","undo":"7e60f560f786b35d3a3b60d41838e5ff","value":"7e60f560f786b35d3a3b60d41838e5ff"}]}}');
INSERT INTO superstep_records VALUES (7, 3, false, false, '{"format":2,"sum":3645100390,"body":{"index":3,"at":1735689600000,"changes":[{"op":"undoable","delivery":0,"key":"44080b47cc733d5c8a29a3cab3fe7e15","value":"car"}]}}');
INSERT INTO superstep_records VALUES (7, 4, false, false, '{"format":2,"sum":2492547584,"body":{"index":4,"at":1735689600000,"changes":[{"op":"step","delivery":0,"name":"car","undo":"44080b47cc733d5c8a29a3cab3fe7e15","error":{"message":"No cars.","name":"Error","stack":"Error"}}]}}');
INSERT INTO superstep_records VALUES (7, 5, false, false, '{"format":2,"sum":5961861,"body":{"index":5,"at":1735689600000,"changes":[{"op":"handled","delivery":0,"names":["car"]}]}}');
INSERT INTO superstep_records VALUES (7, 6, false, false, '{"format":2,"sum":3392583644,"body":{"index":6,"at":1735689600000,"changes":[{"op":"undoable","delivery":0,"key":"000bc0806da29bf22613410676b9aef3","value":"hotel"}]}}');
INSERT INTO superstep_records VALUES (7, 7, false, false, '{"format":2,"sum":370552131,"body":{"index":7,"at":1735689600000,"changes":[{"op":"step","delivery":0,"name":"hotel","undo":"000bc0806da29bf22613410676b9aef3","value":"000bc0806da29bf22613410676b9aef3"}]}}');
INSERT INTO superstep_records VALUES (7, 8, true, false, '{"format":2,"sum":3584257161,"body":{"index":8,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":1,"previous":0},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":"booked"}]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (7, 9, false, false, '{"format":2,"sum":3655735917,"body":{"index":9,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"confirm","message":0,"handler":"handle"}]},{"op":"step","delivery":0,"name":"key","value":"99ddec879212027dea22051ca24c4db6"}]}}');
INSERT INTO superstep_records VALUES (7, 10, true, false, '{"format":2,"sum":3247568171,"body":{"index":10,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":2,"previous":8},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"awaits":["ctx.ask(key name) 1"],"requests":[{"value":"name","key":"name","delayMs":10800000,"id":"f524e86a-e023-45c6-983c-43924491e507","step":"ctx.ask(key name) 1","schema":"{\"type\":\"string\"}"}]}},{"op":"commit","now":1735689600000},{"op":"stop","status":"IDLE_WITH_PENDING_REQUESTS"}]}}');
INSERT INTO superstep_records VALUES (8, 0, true, true, '{"format":2,"sum":1994355667,"body":{"index":0,"at":1735689600000,"checkpoint":{"kind":"entry","iteration":0},"changes":[{"op":"start","tokens":"H2ksedIB"},{"op":"input","to":"start","value":"go","handler":"handle","stamp":"7gh0Fw"}],"snapshot":{"shape":{"nodes":[{"id":"start"},{"id":"quick"},{"id":"approve"},{"id":"old"},{"id":"output"}],"edges":[{"kind":"fanOut","from":"start","to":["quick","approve","old"]},{"kind":"fanIn","from":["quick","approve","old"],"to":"output","wait":"all"}]},"durable":true,"createdAt":1735689600000,"metadata":[],"labels":[],"inputDigest":"zbyioeXklrtBFbo1","status":"IDLE","due":false,"notes":[],"warnings":[],"answered":[],"receipts":[],"spans":[],"isRestReported":false,"unattended":0,"seq":0,"restSeq":0,"inboxRead":0,"flow":{"iteration":0,"countedFrom":0,"tick":0,"messages":[],"queued":[],"joins":[],"batches":[],"state":[],"local":[],"requests":[],"children":[],"outputs":[]}}}}');
INSERT INTO superstep_records VALUES (8, 1, true, false, '{"format":2,"sum":1507961343,"body":{"index":1,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":1,"previous":0},"changes":[{"op":"route","deliveries":[{"to":"start","message":0,"handler":"handle"}]},{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":"start"}]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (8, 2, false, false, '{"format":2,"sum":2841459300,"body":{"index":2,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"quick","message":0,"handler":"handle"},{"to":"approve","message":0,"handler":"handle"},{"to":"old","message":0,"handler":"handle"}]},{"op":"step","delivery":2,"name":"key","value":"e78def25b16ba2ac94f1f156944da7cf"}]}}');
INSERT INTO superstep_records VALUES (8, 3, false, false, '{"format":2,"sum":303620004,"body":{"index":3,"at":1735689600000,"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":"quick"}]}},{"op":"finish","delivery":1,"effects":{"ms":0,"requests":[{"id":"ac87afd7-5c38-4911-85c5-126a1de4d05e","value":"approval","key":"approval","delayMs":7200000}]}}]}}');
INSERT INTO superstep_records VALUES (8, 4, true, false, '{"format":2,"sum":80449107,"body":{"index":4,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":2,"previous":1},"changes":[{"op":"finish","delivery":2,"effects":{"ms":0,"awaits":["ctx.ask(key name) 1"],"requests":[{"value":"name","key":"name","delayMs":10800000,"id":"fa724b1e-cf90-4879-b4a1-bea7e6a69491","step":"ctx.ask(key name) 1","schema":"{\"type\":\"string\"}"}]}},{"op":"commit","now":1735689600000}]}}');
INSERT INTO superstep_records VALUES (8, 5, false, false, '{"format":2,"sum":1260180295,"body":{"index":5,"at":1735689600000,"changes":[{"op":"route","deliveries":[],"held":[[0,"output"]]}]}}');
INSERT INTO superstep_records VALUES (8, 6, true, false, '{"format":2,"sum":2900196355,"body":{"index":6,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":3,"previous":4},"changes":[{"op":"commit"},{"op":"stop","status":"IDLE_WITH_PENDING_REQUESTS"}]}}');
INSERT INTO superstep_records VALUES (9, 0, true, true, '{"format":2,"sum":1111326634,"body":{"index":0,"at":1735689600000,"checkpoint":{"kind":"entry","iteration":0},"changes":[{"op":"start","tokens":"JZv-yNrm"},{"op":"input","to":"nap","value":1,"handler":"handle","stamp":"7gh0Fw"}],"snapshot":{"shape":{"nodes":[{"id":"nap"},{"id":"output"}],"edges":[{"kind":"edge","from":"nap","to":"output"}]},"durable":true,"createdAt":1735689600000,"metadata":[],"labels":[],"inputDigest":"a4ayc_80_OGda4BO","status":"IDLE","due":false,"notes":[],"warnings":[],"answered":[],"receipts":[],"spans":[],"isRestReported":false,"unattended":0,"seq":0,"restSeq":0,"inboxRead":0,"flow":{"iteration":0,"countedFrom":0,"tick":0,"messages":[],"queued":[],"joins":[],"batches":[],"state":[],"local":[],"requests":[],"children":[],"outputs":[]}}}}');
INSERT INTO superstep_records VALUES (9, 1, false, false, '{"format":2,"sum":3228940942,"body":{"index":1,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"nap","message":0,"handler":"handle"}]},{"op":"step","delivery":0,"name":"key","value":"1fe2246d7e5dc4a7003ffc1c048e671d"}]}}');
INSERT INTO superstep_records VALUES (11, 82, false, false, '{"format":2,"sum":281093899,"body":{"index":82,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"ballast","message":0,"handler":"handle"}]}]}}');
INSERT INTO superstep_records VALUES (9, 2, true, false, '{"format":2,"sum":3660497419,"body":{"index":2,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":1,"previous":0},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"awaits":["ctx.sleep() 1"],"requests":[{"value":null,"isTimer":true,"delayMs":3600000,"id":"feea59f8-d454-4cbf-96b0-491de096de62","step":"ctx.sleep() 1"}]}},{"op":"commit","now":1735689600000},{"op":"stop","status":"SLEEPING"}]}}');
INSERT INTO superstep_records VALUES (10, 0, true, true, '{"format":2,"sum":2168172324,"body":{"index":0,"at":1735689600000,"checkpoint":{"kind":"entry","iteration":0},"changes":[{"op":"start","tokens":"B1J3NWJS"},{"op":"input","to":"hold","value":{"$":"chat","v":0},"handler":"handle","stamp":"7gh0Fw"}],"snapshot":{"shape":{"nodes":[{"id":"hold"},{"id":"output"}],"edges":[{"kind":"edge","from":"hold","to":"output"}]},"durable":true,"createdAt":1735689600000,"metadata":[],"labels":[],"inputDigest":"0OMAl59wls786LRF","status":"IDLE","due":false,"notes":[],"warnings":[],"answered":[],"receipts":[],"spans":[],"isRestReported":false,"unattended":0,"seq":0,"restSeq":0,"inboxRead":0,"flow":{"iteration":0,"countedFrom":0,"tick":0,"messages":[],"queued":[],"joins":[],"batches":[],"state":[],"local":[],"requests":[],"children":[],"outputs":[]}},"chat":[{"mediaType":"text/plain","size":5,"digest":"a7937b64b8caa58f03721bb6bacf5c78cb235febe0e70b1b84cd99541461a08e"}]}}');
INSERT INTO superstep_records VALUES (8, 7, false, false, '{"format":2,"sum":1084033625,"body":{"index":7,"at":1735689600000,"changes":[{"op":"move","shape":{"nodes":[{"id":"start"},{"id":"quick"},{"id":"approve"},{"id":"new","formerId":"old"},{"id":"output"}],"edges":[{"kind":"fanOut","from":"start","to":["quick","approve","new"]},{"kind":"fanIn","from":["quick","approve","new"],"to":"output","wait":"all"}],"version":2}},{"op":"start","tokens":"WmQ38BHB"}]}}');
INSERT INTO superstep_records VALUES (10, 1, false, false, '{"format":2,"sum":2718825667,"body":{"index":1,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"hold","message":0,"handler":"handle"}]},{"op":"step","delivery":0,"name":"key","value":"5a00ede024b5565523027e7e0ca5b21b"}]}}');
INSERT INTO superstep_records VALUES (8, 8, true, false, '{"format":2,"sum":2781992634,"body":{"index":8,"at":1735689600000,"checkpoint":{"kind":"responses","iteration":3,"previous":6},"changes":[{"op":"inbox","read":1},{"key":"approval","value":"yes","at":1735689600000,"op":"signal"},{"op":"consume","signals":[0]},{"op":"answer","answers":[["ac87afd7-5c38-4911-85c5-126a1de4d05e","yes",{"stamp":"RzKH-C"}]]}]}}');
INSERT INTO superstep_records VALUES (10, 2, true, false, '{"format":2,"sum":4203759361,"body":{"index":2,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":1,"previous":0},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"awaits":["ctx.ask(key second) 1"],"requests":[{"value":"second","key":"second","id":"2b376fda-1720-48ff-bb32-5a62bf2eb3f8","step":"ctx.ask(key second) 1","schema":"{}"}]}},{"op":"commit"},{"op":"stop","status":"IDLE_WITH_PENDING_REQUESTS"}]}}');
INSERT INTO superstep_records VALUES (8, 9, false, false, '{"format":2,"sum":3916988963,"body":{"index":9,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"approve","answers":[0]}],"formerIds":[]}]}}');
INSERT INTO superstep_records VALUES (8, 10, true, false, '{"format":2,"sum":3220399233,"body":{"index":10,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":4,"previous":8},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":"approval: yes"}]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (8, 11, false, false, '{"format":2,"sum":3612331643,"body":{"index":11,"at":1735689600000,"changes":[{"op":"route","deliveries":[],"held":[[0,"output"]],"formerIds":[]}]}}');
INSERT INTO superstep_records VALUES (8, 12, true, false, '{"format":2,"sum":2087777216,"body":{"index":12,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":5,"previous":10},"changes":[{"op":"commit"},{"op":"stop","status":"IDLE_WITH_PENDING_REQUESTS"}]}}');
INSERT INTO superstep_records VALUES (10, 3, false, false, '{"format":2,"sum":2968360756,"body":{"index":3,"at":1735689600000,"changes":[{"op":"start"}]}}');
INSERT INTO superstep_records VALUES (10, 4, true, false, '{"format":2,"sum":1152994782,"body":{"index":4,"at":1735689600000,"checkpoint":{"kind":"responses","iteration":1,"previous":2},"changes":[{"op":"inbox","read":1},{"key":"second","value":{"$":"chat","v":1},"at":1735689600000,"op":"signal"},{"op":"consume","signals":[0]},{"op":"answer","answers":[["2b376fda-1720-48ff-bb32-5a62bf2eb3f8",{"$":"chat","v":1},{}]]}],"chat":[{"mediaType":"text/plain","size":6,"digest":"16367aacb67a4a017c8da8ab95682ccb390863780f7114dda0a0e0c55644c7c4"}]}}');
INSERT INTO superstep_records VALUES (10, 5, true, false, '{"format":2,"sum":2481328855,"body":{"index":5,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":2,"previous":4},"changes":[{"op":"route","deliveries":[{"to":"hold","answers":[0]}]},{"op":"finish","delivery":0,"effects":{"ms":0,"awaits":["ctx.ask(key go) 1"],"requests":[{"value":"go","key":"go","id":"ded7d084-874e-481e-a5b4-079a06011b1e","step":"ctx.ask(key go) 1","schema":"{\"type\":\"string\"}"}]}},{"op":"commit"},{"op":"stop","status":"IDLE_WITH_PENDING_REQUESTS"}]}}');
INSERT INTO superstep_records VALUES (11, 69, false, true, '{"format":2,"sum":1927261758,"body":{"index":69,"at":1735689600000,"follows":68,"changes":[],"snapshot":{"shape":{"nodes":[{"id":"start"},{"id":"book"},{"id":"ballast"},{"id":"remind"},{"id":"child","child":{"nodes":[{"id":"approve"},{"id":"output"}],"edges":[{"kind":"edge","from":"approve","to":"output"}]}},{"id":"ask"},{"id":"nap"},{"id":"output"}],"edges":[{"kind":"fanOut","from":"start","to":["book","ballast","remind","child","ask","nap"]},{"kind":"edge","from":"ballast","to":"ballast"},{"kind":"fanIn","from":["book","remind","child","ask","nap"],"to":"output","wait":"all"}]},"durable":true,"createdAt":1735689600000,"metadata":[],"labels":[],"inputDigest":"zbyioeXklrtBFbo1","status":"IN_PROGRESS","due":true,"notes":[],"warnings":[],"answered":["18d38f8b-bea0-4eca-ae39-e58b77261bb6"],"receipts":[],"spans":[],"isRestReported":false,"unattended":0,"seq":73,"restSeq":17,"inboxRead":2,"tokens":"joO8N9fB","hasTimers":true,"signals":[{"key":"spare","value":"kept","at":1735689600000}],"flow":{"iteration":29,"countedFrom":3,"tick":30,"messages":[{"kind":"sent","from":"ballast","value":30}],"queued":[],"joins":[["output",[["book",["booked"]]]]],"batches":[],"state":[["ballast",{"reset":true,"value":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}]],"local":[],"requests":[{"id":"63be5950-fbcc-4857-85ea-da1b59722f31","value":"reminder","isTimer":true,"key":"remind","node":"remind","asker":"remind","seq":9,"dueAt":1735693200000},{"id":"51492430-bb1c-4f77-b029-98c6ee8c79e3","value":"approval","key":"approval","node":"child","asker":"approve","path":["child"],"seq":7,"dueAt":1735696800000,"child":"2.0.child"},{"value":"name","key":"name","id":"b75db451-1da8-4858-9d06-b5ffcb9ce8b1","step":"ctx.ask(key name) 1","schema":"{\"type\":\"string\"}","node":"ask","asker":"ask","seq":10,"dueAt":1735700400000,"delivery":"2.0.ask"},{"value":null,"isTimer":true,"id":"ce6ec2a6-b84e-48db-b8f2-1bd1845babcc","step":"ctx.sleep() 1","node":"nap","asker":"nap","seq":11,"dueAt":1735704000000,"delivery":"2.0.nap"}],"children":[["2.0.child",{"node":"child","flow":{"iteration":1,"countedFrom":0,"tick":2,"messages":[],"queued":[],"joins":[],"batches":[],"state":[],"local":[],"requests":[{"id":"51492430-bb1c-4f77-b029-98c6ee8c79e3","value":"approval","key":"approval","node":"approve","asker":"approve","seq":1,"dueAt":1735696800000}],"children":[],"outputs":[]},"input":4}]],"outputs":[],"setAside":[["2.0.ask",{"messages":[{"kind":"sent","from":"start","value":4}],"deliveries":[{"dispatch":{"to":"ask","message":0,"handler":"handle"},"turn":0,"id":"2.0.ask","waits":[["ctx.ask(key name) 1","b75db451-1da8-4858-9d06-b5ffcb9ce8b1"]],"steps":[["key","c2f5927023e92556c9e1a44b5b9a47dc"]]}]}],["2.0.nap",{"messages":[{"kind":"sent","from":"start","value":4}],"deliveries":[{"dispatch":{"to":"nap","message":0,"handler":"handle"},"turn":0,"id":"2.0.nap","waits":[["ctx.sleep() 1","ce6ec2a6-b84e-48db-b8f2-1bd1845babcc"]],"steps":[["key","11b98fe2cae23785ec0bcb49b6d0b1bf"]]}]}]]},"undos":[{"key":"b8ffcf7a1a29f97e4de7e9742bc97a38","node":"book","value":"flight","outcome":"done","result":"b8ffcf7a1a29f97e4de7e9742bc97a38"},{"key":"599e5a5fce41d60f86255b8b51012569","node":"book","value":"car","outcome":"failed"},{"key":"b3663bcf3d21b7766b6dce848d3d4dd7","node":"book","value":"hotel","outcome":"done","result":"b3663bcf3d21b7766b6dce848d3d4dd7"}],"trail":{"supersteps":29,"visits":[["start",{"deliveries":1,"ms":0,"end":"done","from":[]}],["book",{"deliveries":1,"ms":0,"end":"done","from":["start"]}],["ballast",{"deliveries":27,"ms":0,"end":"done","from":["start","ballast"]}],["remind",{"deliveries":1,"ms":0,"end":"done","from":["start"]}],["child",{"deliveries":0,"ms":0,"end":"stopped","from":["start"],"inner":{"supersteps":0,"visits":[["approve",{"deliveries":1,"ms":0,"end":"done","from":[]}]]}}],["ask",{"deliveries":0,"ms":0,"end":"stopped","from":["start"]}],["nap",{"deliveries":0,"ms":0,"end":"stopped","from":["start"]}],["output",{"deliveries":0,"from":["book"]}]]}}}}');
INSERT INTO superstep_records VALUES (11, 70, false, false, '{"format":2,"sum":664114962,"body":{"index":70,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"ballast","message":0,"handler":"handle"}]}]}}');
INSERT INTO superstep_records VALUES (11, 71, true, false, '{"format":2,"sum":666409454,"body":{"index":71,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":30,"previous":68},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":31}],"state":[["ballast",{"reset":true,"value":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}]]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (11, 72, false, false, '{"format":2,"sum":3516477455,"body":{"index":72,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"ballast","message":0,"handler":"handle"}]}]}}');
INSERT INTO superstep_records VALUES (11, 73, true, false, '{"format":2,"sum":1526272058,"body":{"index":73,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":31,"previous":71},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":32}],"state":[["ballast",{"reset":true,"value":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}]]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (11, 74, false, false, '{"format":2,"sum":285073257,"body":{"index":74,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"ballast","message":0,"handler":"handle"}]}]}}');
INSERT INTO superstep_records VALUES (11, 75, true, false, '{"format":2,"sum":2282302595,"body":{"index":75,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":32,"previous":73},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":33}],"state":[["ballast",{"reset":true,"value":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}]]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (11, 76, false, false, '{"format":2,"sum":3874584692,"body":{"index":76,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"ballast","message":0,"handler":"handle"}]}]}}');
INSERT INTO superstep_records VALUES (11, 77, true, false, '{"format":2,"sum":890643058,"body":{"index":77,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":33,"previous":75},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":34}],"state":[["ballast",{"reset":true,"value":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}]]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (11, 78, false, false, '{"format":2,"sum":1229260772,"body":{"index":78,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"ballast","message":0,"handler":"handle"}]}]}}');
INSERT INTO superstep_records VALUES (11, 79, true, false, '{"format":2,"sum":3065568173,"body":{"index":79,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":34,"previous":77},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":35}],"state":[["ballast",{"reset":true,"value":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}]]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (11, 80, false, false, '{"format":2,"sum":3872227350,"body":{"index":80,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"ballast","message":0,"handler":"handle"}]}]}}');
INSERT INTO superstep_records VALUES (11, 81, true, false, '{"format":2,"sum":3285857335,"body":{"index":81,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":35,"previous":79},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":36}],"state":[["ballast",{"reset":true,"value":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}]]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (11, 83, true, false, '{"format":2,"sum":3117017439,"body":{"index":83,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":36,"previous":81},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":37}],"state":[["ballast",{"reset":true,"value":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}]]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (11, 84, false, false, '{"format":2,"sum":3517302893,"body":{"index":84,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"ballast","message":0,"handler":"handle"}]}]}}');
INSERT INTO superstep_records VALUES (11, 85, true, false, '{"format":2,"sum":1565908231,"body":{"index":85,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":37,"previous":83},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":38}],"state":[["ballast",{"reset":true,"value":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}]]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (11, 86, false, false, '{"format":2,"sum":665415536,"body":{"index":86,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"ballast","message":0,"handler":"handle"}]}]}}');
INSERT INTO superstep_records VALUES (11, 87, true, false, '{"format":2,"sum":3484957533,"body":{"index":87,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":38,"previous":85},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":39}],"state":[["ballast",{"reset":true,"value":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}]]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (11, 88, false, false, '{"format":2,"sum":2283606240,"body":{"index":88,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"ballast","message":0,"handler":"handle"}]}]}}');
INSERT INTO superstep_records VALUES (11, 89, true, false, '{"format":2,"sum":1374163293,"body":{"index":89,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":39,"previous":87},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":40}],"state":[["ballast",{"reset":true,"value":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}]]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (11, 90, false, false, '{"format":2,"sum":3610619945,"body":{"index":90,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"ballast","message":0,"handler":"handle"}]}]}}');
INSERT INTO superstep_records VALUES (11, 91, true, false, '{"format":2,"sum":3629618975,"body":{"index":91,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":40,"previous":89},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":41}],"state":[["ballast",{"reset":true,"value":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}]]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (11, 92, false, false, '{"format":2,"sum":557389620,"body":{"index":92,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"ballast","message":0,"handler":"handle"}]}]}}');
INSERT INTO superstep_records VALUES (11, 93, true, false, '{"format":2,"sum":2544113977,"body":{"index":93,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":41,"previous":91},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":42}],"state":[["ballast",{"reset":true,"value":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}]]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (11, 94, false, false, '{"format":2,"sum":3764254802,"body":{"index":94,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"ballast","message":0,"handler":"handle"}]}]}}');
INSERT INTO superstep_records VALUES (11, 95, true, false, '{"format":2,"sum":1163142528,"body":{"index":95,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":42,"previous":93},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":43}],"state":[["ballast",{"reset":true,"value":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}]]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (11, 96, false, false, '{"format":2,"sum":374431567,"body":{"index":96,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"ballast","message":0,"handler":"handle"}]}]}}');
INSERT INTO superstep_records VALUES (11, 97, true, false, '{"format":2,"sum":4165675889,"body":{"index":97,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":43,"previous":95},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":44}],"state":[["ballast",{"reset":true,"value":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}]]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (11, 98, false, false, '{"format":2,"sum":3118801119,"body":{"index":98,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"ballast","message":0,"handler":"handle"}]}]}}');
INSERT INTO superstep_records VALUES (11, 99, true, false, '{"format":2,"sum":2078659246,"body":{"index":99,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":44,"previous":97},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"sends":[{"value":45}],"state":[["ballast",{"reset":true,"value":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}]]}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (11, 100, false, false, '{"format":2,"sum":1924520545,"body":{"index":100,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"ballast","message":0,"handler":"handle"}]}]}}');
INSERT INTO superstep_records VALUES (11, 101, true, false, '{"format":2,"sum":4237347674,"body":{"index":101,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":45,"previous":99},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0,"state":[["ballast",{"reset":true,"value":""}]]}},{"op":"commit"},{"op":"stop","status":"IDLE_WITH_PENDING_REQUESTS"}]}}');
INSERT INTO superstep_records VALUES (12, 0, true, true, '{"format":2,"sum":4004889290,"body":{"index":0,"at":1735689600000,"checkpoint":{"kind":"entry","iteration":0},"changes":[{"op":"start","tokens":"bUvgPM-H"},{"op":"input","to":"first","value":"go","handler":"handle","stamp":"7gh0Fw"}],"snapshot":{"shape":{"nodes":[{"id":"first"},{"id":"second"},{"id":"output"}],"edges":[{"kind":"edge","from":"first","to":"second"},{"kind":"edge","from":"second","to":"output"}]},"durable":true,"createdAt":1735689600000,"metadata":[],"labels":[],"inputDigest":"zbyioeXklrtBFbo1","status":"IDLE","due":false,"notes":[],"warnings":[],"answered":[],"receipts":[],"spans":[],"isRestReported":false,"unattended":0,"seq":0,"restSeq":0,"inboxRead":0,"flow":{"iteration":0,"countedFrom":0,"tick":0,"messages":[],"queued":[],"joins":[],"batches":[],"state":[],"local":[],"requests":[],"children":[],"outputs":[]}}}}');
INSERT INTO superstep_records VALUES (12, 1, true, false, '{"format":2,"sum":2136994954,"body":{"index":1,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":1,"previous":0},"changes":[{"op":"route","deliveries":[{"to":"first","message":0,"handler":"handle"}]},{"op":"finish","delivery":0,"effects":{"ms":0,"requests":[{"id":"8e32b602-b410-4fe0-9b6e-18a64acc695d","value":"go, first","key":"first"}]}},{"op":"commit"},{"op":"stop","status":"IDLE_WITH_PENDING_REQUESTS"}]}}');
INSERT INTO superstep_records VALUES (12, 2, false, false, '{"format":2,"sum":2585921561,"body":{"index":2,"at":1735689600000,"changes":[{"op":"inbox","read":1},{"op":"receipt","receipt":"fx7hfrbUsYFcjAWA.YtR4fe8N"},{"key":"second","value":"kept","by":"ann","at":1735689600000,"op":"signal"}]}}');
INSERT INTO superstep_records VALUES (13, 0, true, true, '{"format":2,"sum":18791228,"body":{"index":0,"at":1735689600000,"checkpoint":{"kind":"entry","iteration":0},"changes":[{"op":"start","tokens":"AosfAp9H"},{"op":"input","to":"charge","value":"card","handler":"handle","stamp":"RzKH-C"}],"snapshot":{"shape":{"nodes":[{"id":"charge"},{"id":"report"}],"edges":[{"kind":"error","from":"charge","to":"report"}]},"durable":true,"createdAt":1735689600000,"metadata":[],"labels":[],"inputDigest":"tuXE0tRA8NFWI4fT","status":"IDLE","due":false,"notes":[],"warnings":[],"answered":[],"receipts":[],"spans":[],"isRestReported":false,"unattended":0,"seq":0,"restSeq":0,"inboxRead":0,"flow":{"iteration":0,"countedFrom":0,"tick":0,"messages":[],"queued":[],"joins":[],"batches":[],"state":[],"local":[],"requests":[],"children":[],"outputs":[]}}}}');
INSERT INTO superstep_records VALUES (13, 1, true, false, '{"format":2,"sum":3822116726,"body":{"index":1,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":1,"previous":0},"changes":[{"op":"route","deliveries":[{"to":"charge","message":0,"handler":"handle"}]},{"op":"finish","delivery":0,"effects":{"ms":0,"error":{"code":"EXECUTOR_FAILED","message":"Executor \"charge\" failed: Declined.","executorId":"charge","cause":{"message":"Declined.","name":"RangeError","code":"CARD","stack":"RangeError","classes":["RangeError#jixuCu"]},"input":"card"},"failure":{"value":{"$":"custom","type":"superstep.Failure","version":1,"v":{"executorId":"charge","input":"card","error":{"message":"Declined.","name":"RangeError","code":"CARD","stack":"RangeError"},"attempts":1}},"to":["report"]}}},{"op":"commit"}]}}');
INSERT INTO superstep_records VALUES (7, 11, false, false, '{"format":2,"sum":950908059,"body":{"index":11,"at":1735689600000,"changes":[{"op":"salvage"},{"op":"unwind","fault":{"code":"CANCELLED","message":"Run \"r\" was cancelled. It keeps its state and takes new input."}}]}}');
INSERT INTO superstep_records VALUES (7, 12, false, false, '{"format":2,"sum":3011844414,"body":{"index":12,"at":1735689600000,"changes":[{"op":"start"}]}}');
INSERT INTO superstep_records VALUES (7, 13, false, false, '{"format":2,"sum":1487449468,"body":{"index":13,"at":1735689600000,"changes":[{"op":"undo","undo":{"key":"000bc0806da29bf22613410676b9aef3","node":"book","value":"hotel","outcome":"done","result":"000bc0806da29bf22613410676b9aef3"}}]}}');
INSERT INTO superstep_records VALUES (7, 14, false, false, '{"format":2,"sum":988494864,"body":{"index":14,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"book","message":0}]},{"op":"step","delivery":0,"name":"begin","value":{"$":"undefined"}}]}}');
INSERT INTO superstep_records VALUES (7, 15, true, false, '{"format":2,"sum":4138592616,"body":{"index":15,"at":1735689600000,"checkpoint":{"kind":"superstep","iteration":1,"previous":10},"changes":[{"op":"finish","delivery":0,"effects":{"ms":0}},{"op":"commit"},{"op":"undo","undo":{"key":"44080b47cc733d5c8a29a3cab3fe7e15","node":"book","value":"car","outcome":"failed"}}]}}');
INSERT INTO superstep_records VALUES (7, 16, false, false, '{"format":2,"sum":3652357278,"body":{"index":16,"at":1735689600000,"changes":[{"op":"route","deliveries":[{"to":"book","message":0}]},{"op":"step","delivery":0,"name":"begin","value":{"$":"undefined"}}]}}');

INSERT INTO superstep_requests OVERRIDING SYSTEM VALUE VALUES (1, 3, 1735689600000, 'deadline', '"8c3b9a66-d993-4f2e-b44c-808fa3a30d88"');
INSERT INTO superstep_requests OVERRIDING SYSTEM VALUE VALUES (2, 4, 1735689600000, 'ask', '"2f66c764-8d18-43da-9f2c-0bd7329d3510"');
INSERT INTO superstep_requests OVERRIDING SYSTEM VALUE VALUES (3, 5, 1735689600000, 'child', '"001e91a2-7df5-4f43-a841-734a1990669f"');
INSERT INTO superstep_requests OVERRIDING SYSTEM VALUE VALUES (4, 6, 1735689600000, 'undos', '"c971d340-5b35-4222-89f1-f20a4cb51025"');
INSERT INTO superstep_requests OVERRIDING SYSTEM VALUE VALUES (7, 8, 1735689600000, 'moved', '"fa724b1e-cf90-4879-b4a1-bea7e6a69491"');
INSERT INTO superstep_requests OVERRIDING SYSTEM VALUE VALUES (9, 10, 1735689600000, 'file', '"ded7d084-874e-481e-a5b4-079a06011b1e"');
INSERT INTO superstep_requests OVERRIDING SYSTEM VALUE VALUES (10, 11, 1735689600000, 'snapshot', '"51492430-bb1c-4f77-b029-98c6ee8c79e3"');
INSERT INTO superstep_requests OVERRIDING SYSTEM VALUE VALUES (12, 11, 1735689600000, 'snapshot', '"b75db451-1da8-4858-9d06-b5ffcb9ce8b1"');
INSERT INTO superstep_requests OVERRIDING SYSTEM VALUE VALUES (13, 12, 1735689600000, 'signals', '"8e32b602-b410-4fe0-9b6e-18a64acc695d"');

INSERT INTO superstep_runs OVERRIDING SYSTEM VALUE VALUES (6, 'undos', 'r', 'IDLE_WITH_PENDING_REQUESTS', true, true, 11, 0, 0, '{}', NULL, '2027-01-01 05:32:27.17811+00', 1735689600000, 1735689600000, 0, 0, 11, 1735700400000, 1735700400000, DEFAULT, NULL, NULL, NULL, '');
INSERT INTO superstep_runs OVERRIDING SYSTEM VALUE VALUES (8, 'moved', 'r', 'IDLE_WITH_PENDING_REQUESTS', true, true, 13, 1, 1, '{}', NULL, '2027-01-01 05:32:27.325336+00', 1735689600000, 1735689600000, 0, 0, 13, 1735700400000, 1735700400000, DEFAULT, NULL, NULL, NULL, '');
INSERT INTO superstep_runs OVERRIDING SYSTEM VALUE VALUES (1, 'map', 'r', 'SLEEPING', false, true, 13, 0, 0, '{}', NULL, '2027-01-01 05:32:27.072628+00', 1735686000000, 1735689600000, 0, 0, 13, 1735693200000, 1735693200000, DEFAULT, NULL, NULL, NULL, '');
INSERT INTO superstep_runs OVERRIDING SYSTEM VALUE VALUES (2, 'delayed', 'r', 'SLEEPING', false, true, 2, 0, 0, '{}', NULL, '2027-01-01 05:32:27.08349+00', 1735689600000, 1735689600000, 0, 0, 2, 1735693200000, 1735693200000, DEFAULT, NULL, NULL, NULL, '');
INSERT INTO superstep_runs OVERRIDING SYSTEM VALUE VALUES (3, 'deadline', 'r', 'IDLE_WITH_PENDING_REQUESTS', true, true, 2, 0, 0, '{}', NULL, '2027-01-01 05:32:27.094993+00', 1735689600000, 1735689600000, 0, 0, 2, 1735696800000, 1735696800000, DEFAULT, NULL, NULL, NULL, '');
INSERT INTO superstep_runs OVERRIDING SYSTEM VALUE VALUES (4, 'ask', 'r', 'IDLE_WITH_PENDING_REQUESTS', true, true, 3, 0, 0, '{}', NULL, '2027-01-01 05:32:27.11283+00', 1735689600000, 1735689600000, 0, 0, 3, 1735700400000, 1735700400000, DEFAULT, NULL, NULL, NULL, '');
INSERT INTO superstep_runs OVERRIDING SYSTEM VALUE VALUES (5, 'child', 'r', 'IDLE_WITH_PENDING_REQUESTS', true, true, 2, 0, 0, '{}', NULL, '2027-01-01 05:32:27.133074+00', 1735689600000, 1735689600000, 0, 0, 2, 1735696800000, 1735696800000, DEFAULT, NULL, NULL, NULL, '');
INSERT INTO superstep_runs OVERRIDING SYSTEM VALUE VALUES (7, 'undoing', 'r', 'UNDOING', false, true, 17, 0, 0, '{}', 'c788c904-23ed-4f86-bbd4-152fa1b05da1', '2027-01-01 05:32:38.009059+00', 1735689600000, 1735689600000, 0, 0, 17, NULL, NULL, DEFAULT, NULL, NULL, NULL, '');
INSERT INTO superstep_runs OVERRIDING SYSTEM VALUE VALUES (9, 'sleep', 'r', 'SLEEPING', false, true, 3, 0, 0, '{}', NULL, '2027-01-01 05:32:27.258665+00', 1735689600000, 1735689600000, 0, 0, 3, 1735693200000, 1735693200000, DEFAULT, NULL, NULL, NULL, '');
INSERT INTO superstep_runs OVERRIDING SYSTEM VALUE VALUES (11, 'snapshot', 'r', 'IDLE_WITH_PENDING_REQUESTS', true, true, 102, 2, 2, '{}', NULL, '2027-01-01 05:32:27.909508+00', 1735689600000, 1735689600000, 0, 0, 102, 1735693200000, 1735693200000, DEFAULT, NULL, NULL, NULL, '');
INSERT INTO superstep_runs OVERRIDING SYSTEM VALUE VALUES (10, 'file', 'r', 'IDLE_WITH_PENDING_REQUESTS', true, false, 6, 1, 1, '{}', NULL, '2027-01-01 05:32:27.366193+00', 1735689600000, 1735689600000, 0, 0, 6, NULL, NULL, DEFAULT, NULL, NULL, NULL, '');
INSERT INTO superstep_runs OVERRIDING SYSTEM VALUE VALUES (12, 'signals', 'r', 'IDLE_WITH_PENDING_REQUESTS', true, false, 3, 2, 1, '{"{\"format\":2,\"sum\":85503287,\"body\":{\"kind\":\"resume\",\"answers\":[],\"signal\":{\"key\":\"first\",\"value\":\"mailed\"},\"receipt\":\"-zeEdK9ZU77GEfyy.ObbYG6MX\",\"at\":1735689600000}}"}', NULL, '2027-01-01 05:32:27.972465+00', 1735689600000, 1735689600000, 0, 0, 3, NULL, NULL, DEFAULT, NULL, NULL, NULL, '');
INSERT INTO superstep_runs OVERRIDING SYSTEM VALUE VALUES (13, 'failure', 'r', 'IN_PROGRESS', false, true, 2, 0, 0, '{}', '524f07a0-abc3-41c9-a96a-bdf9e0ad0132', '2027-01-01 05:32:37.984036+00', 1735689600000, 1735689600000, 0, 0, 2, NULL, NULL, DEFAULT, NULL, NULL, NULL, '');

INSERT INTO superstep_schema VALUES (1);
INSERT INTO superstep_schema VALUES (2);

SELECT pg_catalog.setval('superstep_requests_id_seq', 13, true);

SELECT pg_catalog.setval('superstep_runs_id_seq', 13, true);

ALTER TABLE ONLY superstep_cells
    ADD CONSTRAINT superstep_cells_pkey PRIMARY KEY (name);

ALTER TABLE ONLY superstep_file_totals
    ADD CONSTRAINT superstep_file_totals_pkey PRIMARY KEY (run);

ALTER TABLE ONLY superstep_files
    ADD CONSTRAINT superstep_files_pkey PRIMARY KEY (run, digest);

ALTER TABLE ONLY superstep_inbox
    ADD CONSTRAINT superstep_inbox_pkey PRIMARY KEY (run, "position");

ALTER TABLE ONLY superstep_records
    ADD CONSTRAINT superstep_records_pkey PRIMARY KEY (run, "position");

ALTER TABLE ONLY superstep_request_tags
    ADD CONSTRAINT superstep_request_tags_pkey PRIMARY KEY (id, tag);

ALTER TABLE ONLY superstep_requests
    ADD CONSTRAINT superstep_requests_pkey PRIMARY KEY (id);

ALTER TABLE ONLY superstep_runs
    ADD CONSTRAINT superstep_runs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY superstep_runs
    ADD CONSTRAINT superstep_runs_workflow_run_id_key UNIQUE (workflow, run_id);

ALTER TABLE ONLY superstep_schema
    ADD CONSTRAINT superstep_schema_pkey PRIMARY KEY (version);

ALTER TABLE ONLY superstep_tags
    ADD CONSTRAINT superstep_tags_pkey PRIMARY KEY (id, tag);

CREATE INDEX superstep_cells_to_drop ON superstep_cells USING btree (drops_at) WHERE (drops_at IS NOT NULL);

CREATE INDEX superstep_checkpoints ON superstep_records USING btree (run, "position") WHERE checkpoint;

CREATE INDEX superstep_request_tags_in_order ON superstep_request_tags USING btree (workflow, tag, created_at, id) WHERE ((created_at + 0) IS NOT NULL);

CREATE INDEX superstep_requests_in_order ON superstep_requests USING btree (workflow, created_at, id) WHERE ((created_at + 0) IS NOT NULL);

CREATE INDEX superstep_requests_of_run ON superstep_requests USING btree (run, hashtext(request_id));

CREATE INDEX superstep_runs_asking ON superstep_runs USING btree (workflow, created_at, id) WHERE asking;

CREATE INDEX superstep_runs_by_status ON superstep_runs USING btree (workflow, status, created_at, id) WHERE ((created_at - 0) IS NOT NULL);

CREATE INDEX superstep_runs_finished ON superstep_runs USING btree (workflow, finished_at) WHERE (finished_at IS NOT NULL);

CREATE INDEX superstep_runs_in_line ON superstep_runs USING btree (workflow, line, priority DESC, created_at, id) WHERE (line IS NOT NULL);

CREATE INDEX superstep_runs_in_order ON superstep_runs USING btree (workflow, created_at, id) WHERE ((created_at + 0) IS NOT NULL);

CREATE INDEX superstep_runs_later ON superstep_runs USING btree (workflow, wakes_at) WHERE (wakes_at IS NOT NULL);

CREATE INDEX superstep_runs_ready ON superstep_runs USING btree (workflow, priority DESC, created_at, id) WHERE (((posted > inbox_read) OR (due AND (wakes_at IS NULL))) AND (line IS NULL));

CREATE INDEX superstep_runs_taken_over ON superstep_runs USING btree (workflow, priority DESC, created_at, id) WHERE ((takeovers > 0) AND (line IS NULL));

CREATE INDEX superstep_runs_unlisted ON superstep_runs USING btree (workflow, created_at, id) WHERE (listing IS NULL);

CREATE INDEX superstep_runs_with_work ON superstep_runs USING btree (workflow, run_id) WHERE (due OR (posted > inbox_read));

CREATE INDEX superstep_snapshots ON superstep_records USING btree (run, "position") WHERE snapshot;

CREATE INDEX superstep_tags_in_order ON superstep_tags USING btree (workflow, tag, created_at, id) WHERE ((created_at + 0) IS NOT NULL);

CREATE TRIGGER superstep_unlist AFTER UPDATE OF length ON superstep_runs FOR EACH ROW WHEN (((new.length <> new.marked) AND (num_nonnulls(new.listing, new.due_at, new.line) > 0))) EXECUTE FUNCTION superstep_unlist();

ALTER TABLE ONLY superstep_file_totals
    ADD CONSTRAINT superstep_file_totals_run_fkey FOREIGN KEY (run) REFERENCES superstep_runs(id) ON DELETE CASCADE;

ALTER TABLE ONLY superstep_files
    ADD CONSTRAINT superstep_files_run_fkey FOREIGN KEY (run) REFERENCES superstep_file_totals(run) ON DELETE CASCADE;

ALTER TABLE ONLY superstep_inbox
    ADD CONSTRAINT superstep_inbox_run_fkey FOREIGN KEY (run) REFERENCES superstep_runs(id) ON DELETE CASCADE;

ALTER TABLE ONLY superstep_records
    ADD CONSTRAINT superstep_records_run_fkey FOREIGN KEY (run) REFERENCES superstep_runs(id) ON DELETE CASCADE;

ALTER TABLE ONLY superstep_request_tags
    ADD CONSTRAINT superstep_request_tags_id_fkey FOREIGN KEY (id) REFERENCES superstep_requests(id) ON DELETE CASCADE;

ALTER TABLE ONLY superstep_requests
    ADD CONSTRAINT superstep_requests_run_fkey FOREIGN KEY (run) REFERENCES superstep_runs(id) ON DELETE CASCADE;

ALTER TABLE ONLY superstep_tags
    ADD CONSTRAINT superstep_tags_id_fkey FOREIGN KEY (id) REFERENCES superstep_runs(id) ON DELETE CASCADE;


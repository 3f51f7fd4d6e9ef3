import { dollarQuoted } from '../sql';
import { SETTINGS } from './routine';

/**
 * Always true. An index with such a condition serves only the queries that repeat it. Without it,
 * stale statistics can make the planner look for one run by reading an index of them all.
 */
export const IN_ORDER = '(created_at + 0) IS NOT NULL';
export const BY_STATUS = '(created_at - 0) IS NOT NULL';

/** The runs that have work and stand in no line. One that is due later joins them when a claim clears `wakes_at`. */
export const IS_READY = '(posted > inbox_read OR (due AND wakes_at IS NULL)) AND line IS NULL';
export const WAS_TAKEN_OVER = 'takeovers > 0 AND line IS NULL';

/*
 * An ordinary append changes no indexed column, so PostgreSQL updates its row in place (HOT).
 *
 * `marked` is the log's length after the last append that knew of these columns. `shunned_by` holds
 * only while `length + posted` equals `shunned_at`, so no record or inbox entry needs to clear it.
 */
const RUNS = `DROP INDEX IF EXISTS superstep_runs_by_status, superstep_runs_asking;
  ALTER TABLE superstep_runs
    ADD priority integer NOT NULL DEFAULT 0,
    ADD takeovers integer NOT NULL DEFAULT 0,
    ADD marked bigint NOT NULL DEFAULT 0,
    ADD due_at bigint,
    ADD wakes_at bigint,
    ADD finished_at bigint
      GENERATED ALWAYS AS (CASE WHEN status IN ('IDLE', 'CANCELLED') THEN updated_at END) STORED,
    ADD line text COLLATE "C",
    ADD shunned_at bigint,
    ADD shunned_by text[],
    ADD listing text;
  CREATE INDEX superstep_runs_in_order ON superstep_runs (workflow, created_at, id)
    WHERE ${IN_ORDER};
  CREATE INDEX superstep_runs_by_status ON superstep_runs (workflow, status, created_at, id)
    WHERE ${BY_STATUS};
  CREATE INDEX superstep_runs_asking ON superstep_runs (workflow, created_at, id) WHERE asking;
  CREATE INDEX superstep_runs_unlisted ON superstep_runs (workflow, created_at, id)
    WHERE listing IS NULL;
  CREATE INDEX superstep_runs_ready ON superstep_runs (workflow, priority DESC, created_at, id)
    WHERE ${IS_READY};
  CREATE INDEX superstep_runs_taken_over ON superstep_runs (workflow, priority DESC, created_at, id)
    WHERE ${WAS_TAKEN_OVER};
  CREATE INDEX superstep_runs_in_line ON superstep_runs
    (workflow, line, priority DESC, created_at, id) WHERE line IS NOT NULL;
  CREATE INDEX superstep_runs_later ON superstep_runs (workflow, wakes_at)
    WHERE wakes_at IS NOT NULL;
  CREATE INDEX superstep_runs_finished ON superstep_runs (workflow, finished_at)
    WHERE finished_at IS NOT NULL;`;

/** The `id` of a row here is that of its run or request, and `created_at` is copied from there. */
const tagsOf = (owners: string, name: string) => `CREATE TABLE ${name} (
    id bigint NOT NULL REFERENCES ${owners} ON DELETE CASCADE,
    created_at bigint NOT NULL,
    workflow text COLLATE "C" NOT NULL,
    tag text COLLATE "C" NOT NULL,
    PRIMARY KEY (id, tag)
  );
  CREATE INDEX ${name}_in_order ON ${name} (workflow, tag, created_at, id) WHERE ${IN_ORDER};`;

/** A request's id is kept as JSON and indexed by its hash, so it may be any text of any length. */
const LISTS = `CREATE TABLE superstep_requests (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run bigint NOT NULL REFERENCES superstep_runs ON DELETE CASCADE,
    created_at bigint NOT NULL,
    workflow text COLLATE "C" NOT NULL,
    request_id text COLLATE "C" NOT NULL
  );
  CREATE INDEX superstep_requests_of_run ON superstep_requests (run, hashtext(request_id));
  CREATE INDEX superstep_requests_in_order ON superstep_requests (workflow, created_at, id)
    WHERE ${IN_ORDER};
  ${tagsOf('superstep_runs', 'superstep_tags')}
  ${tagsOf('superstep_requests', 'superstep_request_tags')}`;

/** Entries that would make a run's row large, so that a post does not write all before it again. */
const INBOX = `CREATE TABLE superstep_inbox (
    run bigint NOT NULL REFERENCES superstep_runs ON DELETE CASCADE,
    position bigint NOT NULL,
    text text NOT NULL,
    PRIMARY KEY (run, position)
  );`;

const CELLS = `CREATE TABLE superstep_cells (
    name text COLLATE "C" PRIMARY KEY,
    text text NOT NULL,
    drops_at bigint
  ) WITH (fillfactor = 50);
  CREATE INDEX superstep_cells_to_drop ON superstep_cells (drops_at) WHERE drops_at IS NOT NULL;`;

/** Files hang on the total, so deleting a run without any costs one lookup. Uncompressed, they can be read in parts. */
const FILES = `CREATE TABLE superstep_file_totals (
    run bigint PRIMARY KEY REFERENCES superstep_runs ON DELETE CASCADE,
    size bigint NOT NULL
  );
  CREATE TABLE superstep_files (
    run bigint NOT NULL REFERENCES superstep_file_totals ON DELETE CASCADE,
    digest text COLLATE "C" NOT NULL,
    bytes bytea NOT NULL,
    PRIMARY KEY (run, digest)
  );
  ALTER TABLE superstep_files ALTER bytes SET STORAGE EXTERNAL;`;

/** A process that knows only version 1 may append during a deploy, and says nothing of lists or times. */
const UNLIST = `CREATE FUNCTION superstep_unlist() RETURNS trigger LANGUAGE plpgsql ${SETTINGS}
  AS ${dollarQuoted(`BEGIN
    PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA), true);
    UPDATE superstep_runs SET listing = NULL, due_at = NULL, wakes_at = NULL, line = NULL
      WHERE id = NEW.id;
    DELETE FROM superstep_tags WHERE id = NEW.id;
    DELETE FROM superstep_requests WHERE run = NEW.id;
    RETURN NULL;
  END`)};
  CREATE TRIGGER superstep_unlist AFTER UPDATE OF length ON superstep_runs FOR EACH ROW
    WHEN (NEW.length <> NEW.marked AND num_nonnulls(NEW.listing, NEW.due_at, NEW.line) > 0)
    EXECUTE FUNCTION superstep_unlist();`;

export const TABLES = [RUNS, LISTS, INBOX, CELLS, FILES, UNLIST].join('\n');

/** A role that could use the runs gets the same rights on what is new, whoever migrates. */
export const GRANTS = `DECLARE _right record; _routine regprocedure;
  BEGIN
    FOR _right IN
      SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role,
        string_agg(DISTINCT privilege_type, ', ') AS kinds, relnamespace AS home
      FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
      WHERE oid = 'superstep_runs'::regclass GROUP BY grantee, relnamespace
    LOOP
      EXECUTE format('GRANT %s ON superstep_requests, superstep_tags, superstep_request_tags,
        superstep_inbox, superstep_cells, superstep_file_totals, superstep_files TO %s', _right.kinds, _right.role);
      FOR _routine IN
        SELECT oid FROM pg_proc WHERE pronamespace = _right.home
          AND starts_with(proname, 'superstep_') AND pg_get_userbyid(proowner) = current_user
      LOOP
        EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO %s', _routine, _right.role);
      END LOOP;
    END LOOP;
  END;`;

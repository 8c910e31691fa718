import { sql } from "kysely";
import { refuseNewer } from "../root/format.ts";
import type { Database, Dialect } from "./database.ts";
import { readProperty, writeProperty } from "./properties.ts";

/** The journal's format version is the number of these that were applied. Never edit one that was released. */
const MIGRATIONS: ((dialect: Pick<Dialect, "serialKey" | "clustered">) => string)[] = [
  ({ serialKey, clustered }) => `
    create table sessions (key text primary key, state text not null, due_at bigint) ${clustered};
    create index sessions_due on sessions (due_at) where due_at is not null;
    create table cell_messages (
      cell text not null, position integer not null, body text not null, primary key (cell, position)
    );
    create table cell_owners (
      owner text not null, cell text not null, session text not null, version bigint not null,
      primary key (owner, cell)
    ) ${clustered};
    create index cell_owners_session on cell_owners (session);
    create table intents (owner text primary key, body text not null);
    create table runs (
      seq ${serialKey}, id text not null unique, strategy text not null, key text, status text not null,
      pool text, party text not null, behind integer not null, awaits integer not null, not_before bigint not null,
      run_at bigint, turn bigint, attempt integer not null default 0, failures integer not null default 0,
      setbacks text, payload text not null, model_calls integer not null default 0,
      input_tokens bigint not null default 0, output_tokens bigint not null default 0,
      scope text, owner text, session text, task_type text, error text,
      created_at bigint not null, started_at bigint, finished_at bigint
    );
    create index runs_in_line on runs (key, seq) where finished_at is null;
    create index runs_due on runs (run_at) where run_at is not null;
    create index runs_ready on runs (pool, turn, seq, strategy) where turn is not null;
    create index runs_ready_of_party on runs (party, pool, turn) where turn is not null;
    create index runs_of_strategy on runs (strategy, status, seq) where task_type is null;
    create index runs_as_tasks on runs (status, seq) where task_type is not null;
    create index runs_of_owner on runs (owner) where owner is not null;
    create index runs_of_session on runs (session) where session is not null;
    create table run_keys (key text primary key, unfinished integer not null) ${clustered};
    create table run_waits (after_id text not null, run_id text not null, primary key (after_id, run_id)) ${clustered};
    create table steps (
      run_id text not null, name text not null, result text, effect integer not null, started_at bigint not null,
      finished_at bigint not null, input_tokens integer not null, output_tokens integer not null,
      primary key (run_id, name)
    );
    create table trigger_states (
      strategy text not null, kind text not null, bucket text not null, count bigint not null, at bigint, payload text,
      scope text, owner text, session text, primary key (kind, strategy, bucket)
    ) ${clustered};
    create index trigger_states_by_time on trigger_states (kind, strategy, at);
    create table identities (
      session text not null, message text not null, fingerprint text not null, primary key (session, message)
    ) ${clustered};
    create index identities_fingerprint on identities (session, fingerprint);
    create table tombstones (
      session text not null, message text not null, erased_at bigint not null, primary key (session, message)
    ) ${clustered};
    create table erased_marks (file text primary key, mark bigint not null) ${clustered};
    create table holders (session text not null, owner text not null, primary key (session, owner)) ${clustered};
    create index holders_owner on holders (owner);
    create table owners (
      key text primary key, handle text not null, version bigint not null, unembedded bigint not null
    ) ${clustered};
    create index owners_handle on owners (handle);
    create index owners_unembedded on owners (key) where unembedded > 0;
    create table files (
      owner text not null, path text not null, kind text not null, stamp text, checksum bigint not null,
      size bigint not null, mark bigint not null, records bigint not null, problems text, unchecked integer not null,
      version bigint not null, rewritten bigint not null, primary key (owner, path)
    ) ${clustered};
    create index files_damaged on files (owner, path) where problems is not null;
    create table tracked_entries (
      owner text not null, path text not null, id text not null, hash text not null, primary key (owner, path, id)
    ) ${clustered}
  `,
  () => `
    alter table holders add column last_cell text default '';
    alter table identities add column history_hash text;
    create index identities_history on identities (session, history_hash) where history_hash is not null
  `,
  ({ clustered }) => `
    update sessions set state = replace(state, '"circles":', '"groups":');
    alter table runs rename column party to fairness_key;
    alter table runs rename column setbacks to attempt_errors;
    alter table runs add column event text;
    create table step_waits (
      run_id text not null, name text not null, event text, fields text not null, digest text not null,
      started_at bigint not null, due_at bigint, primary key (run_id, name)
    ) ${clustered};
    create index step_waits_for_event on step_waits (event, fields, digest) where event is not null
  `,
  ({ clustered }) => `
    create table expiries (session text not null, due_at bigint not null, primary key (session, due_at)) ${clustered};
    create index expiries_due on expiries (due_at)
  `,
  () => `
    alter table steps add column event_owner text;
    alter table steps add column event_session text;
    create index steps_event_owner on steps (event_owner) where event_owner is not null;
    create index steps_event_session on steps (event_session) where event_session is not null
  `,
  ({ clustered }) => `
    create index cell_owners_version on cell_owners (owner, version);
    create table hidden_cells (
      owner text not null, version bigint not null, cell text not null, primary key (owner, version)
    ) ${clustered}
  `,
  () => "create index files_version on files (owner, version)",
];

/** A PostgreSQL database may hold other people's tables too. */
export const TABLE_NAMES: readonly string[] = MIGRATIONS
  .flatMap((migration) => migration({ serialKey: "", clustered: "" }).match(/(?<=create table )\w+/g) ?? [])
  .concat("properties");

export function migrate(database: Database): Promise<void> {
  const { dialect } = database;
  return database.write(async (tx) => {
    await database.serialise(tx.sql, "migration");
    await sql`create table if not exists properties (name text primary key, value text not null)`.execute(tx.sql);
    const applied = Number(await readProperty(tx.sql, "format") ?? 0);
    refuseNewer("The journal", applied, MIGRATIONS.length);
    if (applied === MIGRATIONS.length) return;
    for (const migration of MIGRATIONS.slice(applied)) {
      const script = migration(dialect).replace(/\b(text|blob|real)\b/g, (type) => dialect.types[type] ?? type);
      for (const statement of script.split(";")) await sql.raw(statement).execute(tx.sql);
    }
    for (const statement of dialect.afterMigration) await sql.raw(statement).execute(tx.sql);
    await writeProperty(tx.sql, "format", String(MIGRATIONS.length));
  });
}

// Rewrites a table while the nodes go on using it. A trigger notes which rows change during the copy, and the table is
// locked only while the last of those are copied again and the copy takes its place.

import { sql as raw } from "kysely";
import type { Database, Sql } from "../sql/database.ts";

/** So few rows are copied in a moment. */
const ROWS_UNDER_LOCK = 1000;
const MAX_CATCH_UPS = 10;

interface Index {
  name: string;
  /** From `using` on. */
  definition: string;
  isUnique: boolean;
  constraint: "primary key" | "unique" | null;
}

/**
 * The table keeps its indexes, numbering, owner and grants; the statement `afterwards` restores anything else. Our names
 * need no quotes. Cut short, it leaves the table's rows as they were, and the next rewrite takes over its trigger.
 */
export async function rewriteLive(database: Database, table: string, afterwards: string): Promise<void> {
  const key = await primaryKeyOf(database.sql, table);
  await database.write(async ({ sql }) => {
    await database.serialise(sql, `rewrite ${table}`);
    await noteChanges(sql, table, key);
  });
  await database.write(async ({ sql }) => {
    await database.serialise(sql, `rewrite ${table}`);
    const indexes = await indexesOf(sql, table);
    await copy(sql, table, indexes);
    for (let round = 0; round < MAX_CATCH_UPS && await catchUp(sql, table, key) > ROWS_UNDER_LOCK; round++);
    // Giving way now would throw the copy away. Those who hold the table give way sooner, or are ended when they idle.
    await run(sql, `set local lock_timeout = '5s'; lock table ${table}`);
    await catchUp(sql, table, key);
    await swap(sql, table, indexes);
    await run(sql, afterwards);
  });
}

function noteChanges(sql: Sql, table: string, key: string[]): Promise<void> {
  const note = (row: string): string => `insert into ${table}_changed values (${key.map((name) => `${row}.${name}`)})`;
  return run(
    sql,
    `
    create table if not exists ${table}_changed as select ${key} from ${table} with no data;
    create or replace function ${table}_note() returns trigger language plpgsql set search_path from current as $$ begin
      if tg_op <> 'INSERT' then ${note("old")}; end if;
      if tg_op <> 'DELETE' then ${note("new")}; end if;
      return null;
    end $$;
    create or replace trigger note after insert or update or delete on ${table}
      for each row execute function ${table}_note()`,
  );
}

async function copy(sql: Sql, table: string, indexes: Index[]): Promise<void> {
  await run(
    sql,
    `
    create table ${table}_copy (like ${table} including all excluding indexes);
    create temporary table taken (like ${table}_changed) on commit drop;
    insert into ${table}_copy overriding system value select * from ${table}`,
  );
  for (const { name, definition, isUnique } of indexes) {
    await run(sql, `create ${isUnique ? "unique" : ""} index ${name}_copy on ${table}_copy ${definition}`);
  }
}

/** Copies the changed rows again, and returns how many changes that covered. */
async function catchUp(sql: Sql, table: string, key: string[]): Promise<number> {
  const { numAffectedRows } = await raw.raw(`
    with changed as (delete from ${table}_changed returning *) insert into taken select * from changed`).execute(sql);
  // A row that changes again meanwhile is noted again. Until then, its old self may be in a unique index's way.
  await run(
    sql,
    `
    analyze taken;
    delete from ${table}_copy where (${key}) in (select * from taken);
    insert into ${table}_copy overriding system value
      select * from ${table} where (${key}) in (select * from taken) on conflict do nothing;
    truncate taken`,
  );
  return Number(numAffectedRows);
}

async function swap(sql: Sql, table: string, indexes: Index[]): Promise<void> {
  await raw`
    select setval(pg_get_serial_sequence(${`${table}_copy`}, attname), nextval(pg_get_serial_sequence(${table}, attname)))
    from pg_attribute where attrelid = ${table}::regclass and attidentity <> ''`.execute(sql);
  const { rows: rights } = await raw<{ statement: string }>`
    select format('alter table %I owner to %s', relname, relowner::regrole) as statement
    from pg_class where oid = ${table}::regclass
    union all
    select format('grant %s on %I to %s', privilege_type, relname, coalesce(nullif(grantee, 0)::regrole::text, 'public'))
    from pg_class, aclexplode(relacl) where oid = ${table}::regclass`.execute(sql);
  await run(
    sql,
    [
      `drop table ${table}, ${table}_changed`,
      `drop function ${table}_note`,
      `alter table ${table}_copy rename to ${table}`,
      ...indexes.map(({ name, constraint }) =>
        constraint
          ? `alter table ${table} add constraint ${name} ${constraint} using index ${name}_copy`
          : `alter index ${name}_copy rename to ${name}`
      ),
      ...rights.map(({ statement }) => statement),
    ].join(";"),
  );
}

async function primaryKeyOf(sql: Sql, table: string): Promise<string[]> {
  const { rows } = await raw<{ name: string }>`
    select attname as name from pg_index join pg_attribute on attrelid = indrelid and attnum = any(indkey)
    where indrelid = ${table}::regclass and indisprimary order by attnum`.execute(sql);
  return rows.map(({ name }) => name);
}

async function indexesOf(sql: Sql, table: string): Promise<Index[]> {
  const { rows } = await raw<Index>`
    select relname as name, substring(pg_get_indexdef(indexrelid) from ' USING .*') as definition,
      indisunique as "isUnique", case contype when 'p' then 'primary key' when 'u' then 'unique' end as constraint
    from pg_index join pg_class on pg_class.oid = indexrelid left join pg_constraint on conindid = indexrelid
    where indrelid = ${table}::regclass`.execute(sql);
  return rows;
}

async function run(sql: Sql, script: string): Promise<void> {
  await raw.raw(script).execute(sql);
}

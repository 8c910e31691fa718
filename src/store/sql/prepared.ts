import type { Compilable, CompiledQuery } from "kysely";
import type { Sql } from "./database.ts";

const PLACEHOLDER = "\0";
/** A list is cut into powers of two up to this, so that each query has only a few forms. */
const MOST_AT_ONCE = 64;

/**
 * A query that is built once per dialect, for the paths that every add and search takes: building one costs
 * several times what SQLite needs to run it. `build` gets placeholders, so it may only pass its arguments on.
 * Give a limit as a literal: SQLite plans a query anew each time that its limit is bound.
 */
export function prepared<Arguments extends object, Row>(
  build: (sql: Sql, values: Arguments) => Compilable<Row>,
): (sql: Sql, values: Arguments) => Promise<Row[]> {
  const run = preparedFor<Arguments, Row>(1, (sql, [values]) => build(sql, values));
  return (sql, values) => run(sql, [values]);
}

/** The same for a query over a list, such as an insert of many rows. It may run as several. */
export function preparedForMany<Item extends object, Row>(
  build: (sql: Sql, items: Item[]) => Compilable<Row>,
): (sql: Sql, items: readonly Item[]) => Promise<Row[]> {
  const forms = new Map<number, (sql: Sql, items: readonly Item[]) => Promise<Row[]>>();
  return async (sql, items) => {
    const rows: Row[] = [];
    for (let start = 0, count = MOST_AT_ONCE; start < items.length; start += count) {
      while (start + count > items.length) count /= 2;
      const run = forms.getOrInsertComputed(count, () => preparedFor(count, build));
      rows.push(...await run(sql, items.slice(start, start + count)));
    }
    return rows;
  };
}

function preparedFor<Item extends object, Row>(
  count: number,
  build: (sql: Sql, items: Item[]) => Compilable<Row>,
): (sql: Sql, items: readonly Item[]) => Promise<Row[]> {
  type Slot = { at: number; name: keyof Item } | null;
  const placeholders = Array.from(
    { length: count },
    (_, at) => new Proxy({}, { get: (_, name) => PLACEHOLDER + JSON.stringify({ at, name }) }) as Item,
  );
  const compiled = new WeakMap<object, { query: CompiledQuery<Row>; slots: Slot[] }>();

  return async (sql, items) => {
    const executor = sql.getExecutor();
    let plan = compiled.get(executor.adapter);
    if (!plan) {
      const query = build(sql, placeholders).compile();
      const slots = query.parameters.map((value): Slot =>
        typeof value === "string" && value.startsWith(PLACEHOLDER) ? JSON.parse(value.slice(1)) : null
      );
      compiled.set(executor.adapter, plan = { query, slots });
    }
    const { query, slots } = plan;
    const parameters = slots.map((slot, at) => slot ? items[slot.at][slot.name] : query.parameters[at]);
    return (await executor.provideConnection((connection) => connection.executeQuery<Row>({ ...query, parameters })))
      .rows;
  };
}

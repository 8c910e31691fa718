import type { Compilable, CompiledQuery } from "kysely";
import type { Sql } from "./database.ts";

const PLACEHOLDER = "\0";

/**
 * A query that is built once per dialect, for the paths that every add and search takes: building one costs
 * several times what SQLite needs to run it. `build` gets placeholders, so it may only pass its arguments on.
 */
export function prepared<Arguments extends object, Row>(
  build: (sql: Sql, values: Arguments) => Compilable<Row>,
): (sql: Sql, values: Arguments) => Promise<Row[]> {
  const placeholders = new Proxy({}, { get: (_, name) => PLACEHOLDER + String(name) }) as Arguments;
  const compiled = new WeakMap<object, { query: CompiledQuery<Row>; names: (keyof Arguments | null)[] }>();

  return async (sql, values) => {
    const executor = sql.getExecutor();
    let plan = compiled.get(executor.adapter);
    if (!plan) {
      const query = build(sql, placeholders).compile();
      const names = query.parameters.map((value) =>
        typeof value === "string" && value.startsWith(PLACEHOLDER) ? value.slice(1) as keyof Arguments : null
      );
      compiled.set(executor.adapter, plan = { query, names });
    }
    const { query, names } = plan;
    const parameters = names.map((name, at) => name === null ? query.parameters[at] : values[name]);
    return (await executor.provideConnection((connection) => connection.executeQuery<Row>({ ...query, parameters })))
      .rows;
  };
}

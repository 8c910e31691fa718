import assert from "node:assert/strict";
import { eventually, type TestServer } from "./server.ts";

export async function purged(server: TestServer, { task_id }: { task_id: string }) {
  await eventually(async () => {
    assert.equal((await server.request("GET", `/api/v2/tasks/${task_id}`)).data.status, "success");
  });
}

/** Deletes, waits for the task and returns the reply's data. */
export async function erase(server: TestServer, verb: string, body: object) {
  const data = await server.call(verb, body);
  await purged(server, data);
  return data;
}

/** No file holds any of the words, nor does any row, whichever the database is. */
export async function assertGone(server: TestServer, ...words: string[]) {
  const { sql } = server.services.database;
  const tables = (await sql.introspection.getTables()).map(({ name }) => name as "runs");
  const rows = await Promise.all(tables.map((table) => sql.selectFrom(table).selectAll().execute()));
  const texts = rows.flat().map((row) => JSON.stringify(row));
  for (const word of words) {
    assert.deepEqual([word, server.filesHolding(word), texts.filter((row) => row.includes(word))], [word, [], []]);
  }
}

/** Waits for an expiry, and skips the rest that a slow machine earns between two compactions. */
export async function assertExpired(server: TestServer, ...words: string[]) {
  const inMarkdown = (word: string) => server.filesHolding(word).filter((path) => path.endsWith(".md"));
  await eventually(() => assert.deepEqual(words.flatMap(inMarkdown), []), 120_000);
  await server.services.retention.catchUp(null, []);
  await server.settled();
  server.clock.jump(3_600_000);
  await eventually(() => assertGone(server, ...words), 120_000);
}

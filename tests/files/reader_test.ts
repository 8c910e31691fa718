import assert from "node:assert/strict";
import { sql } from "kysely";
import { sourceKind } from "../../src/memory/kinds/mod.ts";
import { DEFAULT_SCOPE, ownerIn, ownerKey } from "../../src/memory/owner.ts";
import { HIDDEN_FOR_VERSIONS, hideCell } from "../../src/store/cells.ts";
import { type ChangeFeed, changeFeedOf } from "../../src/store/changes.ts";
import { MemoryBudget } from "../../src/store/memory_budget.ts";
import { MemoryReader } from "../../src/store/reader.ts";
import { copyFixture } from "../support/edits.ts";
import { POSTGRES_URL } from "../support/postgres.ts";
import { said, T0, TestServer } from "../support/server.ts";

const ZOE = ownerIn(DEFAULT_SCOPE, "user", "zoe");
const SESSIONS = 60;

/** Each read says what the reader then holds, how many calls that took, and how many cells they named. */
function readerOf({ services: { database, folders } }: TestServer) {
  const journal = changeFeedOf(database);
  let [calls, rows] = [0, 0];
  const feed: ChangeFeed = {
    ...journal,
    readCells: (ids) => (calls++, journal.readCells(ids)),
    filesSince: (owner, version) => (calls++, journal.filesSince(owner, version)),
    async changesSince(owner, version) {
      const changes = await journal.changesSince(owner, version);
      calls++;
      rows += changes.changed.length + (changes.hidden?.length ?? 0);
      return changes;
    },
  };
  const budget = MemoryBudget.of(2 ** 30, 1);
  const reader = new MemoryReader({ feed, folders, zone: "UTC", budget, memoryPerByte: 1 });
  return async () => {
    [calls, rows] = [0, 0];
    const memory = await reader.open(ZOE);
    const { bufferedCells } = memory;
    const bufferedMessages = [...bufferedCells.values()].flatMap(({ messages }) => messages).length;
    return { calls, rows, cells: bufferedCells.size, buffered: bufferedMessages, filed: memory.count(sourceKind) };
  };
}

Deno.test("a reader gets only the cells that changed or went, in one call, or all of them when it is far behind", async () => {
  await using server = await TestServer.start();
  const { database } = server.services;
  const read = readerOf(server);
  await Promise.all(Array.from({ length: SESSIONS }, (_, at) => server.add(`s${at}`, [said("zoe", "tea")])));
  assert.partialDeepStrictEqual(await read(), { rows: SESSIONS, cells: SESSIONS });

  await server.add("s0", [said("zoe", "ale", T0 + 1)]);
  assert.deepEqual(await read(), { calls: 1, rows: 1, cells: SESSIONS, buffered: SESSIONS + 1, filed: 0 });
  await server.call("flush", { session_id: "s0" });
  assert.deepEqual(await read(), { calls: 1, rows: 1, cells: SESSIONS - 1, buffered: SESSIONS - 1, filed: 2 });

  await server.call("flush", { session_id: "s1" });
  await database.write(async ({ sql: tx }) => {
    await tx.updateTable("owners").set({ version: sql`version + ${HIDDEN_FOR_VERSIONS}` }).execute();
    await hideCell(tx, "another", ownerKey(ZOE));
  });
  const remembered = await database.sql.selectFrom("hidden_cells").select("cell").execute();
  assert.deepEqual(remembered.map(({ cell }) => cell), ["another"]);
  assert.partialDeepStrictEqual(await read(), { rows: SESSIONS - 2, cells: SESSIONS - 2, filed: 3 });
});

Deno.test("a journal of format 1 finds changed cells without a scan", { ignore: Boolean(POSTGRES_URL) }, async () => {
  await using server = await TestServer.start({}, (root) => copyFixture("format-1", root));
  for (const table of ["cell_owners", "hidden_cells"]) {
    const plan = sql`explain query plan select cell from ${sql.table(table)} where owner = 'a' and version > 1`;
    assert.match(JSON.stringify((await plan.execute(server.services.database.sql)).rows), /owner=\? AND version>\?/);
  }
});

Deno.test("a buffered message counts against the memory budget by its length", async () => {
  await using server = await TestServer.start();
  await server.add("s", [said("zoe", "bees ".repeat(20_000))], { defer_extraction: true });
  const { database, folders } = server.services;
  const budget = MemoryBudget.of(2 ** 30, 1);
  await new MemoryReader({ feed: changeFeedOf(database), folders, zone: "UTC", budget, memoryPerByte: 1 }).open(ZOE);
  assert.ok(budget.bytes > 100_000, `${budget.bytes} bytes`);
});

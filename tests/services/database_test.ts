import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PostgresDatabase } from "../../src/store/postgres/postgres.ts";
import type { Sql } from "../../src/store/sql/database.ts";
import { migrate } from "../../src/store/sql/migrations.ts";
import { filesHolding } from "../support/files.ts";
import { freePort } from "../support/loopback.ts";
import { queryPostgres } from "../support/postgres.ts";
import { runCli, temporaryRoot } from "../support/process.ts";
import { eventually, said, T0, TestServer } from "../support/server.ts";
import { PostgresServer } from "./support/postgres_server.ts";

let postgres: PostgresServer;
Deno.test.beforeAll(async () => void (postgres = await PostgresServer.start()));
Deno.test.afterAll(() => postgres[Symbol.asyncDispose]());

async function connect(url: string) {
  const database = await PostgresDatabase.open(url, 4);
  await migrate(database);
  return Object.assign(database, { [Symbol.asyncDispose]: () => database.close() });
}

function count(sql: Sql, key: string) {
  return sql.insertInto("owners").values({ key, handle: key, version: 1, unembedded: 0 })
    .onConflict((conflict) => conflict.column("key").doUpdateSet((eb) => ({ version: eb("owners.version", "+", 1) })))
    .execute();
}

const counts = async (sql: Sql) =>
  (await sql.selectFrom("owners").select(["key", "version"]).orderBy("key").execute()).map(Object.values);

Deno.test("transactions that deadlock both commit, once, and keys sort as bytes", async () => {
  await using database = await connect(await postgres.createDatabase());
  const holding = { a: Promise.withResolvers<void>(), B: Promise.withResolvers<void>() };
  let [tries, committed] = [0, 0];
  await Promise.all(
    ([["a", "B"], ["B", "a"]] as const).map(([first, second]) =>
      database.write(async ({ sql, afterCommit }) => {
        tries++;
        afterCommit(() => committed++);
        await count(sql, first);
        holding[first].resolve();
        await holding[second].promise;
        await count(sql, second);
      })
    ),
  );
  assert.ok(tries > 2);
  assert.equal(committed, 2);
  assert.deepEqual(await counts(database.sql), [["B", 2], ["a", 2]]);
});

Deno.test("a transaction that stalls loses its locks, and is run again when it wakes", async () => {
  await using database = await connect(await postgres.createDatabase());
  const [locked, overtaken] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  const stalled = database.write(async ({ sql }) => {
    await count(sql, "a");
    locked.resolve();
    await overtaken.promise;
    await count(sql, "b");
  });
  await locked.promise;
  await database.write(({ sql }) => count(sql, "a"));
  overtaken.resolve();
  await stalled;
  assert.deepEqual(await counts(database.sql), [["a", 2], ["b", 1]]);
});

Deno.test("notifications reach other nodes only, also after the server has crashed", async () => {
  const url = await postgres.createDatabase();
  await using sender = await connect(url);
  await using receiver = await connect(url);
  const heard = new Set<string>();
  sender.listen("runs", () => heard.add("sender"));
  receiver.listen("runs", () => heard.add("receiver"));
  receiver.listen("other", () => heard.add("other topic"));
  await postgres.crash();
  await postgres.resume();
  await eventually(async () => {
    sender.notify("runs");
    await sleep(20);
    assert.deepEqual([...heard], ["receiver"]);
  });
});

Deno.test("a server that hangs gives 503, and the node recovers when it goes on", async () => {
  await using server = await TestServer.start({ database: { url: await postgres.createDatabase() } });
  const add = { session_id: "s", messages: [said("ann", "I keep bees")] };
  {
    using _hung = postgres.hang();
    const { status, error, headers } = await server.post("add", add);
    assert.deepEqual([status, error.code, headers.get("retry-after")], [503, "STORAGE_UNAVAILABLE", "1"]);
    assert.equal((await server.request("GET", "/ready")).status, 503);
  }
  await eventually(async () => assert.equal((await server.request("GET", "/ready")).status, 200));
  assert.deepEqual(await server.buffered("ann", "s"), []);
  await server.call("add", add);
  assert.equal((await server.buffered("ann", "s")).length, 1);
});

Deno.test("a node refuses a database that is not its root's, and a root that is not its database's", async () => {
  const url = await postgres.createDatabase();
  await using server = await TestServer.start({ database: { url } });
  using other = temporaryRoot();
  const refusal = async (root: string, EVEROS_DATABASE__URL: string) => {
    const { code, stderr } = await runCli(["server", "start", "--root", root, "--port", "0"], { EVEROS_DATABASE__URL });
    assert.equal(code, 1);
    return stderr;
  };
  assert.match(await refusal(other.path, url), /belongs to another root/);
  assert.match(await refusal(server.root, await postgres.createDatabase()), /use another database/);
  const unreachable = await refusal(other.path, `postgres://ann:hunter2@127.0.0.1:${freePort()}/x`);
  assert.match(unreachable, /Cannot connect to PostgreSQL/);
  assert.doesNotMatch(unreachable, /hunter2/);
  await server.stop();
  assert.match(await refusal(server.root, ""), /is in PostgreSQL; set \[database\] url/);
});

Deno.test("one command moves a root into PostgreSQL with its buffers, tasks and a part-written commit", async () => {
  await using server = await TestServer.start();
  const url = await postgres.createDatabase();
  const move = () => runCli(["database", "move", "--root", server.root, "--url", url]);
  const finished = [said("ann", "I keep bees")];
  await server.remember("finished", finished);
  const many = Array.from({ length: 1200 }, (_, at) => said("bo", `note ${at}`, T0 + at));
  for (let at = 0; at < many.length; at += 400) {
    await server.add(`open${at}`, many.slice(at, at + 400), { defer_extraction: true });
  }
  await server.settled();
  const crashed = server.crashAt("commit.after_file");
  await server.add("torn", [said("cy", "I sail on Sundays")]);
  const nextDay = [said("cy", "I sold the boat", T0 + 86_400_000)];
  const { body: { request_id: task } } = await server.post("add", {
    session_id: "torn",
    messages: nextDay,
    async_mode: true,
  });
  await crashed;
  assert.match((await move()).stderr, /Another Everkeep server is running/);

  await server.stop();
  server.settings = { database: { url } };
  await assert.rejects(server.open(), /run 'everkeep database move'/);
  const { code, stdout } = await move();
  assert.equal(code, 0);
  assert.match(stdout, / 1202 +cell_messages/);
  assert.ok(!existsSync(join(server.root, ".index", "everkeep", "journal.db")));
  assert.match((await move()).stderr, /moved already/);
  await server.open();
  server.clock.jump(15_000);

  await eventually(async () =>
    assert.equal((await server.request("GET", `/api/v2/tasks/${task}`)).data.status, "success")
  );
  assert.equal((await server.episodes("cy")).length, 1);
  assert.equal((await server.buffered("bo", "open800")).length, 400);
  assert.equal((await server.remember("finished", finished)).status, "no_extraction");
  await server.remember("later", [said("ann", "The bees swarmed", T0 + 1)]);
  assert.deepEqual((await server.episodes("ann")).map(({ id }) => id.slice(-2)), ["01", "02"]);
});

Deno.test("each sslmode connects where psql does", async () => {
  await using secured = await PostgresServer.start();
  const certificate = await secured.requireTls();
  const byName = secured.url.replace("127.0.0.1", "localhost");
  const urls = [
    ...[postgres.url, secured.url].flatMap((url) => [
      url,
      ...["disable", "allow", "prefer", "require", "verify-full", "requier"].map((mode) => `${url}?sslmode=${mode}`),
    ]),
    ...[secured.url, byName].flatMap((url) =>
      ["require", "verify-ca", "verify-full"].map((mode) => `${url}?sslmode=${mode}&sslrootcert=${certificate}`)
    ),
  ];
  const psql = join(Deno.env.get("POSTGRES_BIN")!, "psql");
  for (const url of urls) {
    const { success } = await new Deno.Command(psql, { args: [url, "--no-psqlrc", "--command=select"] }).output();
    const problem = await PostgresDatabase.open(url, 1).then((database) => database.close(), ({ message }) => message);
    assert.equal(!problem, success, `${url}: ${problem}`);
  }
  await assert.rejects(PostgresDatabase.open(`${byName}?sslmode=verify-full`, 1), /sslrootcert/);
});

Deno.test("a compaction leaves no deleted text in a large table that is in use, and others' tables alone", async () => {
  const url = await postgres.createDatabase();
  const query = (text: string) => queryPostgres(url, text);
  await query(`create table strangers (name text collate "C" primary key); insert into strangers values ('a')`);
  await using database = await connect(url);
  const insert = (id: string, payload: string, rows = "") =>
    query(`
      insert into runs (id, strategy, status, fairness_key, behind, awaits, not_before, payload, created_at)
      select ${id}, 's', 'success', 'p', 0, 0, 0, ${payload}, 0 ${rows}`);
  await insert("'old' || n", "repeat('x', 1000)", "from generate_series(1, 70000) n");
  await insert("'erased'", "'my axolotl'");
  await query("create role reader; grant select on runs to reader; delete from runs where id = 'erased'");
  const shape = () =>
    query(`
      select indexdef from pg_indexes where schemaname = 'public'
      union all select conname from pg_constraint where connamespace = 'public'::regnamespace
      union all select format('%s %s', relname, relacl) from pg_class where relnamespace = 'public'::regnamespace and relkind = 'r'
      union all select format('%s %s', attname, attstattarget) from pg_attribute where attrelid = 'runs'::regclass
      union all select format('%s %s', pg_relation_filenode(attrelid), attstattarget) from pg_attribute
        where attrelid = 'strangers'::regclass and attname = 'name' and coalesce(attstattarget, -1) = -1
      order by 1`);
  const holders = async () => (await query("checkpoint"), filesHolding(join(postgres.folder, "base"), "my axolotl"));
  const before = await shape();
  assert.ok(before.some(({ indexdef }) => /^\d+ /.test(indexdef)), "the stranger's table keeps its statistics");
  assert.notDeepEqual(await holders(), []);

  let [writes, isCompacting] = [0, true];
  const writing = (async () => {
    for (; isCompacting; writes++) {
      await database.write(async ({ sql }) => {
        const { seq: _, ...row } = await sql.deleteFrom("runs").where("id", "=", `old${writes + 2}`).returningAll()
          .executeTakeFirstOrThrow();
        await sql.insertInto("runs").values({ ...row, strategy: "moved" }).execute();
        await sql.updateTable("runs").set((eb) => ({ attempt: eb("attempt", "+", 1) })).where("id", "=", "old1")
          .execute();
      });
    }
  })();
  await database.compact();
  await database.compact();
  isCompacting = false;
  await writing;

  assert.deepEqual(await holders(), []);
  assert.deepEqual(await shape(), before);
  assert.deepEqual(
    await query(
      `select count(*)::int as rows, count(*) filter (where strategy = 'moved')::int as moved, max(attempt) from runs`,
    ),
    [{ rows: 70_000, moved: writes, max: writes }],
  );
});

Deno.test("erasure passes over another role's table, and /health says when it cannot rewrite one of ours", async () => {
  const admin = await postgres.createDatabase();
  await queryPostgres(
    admin,
    `
    create role app login; grant create on schema public to app;
    create table strangers (id int primary key); insert into strangers values (1)`,
  );
  await using server = await TestServer.start({ database: { url: admin.replace("everkeep@", "app@") } });
  const erase = async (user_id: string) => {
    await server.remember(user_id, [said(user_id, "I keep bees")]);
    const { task_id } = await server.call("delete", { user_id });
    return async () => assert.equal((await server.request("GET", `/api/v2/tasks/${task_id}`)).data.status, "success");
  };
  await eventually(await erase("ann"));

  await queryPostgres(
    admin,
    "alter table properties owner to everkeep; grant select, insert, update, delete on properties to app",
  );
  const isErased = await erase("bo");
  await eventually(async () =>
    assert.match((await server.health()).storage.reasons.join(), /Erased text .* properties/)
  );
  assert.equal((await server.request("GET", "/ready")).status, 200);

  await queryPostgres(admin, "alter table properties owner to app");
  await eventually(isErased);
  assert.ok((await server.health()).storage.healthy);
});

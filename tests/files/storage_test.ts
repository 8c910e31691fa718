import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { filesIn } from "../../src/operations/portability/mirror.ts";
import { Folders } from "../../src/store/root/folders.ts";
import { lockRoot, RootTakenError } from "../../src/store/root/root_lock.ts";
import { isLink } from "../../src/support/files.ts";
import { explainStorage } from "../../src/support/storage_failure.ts";
import { deleteIndex, EPISODES, episodeTexts, eventuallyEpisodes, SOURCES } from "../support/edits.ts";
import { POSTGRES_URL } from "../support/postgres.ts";
import { printedBy, sourceUrl, temporaryRoot } from "../support/process.ts";
import { eventually, said, T0, TestServer } from "../support/server.ts";

const SQLITE_ONLY = { ignore: Boolean(POSTGRES_URL) };

const FAULTS = [
  ["full", "pragma max_page_count = 1", "pragma max_page_count = 1000000"],
  ["read-only", "pragma query_only = on", "pragma query_only = off"],
];

for (const [fault, cause, cure] of FAULTS) {
  Deno.test(
    `a journal that is ${fault} acknowledges nothing, and recovers`,
    SQLITE_ONLY,
    async () => {
      await using server = await TestServer.start();
      await server.remember("s", [said("ann", "tea")]);
      const long = "ale ".repeat(20_000).trim();
      const request = { session_id: "s", messages: [said("ann", long, T0 + 1)] };

      await sql.raw(cause).execute(server.services.database.sql);
      const { status, error, headers } = await server.post("add", request);
      assert.deepEqual([status, error.code, headers.get("retry-after")], [503, "STORAGE_UNAVAILABLE", "1"]);
      assert.match(error.message, new RegExp(fault));
      assert.deepEqual([await episodeTexts(server, "ann"), await server.buffered("ann", "s")], [["tea"], []]);
      if (fault === "read-only") assert.match((await server.health()).storage.reasons[0], /read-only/);

      await sql.raw(cure).execute(server.services.database.sql);
      assert.equal((await server.health()).storage.healthy, true);
      await server.remember("s", request.messages);
      assert.deepEqual(await episodeTexts(server, "ann"), ["tea", long]);
    },
  );
}

Deno.test("an add is acknowledged only once the disk has it, and never after a failed sync", SQLITE_ONLY, async () => {
  await using server = await TestServer.start();
  const { syncData } = Deno.FsFile.prototype;
  const [asked, disk] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  Deno.FsFile.prototype.syncData = () => (asked.resolve(), disk.promise);
  const adding = server.post("add", { session_id: "s", messages: [said("ann", "tea")] });
  try {
    assert.equal(await Promise.race([asked.promise, adding]), undefined);
    // Reads go on meanwhile.
    assert.equal((await server.post("get", { user_id: "bob", memory_type: "episode" })).status, 200);
    disk.reject(new Error("Input/output error"));
    assert.equal((await adding).status, 503);
  } finally {
    Deno.FsFile.prototype.syncData = syncData;
  }
  const { status, error } = await server.post("add", { session_id: "s", messages: [said("ann", "ale", T0 + 1)] });
  assert.equal(status, 503);
  assert.match(error.message, /disk did not take .*Input\/output error/);
});

Deno.test("a flush is answered only once its files are on the disk, whether new or appended to", async () => {
  await using server = await TestServer.start();
  const { syncData } = Deno.FsFile.prototype;
  const stateOf = ({ ino, size }: Deno.FileInfo) => `${ino}:${size}`;
  const synced = new Set<string>();
  Deno.FsFile.prototype.syncData = async function () {
    const state = stateOf(this.statSync());
    await syncData.call(this);
    synced.add(state);
  };
  using _ = { [Symbol.dispose]: () => void (Deno.FsFile.prototype.syncData = syncData) };
  for (const text of ["tea", "ale", "gin"]) {
    await server.remember(text, [said("ann", text)]);
    for (const file of [EPISODES, SOURCES]) {
      assert.ok(synced.has(stateOf(Deno.statSync(server.pathOf("ann", file)))), `${file}, with ${text}`);
    }
  }
});

Deno.test("a new root is for its user alone", { ignore: Deno.build.os === "windows" }, () => {
  using parent = temporaryRoot();
  using _lock = lockRoot(new Folders(join(parent.path, "root")));
  assert.equal(Deno.statSync(join(parent.path, "root")).mode! & 0o077, 0);
});

Deno.test("git ignores a new root's keys, settings and journal", async () => {
  await using server = await TestServer.start();
  const ignored = Deno.readTextFileSync(join(server.root, ".gitignore")).split("\n");
  assert.deepEqual([".keys.json", "everos.toml", ".index/"].filter((name) => !ignored.includes(name)), []);
});

Deno.test("the system's own error for a full disk is explained", { ignore: Deno.build.os !== "linux" }, async () => {
  const error = await Deno.writeTextFile("/dev/full", "tea").catch(explainStorage);
  assert.match(String(error), /the disk is full/);
});

Deno.test("a root in a newer format is refused", async () => {
  await using server = await TestServer.start();
  const path = join(server.root, ".everkeep.format");
  await assert.rejects(
    server.restart(() => Deno.writeTextFileSync(path, "99\r\n")),
    /markdown .* format 99 .* upgrade/,
  );
  Deno.removeSync(path);
  await server.open();
  await server.services.database.sql.updateTable("properties").set({ value: "99" }).where("name", "=", "format")
    .execute();
  await assert.rejects(server.restart(), /journal has format 99 .* upgrade/);
});

const journalOf = (root: string) => join(root, ".index", "everkeep", "journal.db");

const MISHAPS: Record<string, (root: string) => void> = {
  "removed, as by git clean": (root) => {
    for (const name of [".index", ".everkeep.lock"]) Deno.renameSync(join(root, name), join(root, `.trash${name}`));
  },
  "replaced by a copy, as by git stash and pop": (root) => {
    Deno.renameSync(join(root, ".index"), join(root, ".trash"));
    cpSync(join(root, ".trash"), join(root, ".index"), { recursive: true });
  },
  "parted from its write-ahead log": (root) => Deno.removeSync(`${journalOf(root)}-wal`),
};

for (const [mishap, befall] of Object.entries(MISHAPS)) {
  Deno.test(`a journal ${mishap} acknowledges nothing, and a restart loses nothing`, SQLITE_ONLY, async () => {
    await using server = await TestServer.start();
    await server.remember("s", [said("ann", "tea")]);
    await server.add("open", [said("ann", "gin")]);
    await server.settled();
    befall(server.root);

    const { status, error } = await server.post("add", { session_id: "s", messages: [said("ann", "ale", T0 + 1)] });
    assert.equal(status, 503);
    assert.match(error.message, /journal.db was .* restart it, which loses nothing/);
    assert.equal((await server.request("GET", "/ready")).status, 503);
    assert.throws(() => lockRoot(server.services.folders), RootTakenError);

    await server.restart();
    await server.call("flush", { session_id: "open" });
    assert.deepEqual((await episodeTexts(server, "ann")).sort(), ["gin", "tea"]);
    assert.equal((await server.health()).storage.healthy, true);
  });
}

// In a process of its own: the rescue reads SQLite's cache, which any connection in the same process can empty.
Deno.test("a journal overwritten acknowledges nothing, and is rescued whole or said to be damaged", async () => {
  using root = temporaryRoot();
  const [inUse, ...justOpened] = await printedBy(`
    import { sql } from "kysely";
    import { adoptRescued } from ${sourceUrl("store/sqlite/journal_files.ts")};
    import { SqliteDatabase } from ${sourceUrl("store/sqlite/sqlite.ts")};
    const root = ${JSON.stringify(root.path)};
    const outcomes = [];
    for (const [isReopened, repeats] of [[false, 9000], [true, 9000], [true, 0]]) {
      const path = root + "/" + outcomes.length + ".db";
      let database = new SqliteDatabase(path, root);
      const run = (text) => database.write((tx) => sql.raw(text).execute(tx.sql));
      const reopen = () => database.close().then(() => [adoptRescued(path), database = new SqliteDatabase(path, root)]);
      for (let at = 0; at < 20; at++) await run("create table t" + at + " as select 'gin' as drink");
      if (isReopened) await reopen();
      for (const suffix of ["", "-wal"]) Deno.writeTextFileSync(path + suffix, "oops ".repeat(repeats));
      const refusal = await run("insert into t19 values ('ale')").catch(({ message }) => message);
      outcomes.push([refusal, await reopen().then(() => run("select * from t19")).then(({ rows }) => rows, () => null)]);
    }
    console.log(JSON.stringify(outcomes));`);
  assert.match(inUse[0], /was overwritten .* restart it, which loses nothing/);
  assert.deepEqual(inUse[1], [{ drink: "gin" }]);
  for (const [refusal] of justOpened) assert.match(refusal, /is damaged .* Restore a backup/);
});

Deno.test("/health names a journal that was emptied under the server", SQLITE_ONLY, async () => {
  await using server = await TestServer.start();
  await server.remember("s", [said("ann", "tea")]);
  for (const suffix of ["", "-wal"]) Deno.truncateSync(journalOf(server.root) + suffix);
  const { status, error } = await server.request("GET", "/health");
  assert.equal(status, 503);
  assert.match(error.message, /journal.db (was overwritten|is damaged)/);
});

Deno.test("a write during which the journal is emptied is not acknowledged", SQLITE_ONLY, async () => {
  await using server = await TestServer.start();
  const write = server.services.database.write(async ({ sql }) => {
    for (const suffix of ["", "-wal"]) Deno.truncateSync(journalOf(server.root) + suffix);
    await sql.insertInto("properties").values({ name: "tea", value: "green" }).execute();
  });
  await assert.rejects(write, /journal.db (was overwritten|is damaged)/);
});

Deno.test("a journal that was only touched goes on", SQLITE_ONLY, async () => {
  await using server = await TestServer.start();
  Deno.utimeSync(journalOf(server.root), 1, 1);
  await server.remember("s", [said("ann", "tea")]);
  await server.restart();
  assert.deepEqual(await episodeTexts(server, "ann"), ["tea"]);
});

Deno.test("a damaged journal is named at the start, with a remedy that works", SQLITE_ONLY, async () => {
  await using server = await TestServer.start();
  await server.remember("s", [said("ann", "tea")]);
  await server.stop();
  const path = journalOf(server.root);
  const sound = Deno.readFileSync(path);
  const half = sound.length / 2;
  for (const bytes of [sound.map(() => 120), sound.slice(0, half), sound.slice().fill(120, half, half + 8192)]) {
    Deno.writeFileSync(path, bytes);
    await assert.rejects(server.open(), /journal.db is damaged .* delete journal.db\* .* loses only unflushed/);
  }
  Deno.removeSync(path);
  await server.open();
  await eventuallyEpisodes(server, "ann", ["tea"]);
});

Deno.test("memory behind links is read, rewritten and erased where it lies", async () => {
  using elsewhere = temporaryRoot();
  await using server = await TestServer.start();
  for (const user of ["ann", "bob", "cat"]) await server.remember(user, [said(user, `${user} keeps bees`)]);
  const links = [server.pathOf("ann"), server.pathOf("bob", "episodes"), server.pathOf("cat", EPISODES)];
  await server.restart(() => {
    for (const [at, link] of links.entries()) {
      Deno.renameSync(link, join(elsewhere.path, String(at)));
      Deno.symlinkSync(join(elsewhere.path, String(at)), link);
    }
    Deno.writeTextFileSync(join(elsewhere.path, "1", "mine.md"), "Not memory");
    Deno.symlinkSync("..", server.pathOf("cat", "episodes", "circle"));
    deleteIndex(server.root);
  });
  for (const user_id of ["ann", "bob", "cat"]) {
    await eventuallyEpisodes(server, user_id, [`${user_id} keeps bees`]);
    await server.remember(`${user_id}2`, [said(user_id, "and goats", T0 + 1)]);
    await server.call("delete", { session_id: user_id });
    assert.deepEqual(await episodeTexts(server, user_id), ["and goats"]);
  }
  assert.deepEqual(await server.filesHolding("bees", elsewhere.path), []);
  assert.ok(links.every(isLink));
  for (const user_id of ["ann", "bob", "cat"]) await server.call("delete", { user_id });
  assert.deepEqual([...filesIn(elsewhere.path, () => false)], ["1/mine.md"]);
});

Deno.test("while a linked folder is away, its owner's messages wait for it", async () => {
  using elsewhere = temporaryRoot();
  await using server = await TestServer.start();
  await server.remember("s", [said("ann", "tea")]);
  const [disk, unplugged] = [join(elsewhere.path, "disk"), join(elsewhere.path, "unplugged")];
  await server.restart(() => {
    Deno.renameSync(server.pathOf("ann"), unplugged);
    Deno.symlinkSync(disk, server.pathOf("ann"));
  });
  await server.add("t", [said("ann", "ale", T0 + 1)]);
  assert.equal((await server.post("flush", { session_id: "t" })).status, 202);
  await eventually(async () => assert.match((await server.health()).cascade.reasons[0], /folder that is gone/));

  Deno.renameSync(unplugged, disk);
  await eventuallyEpisodes(server, "ann", ["tea", "ale"]);
});

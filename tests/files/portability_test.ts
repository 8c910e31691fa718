import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_SCOPE, ownerIn } from "../../src/memory/owner.ts";
import { backUp, restore } from "../../src/operations/portability/backup.ts";
import { exportTo } from "../../src/operations/portability/export.ts";
import { readExport } from "../../src/operations/portability/export_file.ts";
import { importFrom } from "../../src/operations/portability/import.ts";
import { Folders } from "../../src/store/root/folders.ts";
import { lockRoot } from "../../src/store/root/root_lock.ts";
import { editFile, EPISODES, episodeTexts, eventuallyEpisodes } from "../support/edits.ts";
import { POSTGRES_URL } from "../support/postgres.ts";
import { runCli, spawnServer, temporaryRoot } from "../support/process.ts";
import { eventually, said, T0, TestServer } from "../support/server.ts";

const SQLITE_ONLY = { ignore: Boolean(POSTGRES_URL) };
const quietly = () => {};

async function filledServer() {
  const server = await TestServer.start();
  await server.remember("s", [said("ann", "tea"), said("user:7", "ale", T0 + 1)]);
  await server.add("open", [said("ann", "gin", T0 + 2)]);
  Deno.writeFileSync(server.pathOf("ann", "photo.bin"), new Uint8Array([0xff, 0, 0xfe]), { mode: 0o444 });
  return server;
}

/** From another process, as users do. On the server's own thread, waiting for its transaction would block both. */
async function backUpLive(server: TestServer, destination: string) {
  const { code, stderr } = await runCli(["backup", destination, "--root", server.root]);
  assert.equal(code, 0, stderr);
}

for (const point of ["commit.after_intent", "commit.after_file", "commit.after_catalogue"] as const) {
  Deno.test(`a backup taken at ${point} restores every message once`, SQLITE_ONLY, async () => {
    using scratch = temporaryRoot();
    await using server = await filledServer();
    await server.add("late", [said("bob", "rum")]);
    const reached = server.crashAt(point);
    server.post("flush", { session_id: "late" }).catch(quietly);
    await reached;
    await backUpLive(server, scratch.path);

    await using restored = await TestServer.start({}, (root) => restore(scratch.path, root, quietly));
    await restored.settled();
    assert.deepEqual(await restored.episodes("ann"), await server.episodes("ann"));
    assert.deepEqual(await restored.buffered("ann", "open"), await server.buffered("ann", "open"));
    assert.deepEqual(await episodeTexts(restored, "bob"), ["rum"]);
    assert.equal(Deno.statSync(restored.pathOf("ann", "photo.bin")).mode! & 0o222, 0, "still read-only");
  });
}

Deno.test("a backup takes in what changes while it copies", SQLITE_ONLY, async () => {
  using root = temporaryRoot();
  using scratch = temporaryRoot();
  await using live = await spawnServer(root.path);
  const post = async (verb: string, body: object) =>
    await (await fetch(`${live.url}/api/v2/memory/${verb}`, { method: "POST", body: JSON.stringify(body) })).json();
  let acknowledged = 0;
  let isBackedUp = false;
  const writing = (async () => {
    for (; !isBackedUp; acknowledged++) {
      await post("add", {
        session_id: `s${acknowledged}`,
        messages: [said("ann", `n${acknowledged}`, T0 + acknowledged)],
      });
      await post("flush", { session_id: `s${acknowledged}` });
    }
  })();
  await eventually(() => assert.ok(acknowledged >= 3));
  const { code } = await runCli(["backup", "--root", root.path, scratch.path]).finally(() => isBackedUp = true);
  await writing;
  assert.equal(code, 0);

  await using restored = await TestServer.start({}, (target) => restore(scratch.path, target, quietly));
  await restored.settled();
  const { total_count } = await restored.call("get", { user_id: "ann", memory_type: "episode" });
  const newest = await episodeTexts(restored, "ann", { sort_order: "desc" });
  assert.ok(total_count >= 3);
  assert.deepEqual(newest, newest.map((_, at) => `n${total_count - 1 - at}`));
});

Deno.test("restore refuses a damaged backup and a root in use, and writes nothing", SQLITE_ONLY, async () => {
  using scratch = temporaryRoot();
  using target = temporaryRoot();
  await using server = await filledServer();
  await assert.rejects(backUp(server.root, join(server.root, "inner"), quietly), /inside the root/);
  await backUpLive(server, scratch.path);
  await assert.rejects(restore(scratch.path, server.root, quietly), /is not empty/);
  editFile(join(scratch.path, "default_app/default_project/users/ann", EPISODES), (text) => text.slice(0, -9));
  await assert.rejects(restore(scratch.path, target.path, quietly), /damaged: .*episode-2026-05-04.md/);
  assert.deepEqual([...Deno.readDirSync(target.path)], []);
});

Deno.test("a backup and an export are for their user alone", {
  ignore: SQLITE_ONLY.ignore || Deno.build.os === "windows",
}, async () => {
  using scratch = temporaryRoot();
  await using server = await filledServer();
  const [backup, exported] = ["backup", "all.jsonl"].map((name) => join(scratch.path, name));
  await backUpLive(server, backup);
  await exportTo(server.services, exported, DEFAULT_SCOPE, null);
  assert.deepEqual([backup, exported].map((path) => Deno.statSync(path).mode! & 0o077), [0, 0]);
});

Deno.test("a scope's export loses nothing, and importing it twice doubles nothing", async () => {
  using scratch = temporaryRoot();
  const file = join(scratch.path, "all.jsonl");
  await using server = await filledServer();
  await server.remember("s", [said("ann", "elsewhere")], { app_id: "other" });
  assert.deepEqual(await exportTo(server.services, file, DEFAULT_SCOPE, null), {
    owners: 2,
    files: 5,
    buffered_messages: 1,
  });

  await using other = await TestServer.start();
  await importFrom(other.services, file, {});
  await importFrom(other.services, file, {});
  for (const user of ["ann", "user:7"]) assert.deepEqual(await other.episodes(user), await server.episodes(user));
  assert.deepEqual(await other.buffered("ann", "open"), await server.buffered("ann", "open"));
  assert.deepEqual(Deno.readFileSync(other.pathOf("ann", "photo.bin")), new Uint8Array([0xff, 0, 0xfe]));
  assert.deepEqual(await other.remember("s", [said("ann", "tea")]), { status: "no_extraction" });
  assert.deepEqual(await other.episodes("ann", { app_id: "other" }), []);
});

Deno.test("an import brings back an erased owner, and never replaces a file", async () => {
  using scratch = temporaryRoot();
  const file = join(scratch.path, "ann.jsonl");
  await using server = await filledServer();
  const before = await episodeTexts(server, "ann");
  await exportTo(server.services, file, DEFAULT_SCOPE, ownerIn(DEFAULT_SCOPE, "user", "ann"));
  await server.call("delete", { user_id: "ann" });
  await server.settled();
  await importFrom(server.services, file, {});
  await server.call("flush", { session_id: "open" });
  await eventuallyEpisodes(server, "ann", [...before, "gin"]);

  await assert.rejects(importFrom(server.services, file, {}), /'ann' in default\/default has another/);
  await importFrom(server.services, file, { projectId: "copy" });
  assert.deepEqual(await episodeTexts(server, "ann", { project_id: "copy" }), before);
});

Deno.test("a wrong export is refused whole, by its cause", async () => {
  using scratch = temporaryRoot();
  const file = join(scratch.path, "all.jsonl");
  await using server = await filledServer();
  await exportTo(server.services, file, DEFAULT_SCOPE, null);
  const sound = Deno.readTextFileSync(file);
  const faults = [
    [sound.replace('{"type":"end"}\n', ""), /cut short/],
    [sound.replace('"photo.bin"', '"../bob/photo.bin"'), /Line \d+ .*path: it leaves/],
    [sound.replace('"id":"user:7"', '"id":".."'), /cannot name a folder/],
    [sound.replace('"everkeep_export":1', '"everkeep_export":99'), /format 99/],
  ] as const;
  for (const [text, cause] of faults) {
    Deno.writeTextFileSync(file, text);
    await assert.rejects(importFrom(server.services, file, { appId: "copy" }), cause);
  }
  assert.deepEqual(await server.episodes("ann", { app_id: "copy" }), []);
  Deno.writeTextFileSync(file, `\ufeff${sound.replaceAll("\n", "\r\n")}`);
  assert.equal((await importFrom(server.services, file, { appId: "copy" })).files, 5);
});

Deno.test("a restore that was cut short is refused as a root, and finished by another", SQLITE_ONLY, async () => {
  using backup = temporaryRoot();
  using root = temporaryRoot();
  await using server = await filledServer();
  await backUpLive(server, backup.path);
  // A folder where a file belongs stops the copying half way.
  const obstacle = server.pathOf("ann", "photo.bin").replace(server.root, root.path);
  Deno.mkdirSync(obstacle, { recursive: true });
  await assert.rejects(restore(backup.path, root.path, quietly));
  Deno.removeSync(obstacle);

  assert.throws(() => lockRoot(new Folders(root.path)), /restore of .* did not finish; run it again/);
  await restore(backup.path, root.path, quietly);
  await using restored = await TestServer.start({}, (into) => cpSync(root.path, into, { recursive: true }));
  assert.deepEqual(await restored.episodes("user:7"), await server.episodes("user:7"));
});

Deno.test("an export keeps the characters that only look like the end of a line", async () => {
  using scratch = temporaryRoot();
  await using server = await TestServer.start();
  const [path, text] = [join(scratch.path, "ann.jsonl"), "one\u2028two\u2029three\u0085four"];
  await server.add("open", [said("ann", text)]);
  await exportTo(server.services, path, DEFAULT_SCOPE, null);
  const lines = await Array.fromAsync(readExport(path));
  assert.deepEqual(lines.flatMap(([line]) => line.type === "cell" ? line.messages[0].text : []), [text]);
});

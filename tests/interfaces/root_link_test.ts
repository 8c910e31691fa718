import assert from "node:assert/strict";
import { join } from "node:path";
import { createKey } from "../../src/store/keys/key_file.ts";
import { connect } from "../../src/interfaces/cli/connect.ts";
import { findHolder } from "../../src/interfaces/cli/root/holder.ts";
import { spawnServer, temporaryRoot } from "../support/process.ts";

const sesame = { sender_id: "ines", role: "user" as const, timestamp: 1780000000000, content: "No sesame for me." };
const query = { user_id: "ines", query: "sesame", method: "keyword" as const };

Deno.test("commands share a root, outlive whoever holds it, and give way to a server", async () => {
  using root = temporaryRoot();
  const first = connect({ root: root.path });
  await using second = connect({ root: root.path });
  const found = async () => (await second.search(query)).episodes.length;
  await first.add({ session_id: "s", messages: [sesame] });
  assert.equal(await found(), 1);
  await first[Symbol.asyncDispose]();
  assert.equal(await found(), 1);

  await using server = await spawnServer(root.path);
  assert.equal(await found(), 1);
  assert.equal((await findHolder(root.path))?.url, server.url);
  await server.stop("SIGKILL");
  assert.equal(await findHolder(root.path), null);
  assert.equal(await found(), 1);
});

Deno.test("a borrowed root answers only those who can read it, and a key given narrows what they may do", async () => {
  using root = temporaryRoot();
  await using owner = connect({ root: root.path });
  await owner.add({ session_id: "s", messages: [sesame] });
  assert.equal((await fetch(`${(await findHolder(root.path))!.url}/health`)).status, 403);
  assert.equal(Deno.statSync(join(root.path, ".index/everkeep/holder.json")).mode! & 0o077, 0);

  const grant = { access: "read" as const, scope: null, owner: null };
  const { secret } = await createKey(root.path, { name: "reader", grant, requestsPerMinute: null });
  await using reader = connect({ root: root.path, key: secret });
  await assert.rejects(reader.flush({ session_id: "s" }), { code: "FORBIDDEN" });
  assert.equal((await owner.flush({ session_id: "s" })).status, "extracted");
});

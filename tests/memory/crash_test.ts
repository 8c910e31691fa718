import assert from "node:assert/strict";
import { CRASH_POINTS } from "../../src/support/probe.ts";
import { eventually, said, T0, TestServer } from "../support/server.ts";

const messages = (word: string) => [said("ann", `Ann says ${word}`), said("bob", `Bob says ${word}`, T0 + 1)];

async function assertKeptOnce(server: TestServer) {
  await server.settled();
  for (const user of ["ann", "bob"]) {
    const episodes = await server.episodes(user);
    assert.deepEqual(episodes.map(({ subject }) => subject), ["Ann says earlier", "Ann says walnut"]);
    const { items } = await server.call("recall", { user_id: user, query: "says", kinds: ["message"], top_k: 100 });
    assert.equal(items.length, 4);
    const sources = Deno.readTextFileSync(server.pathOf(user, ".sources", "source-2026-05-04.md"));
    assert.equal(sources.match(/<!-- e/g)?.length, 4);
  }
}

async function crashDuringFlush(server: TestServer, ...at: Parameters<TestServer["crashAt"]>) {
  await server.remember("first", messages("earlier"));
  await server.settled();
  await server.add("s", messages("walnut"));
  const crashed = server.crashAt(...at);
  server.post("flush", { session_id: "s" });
  await crashed;
  // The owners' commits go side by side, and a crash freezes only one. The other must not outlive the server.
  const finishing = at[0] === "commit.after_catalogue" ? 2 : Number(at[0].startsWith("commit"));
  return await eventually(async () => {
    const unfinished = [];
    for (const user of ["ann", "bob"]) if ((await server.episodes(user)).length < 2) unfinished.push(user);
    assert.ok(unfinished.length <= 2 - finishing);
    return unfinished;
  });
}

for (const point of CRASH_POINTS) {
  // A commit's points come once for each owner, and one of them once for each file.
  for (const skip of point === "commit.after_file" ? [0, 1, 2, 3] : point.startsWith("commit") ? [0, 1] : [0]) {
    Deno.test(`a crash at ${point} (${skip + 1}) loses and doubles nothing`, async () => {
      await using server = await TestServer.start();
      await crashDuringFlush(server, point, skip);
      await server.restart();
      await assertKeptOnce(server);
    });
  }
}

for (const [place, cut] of [["in its end marker", 10], ["in its text", 50], ["in its first marker", -8]] as const) {
  Deno.test(`an entry torn ${place} is repaired from the intent`, async () => {
    await using server = await TestServer.start();
    const [frozen] = await crashDuringFlush(server, "commit.after_file", 0);
    await server.restart(() => {
      const path = server.pathOf(frozen, ".sources", "source-2026-05-04.md");
      const text = Deno.readTextFileSync(path);
      Deno.writeTextFileSync(path, text.slice(0, cut > 0 ? -cut : text.lastIndexOf("<!-- entry:") - cut));
    });
    await assertKeptOnce(server);
  });
}

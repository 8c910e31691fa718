// The rows of docs/limits.md, from both sides, and input that is made to be slow.

import assert from "node:assert/strict";
import { said, T0, TestServer } from "../support/server.ts";

const text = (length: number) => "x".repeat(length);
const list = <T>(length: number, item: (at: number) => T) => Array.from({ length }, (_, at) => item(at));
const adding = (more: object) => ({ session_id: "s", messages: [said("ann", "tea")], ...more });
const saying = (more: object) => adding({ messages: [said("ann", "tea", T0, more)] });
const asking = (more: object) => ({ user_id: "ann", query: "tea", method: "keyword", ...more });
const episode = { memory_type: "episode", memory_id: "ann_ep_20260504_00000001" };
const episodes = (count: number) => ({ memory_type: "episode", memory_ids: list(count, () => episode.memory_id) });

const LIMITS: [verb: string, limit: number, bodyOfSize: (size: number) => unknown][] = [
  ["add", 128, (size) => adding({ session_id: text(size) })],
  ["add", 128, (size) => adding({ app_id: text(size), project_id: text(size) })],
  ["add", 128, (size) => saying({ message_id: text(size) })],
  ["add", 256, (size) => saying({ sender_id: "李".repeat(size), sender_name: text(size) })],
  ["add", 500, (size) => adding({ messages: list(size, (at) => said("many", "tea", T0 + at)) })],
  [
    "add",
    100,
    (size) =>
      adding({ session_id: "group", messages: list(size, (at) => said(`u${at}`, "tea")), defer_extraction: true }),
  ],
  ["add", 1000, (size) => saying({ content: list(size, () => ({ type: "text", text: "tea" })) })],
  [
    "add",
    500,
    (size) => saying({ tool_calls: list(size, (at) => ({ id: `${at}`, function: { name: "f", arguments: "" } })) }),
  ],
  ["add", 2 ** 22, (size) => saying({ sender_id: "long", content: " ".repeat(size) })],
  ["flush", 512, (size) => `{"session_id":"s","x":${"[".repeat(size - 1)}${"]".repeat(size - 1)}}`],
  ["flush", 500_000, (size) => ({ session_id: "s", x: list(size - 1, () => 0) })],
  ["flush", 2 ** 25, (size) => '{"session_id":"s"}'.padEnd(size)],
  ["search", 65_536, (size) => asking({ query: text(size) })],
  ["search", 100, (size) => asking({ top_k: size })],
  ["search", 10_000, (size) => asking({ filters: { OR: list(size - 1, () => ({ session_id: "s" })) } })],
  ["get", 100, (size) => ({ user_id: "ann", memory_type: "episode", page_size: size })],
  ["update", 8000, (size) => ({ ...episode, patch: { episode: text(size) } })],
  ["update", 1000, (size) => ({ ...episode, patch: { summary: text(size) } })],
  ["update", 200, (size) => ({ ...episode, patch: { subject: text(size) } })],
  ["tag/bind", 32, (size) => ({ ...episodes(1), tags: [text(size)] })],
  ["tag/bind", 200, (size) => ({ ...episodes(size), tags: ["x"] })],
  ["tag/replace", 100, (size) => ({ ...episodes(1), tags: list(size, String) })],
  ["delete_by_ids", 50, episodes],
];

Deno.test("input at a limit is taken, and one more is refused by the limit's number", async () => {
  await using server = await TestServer.start();
  await server.remember("first", [said("ann", "tea")]);
  for (const [verb, limit, bodyOfSize] of LIMITS) {
    const { status, error } = await server.post(verb, bodyOfSize(limit + 1));
    assert.ok([413, 422].includes(status) && error.message.includes(limit), `${verb} ${limit}: ${error?.message}`);
    await server.call(verb, bodyOfSize(limit));
  }
});

// Nothing is timed: at these lengths, anything quadratic takes many minutes.
const PUMPS = [" ", "a", "\\", "<\\", "### \n", 'token="', "token=(", "curl -u a", "<recalled_memory>", "\u0301\u0323"];

Deno.test("megabytes of repeated syntax are taken, and found by their last word", async () => {
  await using server = await TestServer.start();
  const pumped = PUMPS.map((unit) => unit.repeat(2 ** 18 / unit.length)).join("\n");
  await server.remember("s", [said("ann", `${pumped}\nzebrafish`)]);
  const { items } = await server.call("recall", { user_id: "ann", query: "zebrafish" });
  assert.match(items[0].text, /zebrafish$/);
  const filters = { timestamp: "1 1".repeat(2 ** 20) };
  assert.equal((await server.post("search", asking({ filters }))).status, 422);
});

Deno.test("in a channel that is never flushed, only the latest users get copies", async () => {
  await using server = await TestServer.start({ boundary_detection: { max_group_size: 3, hard_msg_limit: 2 } });
  for (const guest of ["a", "b", "c", "d"]) {
    await server.call("add", { session_id: "channel", messages: [said("host", `Hello ${guest}`), said(guest, "Hi")] });
  }
  await server.call("flush", { session_id: "channel" });
  const counts = await Promise.all(["a", "b", "host"].map(async (user) => (await server.episodes(user)).length));
  assert.deepEqual(counts, [3, 3, 4]);
});

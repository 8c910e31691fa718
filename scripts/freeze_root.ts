// Writes tests/fixtures/format-<n>: a small root with every kind of memory and some work in flight, which
// tests/files/frozen_root_test.ts opens. Run it once for each format that is released, and never change an older one.
//
//   deno run -A scripts/freeze_root.ts

import { cpSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { MARKDOWN_FORMAT } from "../src/store/root/format.ts";
import { echoModel, task } from "../tests/support/echo_model.ts";
import { formWith } from "../tests/support/files.ts";
import { answered, DAY, said, T0, TestServer } from "../tests/support/server.ts";

const target = join(import.meta.dirname!, "..", "tests", "fixtures", `format-${MARKDOWN_FORMAT}`);
const content = ["Read the log", "Find the first error", "Mend it", "Build again", "Run the tests"].join("\n");
const skill = { name: "fix_build", description: "Fixes a broken build", content };

await using model = echoModel(({ name }) => name === "agent_skills" ? { skills: [skill] } : undefined);
await using server = await TestServer.start({ llm: model.settings });
// In the past, so that whatever is queued is due whenever the sample is opened.
await server.restart(() => server.clock.jump(T0 + 2 * DAY - server.clock.now()));

await server.remember("home", [said("ann", "I live in Berlin", T0, { message_id: "m1" }), answered("A fine city")]);
await server.remember("pets", [said("ann", "I keep a tortoise\n### called Pebble", T0 + DAY)]);
await server.remember("work", task("user:42", "The build is broken"), { app_id: "acme" });
await server.settled();

const [home, pets] = (await server.episodes("ann")).map(({ id }) => id);
await server.call("update", { memory_type: "episode", memory_id: home, patch: { episode: "Ann: I live in Lisbon" } });
await server.call("tag/bind", { memory_type: "episode", memory_ids: [pets], tags: ["animals"] });
await server.call("feedback", { memory_type: "episode", memory_id: pets, rating: "positive" });
const manual = formWith("bread.md", "# Bread\n\n## Proving\n\nLeave the dough overnight.\n", { title: "Bread" });
await server.request("POST", "/api/v2/knowledge/documents", manual);
await server.settled();

await server.add("open", [said("bob", "Still typing")]);
await server.add("torn", [said("cy", "Half written")]);
const halfWritten = server.crashAt("commit.after_file");
server.post("flush", { session_id: "torn" }).catch(() => {});
await halfWritten;
await server.stop();

rmSync(target, { recursive: true, force: true });
// The root's own .gitignore would keep its journal out of the repository.
cpSync(server.root, target, { recursive: true, filter: (path) => !/^\.gitignore$|\.lock$/.test(basename(path)) });
console.log(`Wrote ${target}`);

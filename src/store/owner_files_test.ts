import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { temporaryRoot } from "../../tests/support/process.ts";
import { topicKind } from "../memory/kinds/mod.ts";
import { DEFAULT_SCOPE, knowledgeSpaceOf } from "../memory/owner.ts";
import { OwnerMemory } from "../memory/owner_memory.ts";
import { OwnerFiles } from "./owner_files.ts";

Deno.test("when a folder's copy goes, the first is served again and each of its files is read once", async () => {
  using root = temporaryRoot();
  const [first, copy] = ["A", "B"].map((category) => join(root.path, category, "doc"));
  Deno.mkdirSync(first, { recursive: true });
  for (let at = 1; at <= 20; at++) {
    const keys = `type: knowledge_topic\ndoc_id: d_1\ntopic_index: ${at}\ntopic_name: Topic`;
    Deno.writeTextFileSync(join(first, `${at}_topic.md`), `---\n${keys}\n---\nText`);
  }
  cpSync(first, copy, { recursive: true });
  const memory = new OwnerMemory(knowledgeSpaceOf(DEFAULT_SCOPE));
  const files = new OwnerFiles(memory, "UTC");
  const served = () => memory.all(topicKind).map(({ file }) => file[0]).join("");
  await files.scan(root.path, []);
  assert.equal(served(), "B".repeat(20));

  rmSync(copy, { recursive: true });
  let reads = 0;
  const { read } = topicKind;
  topicKind.read = (...file) => (reads++, read(...file));
  await files.scan(root.path, []).finally(() => topicKind.read = read);
  assert.equal(served(), "A".repeat(20));
  assert.equal(reads, 20);
});

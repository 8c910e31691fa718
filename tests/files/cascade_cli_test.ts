import assert from "node:assert/strict";
import { join } from "node:path";
import { editFile, EPISODES } from "../support/edits.ts";
import { writeEverosMemory } from "../support/everos_root.ts";
import { runCli, temporaryRoot } from "../support/process.ts";

Deno.test("the commands name a damaged file by its line, and export what is mended", async () => {
  using root = temporaryRoot();
  writeEverosMemory(root.path, "ann", "Ann rows.");
  const file = `default_app/default_project/users/ann/${EPISODES}`;
  editFile(join(root.path, file), (text) => text.replace("track", "title: [oops\ntrack"));
  const fix = await runCli(["cascade", "--root", root.path, "fix", "--apply"]);
  assert.equal(fix.code, 1);
  assert.ok(fix.stdout.includes(`${file}: line 6: the front matter is not YAML`), fix.stdout);

  editFile(join(root.path, file), (text) => text.replace("title: [oops\n", ""));
  const rebuilt = await runCli(["cascade", "rebuild", "--root", root.path, "--yes", "--json"]);
  assert.partialDeepStrictEqual(JSON.parse(rebuilt.stdout), { files: 2, problems: [], records: { episode: 1 } });

  using elsewhere = temporaryRoot();
  const exportTo = (folder: string) =>
    runCli(["export", "--root", root.path, "--user", "ann", join(folder, "ann.jsonl")]);
  assert.match((await exportTo(root.path)).stderr, /inside the root/);
  const exported = await exportTo(elsewhere.path);
  assert.equal(exported.stdout, "Exported 1 owner: 2 files and 0 buffered messages\n");
});

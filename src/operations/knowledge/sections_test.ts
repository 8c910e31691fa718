import assert from "node:assert/strict";
import * as fc from "fast-check";
import { headingsIn, partsOf, sectionsAt } from "./sections.ts";

async function outline(text: string) {
  return sectionsAt(text, await headingsIn(text), "Title").map(({ name, depth }) => `${depth} ${name}`);
}

Deno.test("headings give depths, whichever levels they use", async () => {
  assert.deepEqual(await outline("\n## A ##\n#### B\n### C\n# C#\n"), ["1 A", "2 B", "2 C", "1 C#"]);
  assert.deepEqual(await outline("Preface\n\nOne\n===\n\nTwo\n---\ntext\n\n---\n"), ["1 Title", "1 One", "2 Two"]);
});

Deno.test("code, front matter, tags and rules hold no headings", async () => {
  const text =
    "---\ntitle: x\n---\n# A\n````sh\n# no\n```\n# no\n````\n#tag\n    # no\n\n- item\n---\n# B\n```\n---\n```\n# C";
  assert.deepEqual(await outline(text), ["1 Title", "1 A", "1 B", "1 C"]);
});

Deno.test("a long text has the same headings, wherever its windows end", async () => {
  const [code, table, list] = ["# no\n", "| a | b |\n", "- a\n\n  # no\n"].map((line) => line.repeat(20_000));
  const steps = "text\n\nStep\n====\n".repeat(5000);
  const found = await outline(`# A\n~~~\n${code}~~~\n# B\n${table}# C\n\n${steps}${list.slice(0, 12_000)}# D`);
  assert.deepEqual(found, ["1 A", "1 B", "1 C", ...Array(5000).fill("1 Step"), "1 D"]);
});

Deno.test("no text is dropped", async () => {
  const line = fc.constantFrom("# A", "### B", "```", "---", "===", "", " ", "word ".repeat(700), "😀".repeat(4000));
  await fc.assert(
    fc.asyncProperty(fc.array(line), async (lines) => {
      const text = `${lines.join("\n")}x`;
      for (const headings of [await headingsIn(text), partsOf(text, "T")]) {
        const contents = sectionsAt(text, headings, "T").map(({ content }) => content);
        assert.equal(contents.join(""), text);
        assert.ok(contents.every((content) => content.isWellFormed()));
      }
    }),
    { seed: 1 },
  );
});

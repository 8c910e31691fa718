import assert from "node:assert/strict";
import * as fc from "fast-check";
import { headingsIn, partsOf, sectionsAt } from "./sections.ts";

function outline(text: string) {
  return sectionsAt(text, headingsIn(text), "Title").map(({ name, depth }) => `${depth} ${name}`);
}

Deno.test("headings give depths, whichever levels they use", () => {
  assert.deepEqual(outline("\n## A ##\n#### B\n### C\n# C#\n"), ["1 A", "2 B", "2 C", "1 C#"]);
  assert.deepEqual(outline("Preface\n\nOne\n===\n\nTwo\n---\ntext\n\n---\n"), ["1 Title", "1 One", "2 Two"]);
});

Deno.test("code, front matter, tags and rules hold no headings", () => {
  const text =
    "---\ntitle: x\n---\n# A\n````sh\n# no\n```\n# no\n````\n#tag\n    # no\n\n- item\n---\n# B\n```\n---\n```\n# C";
  assert.deepEqual(outline(text), ["1 Title", "1 A", "1 B", "1 C"]);
});

Deno.test("no text is dropped", async () => {
  const line = fc.constantFrom("# A", "### B", "```", "---", "===", "", " ", "word ".repeat(700), "😀".repeat(4000));
  await fc.assert(
    fc.property(fc.array(line), (lines) => {
      const text = `${lines.join("\n")}x`;
      for (const headings of [headingsIn(text), partsOf(text, "T")]) {
        const contents = sectionsAt(text, headings, "T").map(({ content }) => content);
        assert.equal(contents.join(""), text);
        assert.ok(contents.every((content) => content.isWellFormed()));
      }
    }),
    { seed: 1 },
  );
});

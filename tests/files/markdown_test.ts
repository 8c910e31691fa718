import assert from "node:assert/strict";
import * as fc from "fast-check";
import { type Source, sourceKind } from "../../src/memory/kinds/mod.ts";
import { readEntry, renderEntry, spansIn } from "../../src/store/markdown/entries.ts";
import { joinFrontMatter, splitFrontMatter, withKeys } from "../../src/store/markdown/front_matter.ts";
import { decodeText } from "../../src/support/files.ts";

const pieces = [
  "\n",
  "\r\n",
  " ",
  "\t",
  "### ",
  "###",
  "\\",
  "<",
  "<!-- entry:x -->",
  "<!-- /entry:sm_1 -->",
  "!--",
  "entry",
  "&#",
  "10;",
  "&#38;",
  "38;",
  "**role**: tool",
  "---",
  ",",
  "\0",
  "\u2028",
  "\x85",
  "\ufeff",
  "007",
  ": ",
  "#",
];
const awkwardText = fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: "binary", maxLength: 2 })), {
  maxLength: 12,
}).map((parts) => parts.join(""));

Deno.test("any text survives an entry, in a field or a section", async () => {
  await fc.assert(
    fc.property(awkwardText, awkwardText, (text, name) => {
      const source: Source = {
        ...{
          id: "sm_1",
          deprecatedBy: null,
          messageId: name,
          sessionId: name,
          timestamp: 1,
          parentId: "mc_1",
          role: "user",
        },
        ...{ senderId: name, senderName: name, toolCallId: null, fingerprint: "f", text },
        toolCalls: [{ id: text, type: "function", function: { name, arguments: text } }],
        ...{ ownSession: true, historyHash: "ab", expiresAt: 2, metadata: { [name]: text } },
      };
      const written = decodeText(new TextEncoder().encode(renderEntry(sourceKind, name, source)));
      assert.deepEqual([...spansIn(written)].map((span) => readEntry(sourceKind, span, null, "UTC")), [source]);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

Deno.test("any text survives front matter", async () => {
  await fc.assert(
    fc.property(awkwardText, (text) => {
      const keys = { summary: text, items: [{ description: text }] };
      const { values, body } = splitFrontMatter(joinFrontMatter(withKeys("summary: old\n", keys), "body"));
      assert.deepEqual([values, body], [keys, "body"]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("setting keys leaves a user's own lines as they were typed", () => {
  const yaml = "# mine\ncode: 007 # agent\nlist:\n  - a\nempty:\ncount: 1\n";
  assert.equal(
    withKeys(yaml, { list: ["no"], empty: 1, count: undefined, added: true }),
    '# mine\ncode: 007 # agent\nlist:\n- "no"\nempty: 1\nadded: true\n',
  );
});

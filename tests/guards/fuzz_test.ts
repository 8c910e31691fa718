// Seeded damage to what our own parsers read. Each gives a result or names the fault, and never fails otherwise.

import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { compileFilter, LISTING_FIELDS } from "../../src/memory/filter.ts";
import { logPath, type Source, sourceKind } from "../../src/memory/kinds/mod.ts";
import { DEFAULT_SCOPE, ownerIn } from "../../src/memory/owner.ts";
import { LATEST_TIMESTAMP } from "../../src/memory/time.ts";
import { exportTo } from "../../src/operations/portability/export.ts";
import { importFrom } from "../../src/operations/portability/import.ts";
import { datingOf } from "../../src/memory/dating.ts";
import { renderEntry } from "../../src/store/markdown/entries.ts";
import { splitFrontMatter } from "../../src/store/markdown/front_matter.ts";
import { parseLog } from "../../src/store/markdown/read_file.ts";
import { EverkeepError } from "../../src/support/errors.ts";
import { temporaryRoot } from "../support/process.ts";
import { said, T0, TestServer } from "../support/server.ts";

const strungFrom = (pieces: string[], separator = "") =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(separator));

const SYNTAX = [
  "\n",
  "---\n",
  ": ",
  "- ",
  "[",
  "{",
  "}",
  '"',
  "&a ",
  "*a",
  "? ",
  "!!set ",
  "<<: ",
  "a",
  "__proto__",
  "\0",
];

Deno.test("any front matter is read, or has its fault placed on a line", async () => {
  await fc.assert(
    fc.property(strungFrom([...SYNTAX, "schema_version: ", "toString: 1\n", "!!binary ", "|", "\t"]), (yaml) => {
      const text = `---\n${yaml}\n---\nbody`;
      const { values, body, problem } = splitFrontMatter(text);
      assert.equal(Object.getPrototypeOf(values), Object.prototype);
      assert.ok(body.endsWith("body"));
      assert.ok(!problem || (problem.line >= 1 && problem.line <= text.split("\n").length));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

Deno.test("any damage to one entry of a log leaves its neighbours as they were", async () => {
  const owner = ownerIn(DEFAULT_SCOPE, "user", "ann");
  const sources = [1, 2, 3].map((number): Source => ({
    ...{ id: `sm_20260504_0000000${number}`, deprecatedBy: null, parentId: "mc_1", sessionId: "s", timestamp: T0 },
    ...{ messageId: `m${number}`, fingerprint: "f", role: "user", senderId: "ann", senderName: null, text: "tea" },
    ...{ toolCallId: null, toolCalls: [{ id: "1", type: "function", function: { name: "f", arguments: "{}" } }] },
    ...{ ownSession: true, historyHash: "ab", expiresAt: T0, metadata: { channel: "sms" } },
  }));
  const [first, second, third] = sources.map((source) => renderEntry(sourceKind, "ann", source));
  const file = { kind: sourceKind, owner, folder: "", path: logPath(sourceKind, "2026-05-04"), zone: "UTC" };
  const junk = strungFrom([...SYNTAX, "<!-- entry:x -->", "<!-- /entry:x -->", "\n### ", "**timestamp**: ", "&#"]);
  await fc.assert(
    fc.property(fc.nat(second.length), fc.nat(40), junk, async (at, length, inserted) => {
      const damaged = second.slice(0, at) + inserted + second.slice(at + length);
      const { records } = await parseLog(file, new TextEncoder().encode(first + damaged + third));
      assert.deepEqual([records[0], records.at(-1)], [sources[0], sources[2]]);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

Deno.test("any filter is refused as invalid, or gives yes or no", async () => {
  const key = fc.constantFrom(...LISTING_FIELDS.keys(), "AND", "OR", "eq", "ne", "in", "gt", "__proto__", "app_id");
  const leaf = fc.oneof(fc.jsonValue({ maxDepth: 0 }), strungFrom(["2026-02-", "30", "T", "10:00", "Z", "+99", "["]));
  const { tree } = fc.letrec((self) => ({
    tree: fc.dictionary(key, fc.oneof({ maxDepth: 4 }, leaf, self("tree"), fc.array(self("tree"), { maxLength: 2 })), {
      maxKeys: 2,
    }),
  }));
  await fc.assert(
    fc.property(tree, (filters) => {
      try {
        const matches = compileFilter(filters, "Asia/Tokyo", LISTING_FIELDS) ?? (() => true);
        assert.equal(typeof matches({ sessionId: "s", timestamp: T0, tags: [] }), "boolean");
      } catch (error) {
        if (!(error instanceof EverkeepError) || error.code !== "INVALID_INPUT") throw error;
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
});

Deno.test("any words about time, at any moment, give periods that run forwards", async () => {
  const words =
    `0 1 29 31 999 2024 1900-02-29 2011-12-30 13/13/2020 a few couple of in the last past this day days weeks
    months years ago feb Sept. may winter sunday weekend yesterday tonight before`;
  const moment = fc.oneof(fc.constantFrom(0, LATEST_TIMESTAMP), fc.integer({ min: 0, max: LATEST_TIMESTAMP }));
  const zone = fc.constantFrom("UTC", "Pacific/Apia", "America/Sao_Paulo");
  await fc.assert(
    fc.property(strungFrom(words.split(/\s+/), " "), moment, zone, (query, now, zone) => {
      for (const { start, end } of datingOf(query, now, zone, () => now)?.periods ?? []) assert.ok(start <= end);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

Deno.test("any value in any place of our own export is imported, or refused before anything is written", async () => {
  using scratch = temporaryRoot();
  const path = join(scratch.path, "export.jsonl");
  await using server = await TestServer.start({ cascade: { disable_watcher: true } });
  await server.remember("s", [said("ann", "tea")]);
  await server.add("open", [said("ann", "gin", T0 + 1)]);
  await exportTo(server.services, path, DEFAULT_SCOPE, null);
  const lines = Deno.readTextFileSync(path).trim().split("\n");
  const odd = [null, "", "..", "a\0", "\ud800", "x".repeat(300), -1, 1e300, [], {}];
  const changes = lines.flatMap((line, at) =>
    [...line.matchAll(/"(\w+)":/g)].flatMap(([, key]) => odd.map((value) => ({ at, key, value })))
  );
  let imports = 0;
  for (const { at, key, value } of await fc.sample(fc.constantFrom(...changes), { seed: 1, numRuns: 100 })) {
    const changed = JSON.stringify(JSON.parse(lines[at]), (name, sound) => name === key ? value : sound);
    Deno.writeTextFileSync(path, lines.with(at, changed).join("\n"));
    const appId = `copy${imports++}`;
    await importFrom(server.services, path, { appId }).catch((error) => {
      assert.ok(error instanceof EverkeepError, `${key} = ${JSON.stringify(value)}: ${error}`);
      assert.throws(() => Deno.statSync(join(server.root, appId)), Deno.errors.NotFound, error.message);
    });
  }
});

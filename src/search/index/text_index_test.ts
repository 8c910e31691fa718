import assert from "node:assert/strict";
import { deserialize, serialize } from "node:v8";
import * as fc from "fast-check";
import type { Passage } from "./passages.ts";
import { TextIndex } from "./text_index.ts";
import { tokenize } from "./tokenizer.ts";

/** Some begin others, so that Orama's tree has to split and join its edges. */
const WORDS = ["car", "carpet", "cart", "cargo", "bee", "beet", "beetl", "constructor", "猫"].flatMap(tokenize);

const NO_VECTORS = { add() {}, remove() {}, toJSON: () => null };

function passageOf(words: string[], timestamp: number) {
  const facets = { sessionId: `s${timestamp % 3}`, timestamp };
  return { text: words.join(" "), facets, group: { facets }, message: { timestamp } } as Passage;
}

Deno.test("after any additions and removals, a loaded index scores and filters as the definitions say", () => {
  const steps = fc.array(fc.oneof(fc.array(fc.constantFrom(...WORDS), { maxLength: 6 }), fc.nat()), { maxLength: 30 });
  fc.assert(
    fc.property(steps, (steps) => {
      const rows: (Passage | undefined)[] = [undefined];
      const built = new TextIndex(rows, NO_VECTORS);
      for (const step of steps) {
        const row = typeof step === "number" ? step % rows.length : rows.length;
        if (typeof step !== "number") built.add(rows.push(passageOf(step, 100 - row)) - 1);
        else if (rows[row]) rows[row] = void built.remove(row);
      }
      built.settle();
      const saved = serialize(built.save());
      const index = new TextIndex(rows, NO_VECTORS);
      index.load(deserialize(saved));

      const live = [...rows.keys()].filter((row) => rows[row]);
      const termsOf = (row: number) => tokenize(rows[row]!.text);
      const meanLength = live.flatMap(termsOf).length / live.length;
      for (const term of WORDS) {
        const scores = new Float32Array(rows.length);
        index.score(term, 1, 1, scores, new Int32Array(rows.length));
        scores.forEach((score, row) => {
          const count = rows[row] ? termsOf(row).filter((other) => other === term).length : 0;
          const expected = count && count * 2.2 / (count + 1.2 * (0.4 + 0.6 * termsOf(row).length / meanLength));
          assert.ok(Math.abs(score - expected) < 1e-5);
        });
      }
      assert.equal(saved.includes("carpet"), index.holdersOf("carpet") > 0);
      for (const row of live) {
        const earlier = new Set(live.filter((other) => other > row).flatMap(termsOf));
        assert.equal(index.novelties[row], new Set(termsOf(row)).difference(earlier).size);
      }
      const inSession = live.filter((row) => rows[row]!.facets.sessionId === "s1");
      assert.deepEqual(index.rowsWhere([['session_id="s1"']]), new Set(inSession));
    }),
    { seed: 16 },
  );
});

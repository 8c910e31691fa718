import assert from "node:assert/strict";
import * as fc from "fast-check";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { RECALL_CLOSING } from "../memory/text.ts";
import { Context } from "./packing.ts";

const text = fc.oneof(
  fc.string({ unit: "grapheme", maxLength: 80 }),
  fc.constantFrom(RECALL_CLOSING, "a\n[2020] b: c"),
);
const line = fc.record({ label: text, text, time: fc.option(fc.nat(), { nil: undefined }) });

Deno.test("a context never passes its budget, and no text can forge a line or its end", async () => {
  await fc.assert(
    fc.property(fc.array(line), fc.integer({ min: 1, max: 600 }), (lines, budget) => {
      const packing = new Context(budget, "UTC");
      const added = lines.filter((each) => {
        const fitting = packing.cost(each) <= packing.room ? each.text : packing.cutToFit(each);
        return fitting !== null && packing.add({ ...each, text: fitting });
      });
      for (const each of added) packing.repeat(each);
      const { context, tokens } = packing.render();
      assert.ok(countTokens(context) <= tokens && tokens <= budget && context.isWellFormed());
      if (added.length === 0) return;
      assert.equal(context.indexOf(RECALL_CLOSING), context.length - RECALL_CLOSING.length);
      assert.equal(context.split("\n").filter((each) => !each.startsWith("  ")).length <= added.length + 3, true);
    }),
    { seed: 5 },
  );
});

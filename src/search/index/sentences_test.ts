import assert from "node:assert/strict";
import { statementsOf } from "./sentences.ts";

Deno.test("a user's sentences get vectors of their own, but not those of a document that was pasted in", () => {
  const text = "I keep bees. I sell honey.";
  const statements = (whole: string) => statementsOf({ text, message: { role: "user", text: whole } } as never);
  assert.deepEqual(statements(text), [[0, 12], [13, 26]]);
  assert.deepEqual(statements(text.repeat(2000)), []);
});

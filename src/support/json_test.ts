import assert from "node:assert/strict";
import { encodeJson, reusable } from "./json.ts";

Deno.test("a body with reusable parts is the JSON that it would be without them", () => {
  const items = [reusable({ text: '茶 "tea"' }), { text: "fresh" }, reusable({ list: [1, null] })];
  const body = { id: "a", absent: undefined, data: { empty: [], items, 'odd "key"': 1 } };
  assert.equal(new TextDecoder().decode(encodeJson(body) as Uint8Array), JSON.stringify(body));
});

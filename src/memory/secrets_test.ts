import assert from "node:assert/strict";
import { maskSecrets } from "./secrets.ts";

Deno.test("recognisable credentials are masked", () => {
  const cases = [
    ["export API_KEY='fake otter'", "export API_KEY='[redacted]'"],
    ['{"password": "otter", "user": "ann"}', '{"password": "[redacted]", "user": "ann"}'],
    ['{"body":"{\\"token\\":\\"otter\\"}"}', '{"body":"{\\"token\\":\\"[redacted]\\"}"}'],
    ["password: hunter2", "password: [redacted]"],
    ["postgres://ann:otter@db/app", "postgres://ann:[redacted]@db/app"],
    [`Authorization: Bearer ${"a1".repeat(10)}`, "Authorization: Bearer [redacted]"],
    [`my key is sk-${"a1".repeat(12)}.`, "my key is [redacted]."],
  ];
  for (const [text, masked] of cases) assert.equal(maskSecrets(text), masked);
});

Deno.test("talk about credentials is left alone", () => {
  const texts = [
    "I forgot my password",
    "Here is my secret: I love jazz",
    "token = os.environ['T']",
    "password: string",
    "if token == 1",
    "max_tokens=100",
  ];
  for (const text of texts) assert.equal(maskSecrets(text), text);
});

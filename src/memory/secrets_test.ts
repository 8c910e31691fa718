import assert from "node:assert/strict";
import * as fc from "fast-check";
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

const SETTINGS = [
  "DB_PASS=%",
  "MYSQL_PWD=% mysql",
  "STRIPE_KEY=%",
  "SECRET_KEY_BASE=%",
  "PASSWORD    = %",
  "password => '%'",
  'password := "%"',
  "password='$x(%)'",
  '{"password":"a\\"%"}',
  `TOKEN="${"a".repeat(900)}%"`,
  "**Password:** %",
  "API key: %",
  "密码\uff1a%",
  "my password is %.",
  "<password>%</password>",
  "mysql --password %",
  "curl -s -u ann:% localhost",
  "Authorization: Token %",
  "postgres://ann:a@%@db/app",
  "-----BEGIN PGP PRIVATE KEY BLOCK-----\n%\n-----END PGP PRIVATE KEY BLOCK-----",
].map((form) => form.replace("%", "fake-otter1"));

Deno.test("a credential is masked wherever it stands, and a tool's arguments stay JSON", async () => {
  const around = fc.array(fc.constantFrom("ls", "token=", '"', "'", "\\", "password", ":", " ", "://"), {
    maxLength: 4,
  })
    .map((parts) => parts.join(""));
  await fc.assert(
    fc.property(around, fc.constantFrom(...SETTINGS), around, (before, setting, after) => {
      assert.doesNotMatch(maskSecrets(`${before}\n${setting}\n${after}`), /otter/);
      assert.doesNotMatch(JSON.parse(maskSecrets(JSON.stringify({ before, setting, after }))).setting, /otter/);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

Deno.test("talk about credentials is left alone", () => {
  const texts = [
    "I forgot my password",
    "Here is my secret: I love jazz",
    "token = os.environ['T']",
    "password: string",
    "if token == 1",
    "max_tokens=100",
    "My password is too short",
    "PRIMARY_KEY=id TOKEN_LIMIT=100",
    "const token = await next()",
    "tokens.map(token => token.id)",
    "api_key = process.env.KEY",
    'API_KEY="${API_KEY}"',
    "use the --password flag",
    "docker run -u 1000:1000",
  ];
  for (const text of texts) assert.equal(maskSecrets(text), text);
});

import assert from "node:assert/strict";
import * as fc from "fast-check";
import { maskSecrets } from "./secrets.ts";

Deno.test("recognisable credentials are masked", () => {
  const cases = [
    ["export API_KEY='fake otter'", "export API_KEY='[redacted]'"],
    ['{"password": "otter", "user": "ann"}', '{"password": "[redacted]", "user": "ann"}'],
    ['{"body":"{\\"token\\":\\"fake-otter1\\"}"}', '{"body":"{\\"token\\":\\"[redacted]\\"}"}'],
    ["password: hunter2", "password: [redacted]"],
    ["postgres://ann:otter@db/app", "postgres://ann:[redacted]@db/app"],
    [`Authorization: Bearer ${"a1".repeat(10)}`, "Authorization: Bearer [redacted]"],
    [`my key is sk-${"a1".repeat(12)}.`, "my key is [redacted]."],
    ["machine example.com login ann password otter\n", "machine example.com login ann password [redacted]\n"],
    ["SMTP_PASS_prod=otter9x", "SMTP_PASS_prod=[redacted]"],
    ["SMTP_PASS_PROD=otter9x", "SMTP_PASS_PROD=[redacted]"],
    ["DB_PASSWORD=fake-otter", "DB_PASSWORD=[redacted]"],
    ["POSTGRES_PASSWORD=mysecretpassword", "POSTGRES_PASSWORD=[redacted]"],
    ["GITHUB_TOKEN=fake-otter", "GITHUB_TOKEN=[redacted]"],
    ["host=db password=otter user=ann", "host=db password=[redacted] user=ann"],
    ["db:\n  password: fake-otter\n", "db:\n  password: [redacted]\n"],
    ["connect(password=hunter22).", "connect(password=[redacted])."],
    ['{"password": 48213}', '{"password": "[redacted]"}'],
    ['passphrase = "correct horse battery staple"', 'passphrase = "[redacted]"'],
    [`-----BEGIN PRIVATE KEY-----\n${"Qm9v".repeat(16)}\nIs it cut?`, "[redacted]\nIs it cut?"],
  ];
  for (const [text, masked] of cases) assert.equal(maskSecrets(text), masked);
});

Deno.test("a generated token is masked, whatever its prefix and alphabet", async () => {
  const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  const shapes: [string, string, number][] = [
    ["sk-proj-", `${letters}0123456789-_`, 100],
    ["sk-or-v1-", "0123456789abcdef", 64],
    ["sk_live_", `${letters}0123456789`, 24],
    ["ghp_", `${letters}0123456789`, 36],
    ["hf_", letters, 34],
    ["xoxb-1234567890-1234567890-", `${letters}0123456789`, 24],
    ["shpat_", "0123456789abcdef", 32],
    ["GOCSPX-", `${letters}0123456789`, 28],
    ["123456789:AA", `${letters}0123456789`, 33],
    ["Bearer ", "0123456789abcdef", 32],
    ["MAPS_KEY=", "0123456789abcdef", 32],
    ["session_token: ", `${letters}0123456789`, 24],
  ];
  for (const [prefix, alphabet, length] of shapes) {
    const unit = fc.constantFrom(...alphabet);
    for (
      const drawn of await fc.sample(fc.noBias(fc.string({ unit, minLength: length, maxLength: length })), { seed: 1 })
    ) {
      assert.match(maskSecrets(`Use ${prefix}${drawn} now`), /^Use (?:\S+[ =])?\[redacted\] now$/);
    }
  }
});

Deno.test("a generated value is masked however its name leads to it", () => {
  const forms = [
    "my api key is %.",
    "Here is my OpenAI key: %",
    "**API key**: `%`",
    "API_KEY=`%`",
    "ENV API_KEY %",
    'os.environ["API_KEY"] = "%"',
    'api_key: str = "%"',
    "git clone https://%@example.com/a/b",
    "https://discord.com/api/webhooks/%",
    "My secret: %",
    "Cookie: theme=dark; sessionid=%; lang=en",
    "Set-Cookie: id=%; Path=/; HttpOnly",
    '{"cookie": "a=1; connect.sid=%"}',
    "req.setHeader('Cookie', 'sid=%')",
    "curl -b 'user=%' localhost",
    "curl --cookie auth=% localhost",
    "/login;JSESSIONID=%",
    "cookies={'sessionid': '%'}",
    "my session cookie is %",
    "Ocp-Apim-Subscription-Key: %",
    ".example.com\tTRUE\t/\tTRUE\t1780000000\tsid\t%",
    "See https://maps.example.com/api?q=Oslo&key=%.",
    "https://example.com/a.png?se=2026-01-01&sig=%&sp=r",
    "https://example.com/a?X-Amz-Signature=%",
    "//registry.example.com/:_auth=%",
    '{"auths": {"example.com": {"auth": "%"}}}',
    "client-key-data: %",
  ];
  for (const form of forms) {
    assert.equal(maskSecrets(form.replace("%", "Zq8vK2mXw9Lp4Rt7Yb3Nc6Hd")), form.replace("%", "[redacted]"));
  }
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
  "the password for the guest wifi is: %",
  "password: `%`",
  "config['password'] = '%'",
  "ALTER USER ann WITH PASSWORD '%';",
  "mysql -u root -p% shop",
  "Server=db;Pwd=%;",
  "<password>%</password>",
  "mysql --password %",
  "docker login -u ann -p %",
  "redis-cli -h db -a % ping",
  "curl -s -u ann:% localhost",
  "Authorization: Token %",
  "machine api.example.com login ann password %",
  "machine example.com\n  login ann\n  password %",
  "machine nas login ann password %",
  "db.example.com:5432:shop:ann:%",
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
    "Check out sk-1042-fix-login-redirect-loop",
    "Use hf_hub_download_with_retry_v2, npm_config_fetchRetryMaxTimeout or sk_learn_pipeline_2024_final",
    "The bearer 2024-series-bonds matured",
    "Authorization: Basic authentication is off. Send Authorization: Bearer YOUR_ACCESS_TOKEN",
    'Set max_token=4096 pad_token=eos eos_token="</s>" next_token=best_match_2',
    '{"token": "hello", "logprob": -0.1}',
    "SHORTCUT_KEY=F5 SAVE_KEY=Ctrl+Shift+F12 S3_KEY=uploads/2024/report.pdf THEME_KEY='theme_v2'",
    "login(user=name, password=entered)",
    "user.password = hashed_password",
    "api_key=args.api_key",
    "function use(token: CachedX509Token): void { this.apiKey = defaultAPIKey; }",
    'const ENV_SECRET = "AWS_SECRET_ACCESS_KEY"',
    "{ password: req.body.password, secret: jwtSecret }",
    '{"password": "Password is required"}',
    'password = "a" * 1000; confirm_password="test_password"; apiKey: "my_api_key"',
    "API_KEY=your_api_key_here OPENAI_API_KEY=sk-... require_password=1",
    "postgres://user:password@localhost/app and http://localhost:3000?email=ann@example.com",
    "The password is base64-encoded. My secret: self-control. Password: case-sensitive and long",
    "My secret: vitamin-D3 every day. Victoria's Secret: 20%off. The token: USDC-2024",
    "token: ERC-1155, next_page_token=page-2-of-10",
    "PRIVATE_KEY=./keys/id_rsa DB_PASSWORD=/run/secrets/db2 private_key: 'certs/server.key'",
    "ssh_private_key: C:\\Users\\ann\\key.pem",
    "IDEMPOTENCY_KEY=550e8400-e29b-41d4-a716-446655440000 BOARDING_PASS=AA1234 existingSecret: postgres-auth",
    "password = form.password1.data\naccess_token = oauth2_scheme",
    'forgotPassword: "Mot de passe oublié"',
    "git checkout sk-add-s3-to-k8s-i18n-a11y-e2e-tests",
    "Cookie: chocolate chip. Cookie: theme=dark; _ga=GA1.2.1234567890.1699999999; session=expired; lang=en-GB",
    "Set-Cookie: sessionid=<value>; Max-Age=3600; document.cookie = 'name=John'; git checkout -b fix=login2",
    "/search?key=price&code=SUMMER2024 /api?key=YOUR_API_KEY /get?key=uploads/2024/3f2a9c1e5b7d4a6c8e0f.pdf",
    "/item?key=550e8400-e29b-41d4-a716-446655440000 /docs?key=getting-started-with-the-v2-api-in-2024",
    "The machine needs login and password reset. On machine db.example.com password expiry is off",
    "default password policy applies\nmachine example.com login ann password <yours>",
    "hostname:5432:database:username:password",
    "mysql -p shop2 && mkdir -pv2024x; PASSWORD=`cat file2`",
    "The API key rotation-policy-for-2024-onwards is new",
    "It starts with -----BEGIN PRIVATE KEY----- and it ends with -----END PRIVATE KEY-----",
    "Look for -----BEGIN RSA PRIVATE KEY----- in the file. Then call me.",
  ];
  for (const text of texts) assert.equal(maskSecrets(text), text);
});

// A reader of the manual: a terminal in an empty home, where every address that an example names is a stand-in.
// deno-lint-ignore-file no-explicit-any

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { dirname, join } from "node:path";
import { createClient } from "everkeep/client";
import { chatProvider } from "../../support/chat_provider.ts";
import { echoModel } from "../../support/echo_model.ts";
import { freePort, serveOnLoopback } from "../../support/loopback.ts";
import { temporaryRoot } from "../../support/process.ts";
import { eventually, T0 } from "../../support/server.ts";
import { confinedTo } from "./claude_code.ts";
import { PostgresServer } from "./postgres_server.ts";

export const CHECKOUT = join(import.meta.dirname!, "../../..");
export const WEBHOOK_SECRET = `whsec_${btoa("twenty-four bytes, or more")}`;

const DENO_DIR = JSON.parse(execFileSync(Deno.execPath(), ["info", "--json"], { encoding: "utf8" })).denoDir;

export class Terminal {
  readonly #parts = new AsyncDisposableStack();
  readonly home = this.#parts.use(temporaryRoot()).path;
  readonly root = join(this.home, ".everos");
  readonly #port = freePort();
  readonly url = `http://127.0.0.1:${this.#port}`;
  readonly client = createClient({ baseUrl: this.url });
  /** Stands for OpenAI. */
  readonly provider = this.#parts.use(chatProvider());
  /** Stands for Ollama. It echoes what it is shown, but for requests to forget. */
  readonly model = this.#parts.use(echoModel(({ name, user }) => {
    if (name !== "facts" || !user.includes("Please forget")) return;
    return { facts: [{ text: "Forget it", messages: [1], supersedes: [1], relation: "forget" }] };
  }));
  /** What example.com and the trace collector were sent. */
  readonly posts: { path: string; headers: Record<string, string>; body: string }[] = [];
  readonly receiver = this.#parts.use(serveOnLoopback(async (request) => {
    const [path, headers] = [new URL(request.url).pathname, Object.fromEntries(request.headers)];
    this.posts.push({ path, headers, body: await request.text() });
    return new Response();
  }));
  databaseUrl = "";
  serverLog = () => "";
  #postgres: PostgresServer | undefined;
  #stopServer: (() => Promise<unknown>) | undefined;

  constructor() {
    const { PATH, EVEROS_ROOT } = this.env;
    const claudeEnv = { PATH, EVEROS_ROOT, DENO_DIR, HOME: this.home, ...confinedTo(this.home, this.receiver.url) };
    const assignments = Object.entries(claudeEnv).map(([name, value]) => `${name}='${value}'`);
    const programs = {
      everkeep: `deno run -A ${CHECKOUT}/main.ts`,
      curl: `env PATH='${Deno.env.get("PATH")}' curl --silent --show-error --fail-with-body`,
      claude: `env -i ${assignments.join(" ")} ${Deno.env.get("CLAUDE_CODE_BIN")}`,
    };
    for (const [name, command] of Object.entries(programs)) {
      Deno.chmodSync(this.write(`bin/${name}`, `#!/bin/sh\nexec ${command} "$@"\n`), 0o755);
    }
  }

  get env() {
    const inherited = Object.entries(Deno.env.toObject()).filter(([name]) => !/^(EVEROS|OPENAI|OTEL)_/.test(name));
    return {
      ...Object.fromEntries(inherited),
      PATH: `${this.home}/npm/bin:${this.home}/bin:${Deno.env.get("PATH")}`,
      EVEROS_ROOT: this.root,
      EVEROS_API__PORT: String(this.#port),
      OPENAI_API_KEY: "sk-made-up",
      OPENAI_BASE_URL: `${this.provider.url}/v1`,
      npm_config_prefix: `${this.home}/npm`,
      npm_config_audit: "false",
      npm_config_update_notifier: "false",
    };
  }

  /** An example with this terminal's addresses, paths and secrets in place of those that it names. */
  localised(text: string) {
    const result = text
      .replace(/(localhost|127\.0\.0\.1):8000/g, `127.0.0.1:${this.#port}`)
      .replaceAll("https://api.openai.com", this.provider.url)
      .replaceAll("http://127.0.0.1:11434", this.model.url)
      .replace(/https:\/\/(crm\.)?example\.com|http:\/\/(localhost:4318|milvus\.internal:19530)/g, this.receiver.url)
      .replace(/example\.com|0\.0\.0\.0/g, "127.0.0.1")
      .replace(/postgres:\/\/\S+/g, this.databaseUrl)
      .replace(/~(?=\/)|(?<= )(?=\/backups|\/mnt)/g, this.home)
      .replaceAll("whsec_…", WEBHOOK_SECRET)
      .replaceAll("Bearer …", "Bearer made-up");
    const ours = [this.url, this.provider.url, this.model.url, this.receiver.url, this.databaseUrl];
    for (const [address] of result.matchAll(/https?:\/\/[\w.:-]+|(localhost|127\.0\.0\.1):\d+/g)) {
      assert.ok(ours.some((url) => `${url}/`.includes(`${address}/`)), `Nothing stands in for ${address}`);
    }
    return result;
  }

  /** `path` is relative to the home. */
  write(path: string, content: string | Uint8Array) {
    const file = join(this.home, path);
    Deno.mkdirSync(dirname(file), { recursive: true });
    Deno.writeFileSync(file, typeof content === "string" ? new TextEncoder().encode(content) : content);
    return file;
  }

  #spawn(script: string) {
    const child = spawn("bash", ["-euo", "pipefail", "-c", script], {
      cwd: this.home,
      env: this.env,
      stdio: ["ignore", "pipe", "pipe"],
      detached: true,
    });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => output += text);
    return { child, output: () => output, closed: once(child, "close") };
  }

  /** Gives all that a script prints. Each of its commands has to succeed. */
  async sh(script: string) {
    const { output, closed } = this.#spawn(script);
    const [code] = await closed;
    assert.equal(code, 0, `${script}\n${output()}`);
    return output();
  }

  python(code: string) {
    return this.sh(`"$PYTHON" -B ${this.write("example.py", code)}`);
  }

  typescript(code: string) {
    return this.sh(`deno run -A --config ${CHECKOUT}/deno.json ${this.write("example.ts", code)}`);
  }

  /** Runs a script that ends by starting the server, in place of any that runs. */
  async start(script = "everkeep server start") {
    await this.stop();
    const { child, output, closed } = this.#spawn(script);
    this.serverLog = output;
    this.#stopServer = () => {
      if (child.exitCode === null) Deno.kill(-child.pid!, "SIGTERM");
      return closed;
    };
    await eventually(() => assert.ok(output().includes(" is serving ") || child.exitCode !== null), 120_000);
    assert.equal(child.exitCode, null, output());
    return output();
  }

  async newDatabase() {
    this.#postgres ??= this.#parts.use(await PostgresServer.start("fsync = off"));
    this.databaseUrl = await this.#postgres.createDatabase();
  }

  async serving() {
    if (!this.#stopServer) await this.start();
  }

  async stop() {
    await this.#stopServer?.();
    this.#stopServer = undefined;
  }

  /** Calls a route that has to succeed, and gives its `data`. */
  async post(path: string, body: unknown): Promise<any> {
    await this.serving();
    const response = await this.client.request(`/api/v2/${path}`, { method: "POST", body: JSON.stringify(body) });
    return (await response.json()).data;
  }

  /** Stores an episode, whose one message is `m1`. */
  async remember(sender_id: string, content: string, session_id: string = crypto.randomUUID()) {
    const message = { message_id: "m1", sender_id, role: "user", timestamp: T0, content };
    await this.post("memory/add", { session_id, messages: [message] });
    await this.post("memory/flush", { session_id });
    await this.embedded();
  }

  embedded() {
    return eventually(async () => assert.equal((await this.client.health()).index.pending_vectors, 0), 300_000);
  }

  /** The first post to a path of example.com. */
  postTo(path: string) {
    return eventually(() => this.posts.find((post) => post.path === path) ?? assert.fail(this.serverLog()), 120_000);
  }

  async [Symbol.asyncDispose]() {
    await this.stop();
    await this.#parts.disposeAsync();
  }
}

// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createShardThreads, createStrategyThread, type Everkeep, openEverkeep } from "../../src/everkeep.ts";
import { createHandler, type Handler } from "../../src/interfaces/http/app.ts";
import { createEmbedder, type Embedder } from "../../src/providers/models/embedder.ts";
import { loadSettings } from "../../src/support/settings/load.ts";
import { settingsSchema } from "../../src/support/settings/schema.ts";
import type { CrashPoint } from "../../src/support/probe.ts";
import { JumpingClock } from "../../src/interfaces/testing/jumping_clock.ts";
import { filesHolding } from "./files.ts";
import { vectorSettingsFor } from "./milvus.ts";
import { databaseUrlFor } from "./postgres.ts";

export const T0 = Date.UTC(2026, 4, 4, 10);
export const MINUTE = 60_000;
export const DAY = 86_400_000;

export interface Reply {
  status: number;
  headers: Headers;
  body: any;
  data: any;
  error: any;
}

export function said(sender_id: string, content: unknown, timestamp = T0, more: object = {}) {
  return { sender_id, role: "user", timestamp, content, ...more };
}

export function answered(content: unknown, timestamp = T0 + 1000, more: object = {}) {
  return said("bot", content, timestamp, { role: "assistant", ...more });
}

/** Retries `check` until it stops throwing. */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 30_000): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  while (true) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > deadline) throw error;
      await sleep(10);
    }
  }
}

let realEmbedder: Promise<Embedder> | undefined;

/** The real default embedder, loaded once for all the tests of a file. */
export function sharedEmbedder() {
  return realEmbedder ??= (async () => {
    const embedder = createEmbedder(settingsSchema.parse({}).embedding);
    if (embedder.problem) embedder.start();
    await eventually(() => assert.equal(embedder.problem, null), 300_000);
    await embedder.encodeQuery("");
    return embedder;
  })();
}

/** Starting a worker costs more than most tests do. */
const shardThreads = createShardThreads();
const runner = createStrategyThread();

/** A whole Everkeep on a temporary root, with its routes called in process. */
export class TestServer {
  readonly clock = new JumpingClock();
  services!: Everkeep;
  handler!: Handler;
  #crash: { point: CrashPoint; skip: number; reached(): void } | undefined;
  readonly #frozen: ((error: Error) => void)[] = [];

  private constructor(readonly root: string, public settings: Record<string, any>) {}

  /** `settings` are as in everos.toml. `prepare` can fill the root before the first start. */
  static async start(settings: Record<string, any> = {}, prepare?: (root: string) => unknown) {
    const server = new TestServer(Deno.realPathSync(Deno.makeTempDirSync({ prefix: "everkeep-" })), settings);
    await prepare?.(server.root);
    await server.open();
    return server;
  }

  async open() {
    const database = { url: await databaseUrlFor(this.root) };
    this.services = await openEverkeep({
      root: this.root,
      settings:
        (await loadSettings(this.root, {}, { database, ...vectorSettingsFor(this.root), ...this.settings })).settings,
      clock: this.clock,
      embedder: this.settings.embedding ? undefined : await sharedEmbedder(),
      shardThreads,
      runner,
      probe: (point) => {
        if (this.#crash?.point !== point || this.#crash.skip-- > 0) return;
        this.#crash.reached();
        this.#crash = undefined;
        return new Promise((_, reject) => this.#frozen.push(reject));
      },
    });
    this.handler = createHandler(this.services);
    // A start waits only so long for users' strategies, which on a busy machine is not long enough.
    await eventually(() => assert.doesNotMatch(this.services.omeFile.problems.join(), /still loading/), 120_000);
  }

  /** Stops without waiting for runs, as a crash would. */
  async stop() {
    await this.services.close(0);
    // With the database closed this records nothing, and lets go of file locks as a dying process would.
    for (const reject of this.#frozen.splice(0)) reject(new Error("Crashed"));
  }

  async restart(whileStopped?: () => unknown) {
    await this.stop();
    await whileStopped?.();
    await this.open();
    // A node cannot know that the leases it finds were its own. This saves waiting for them to lapse.
    if (this.services.database.shared) await this.services.scheduler.reclaimAll();
  }

  /** Work that `stop` cut off may still create a lock file, so the folder goes in one step. */
  restartWithoutIndex() {
    return this.restart(() => {
      Deno.renameSync(`${this.root}/.index`, `${this.root}.index`);
      Deno.removeSync(`${this.root}.index`, { recursive: true });
    });
  }

  /** Freezes the work that next reaches `point`, and resolves then. Follow it with `restart`. */
  crashAt(point: CrashPoint, skip = 0) {
    return new Promise<void>((reached) => this.#crash = { point, skip, reached });
  }

  async request(method: string, path: string, body?: unknown, headers: Record<string, string> = {}): Promise<Reply> {
    const isRaw = body === undefined || typeof body === "string" || body instanceof FormData;
    const request = new Request(`http://127.0.0.1${path}`, {
      method,
      headers,
      body: isRaw ? body : JSON.stringify(body),
    });
    const response = await this.handler(request);
    const text = await response.text();
    const parsed = response.headers.get("content-type")?.includes("json") && text ? JSON.parse(text) : text;
    return { status: response.status, headers: response.headers, body: parsed, data: parsed.data, error: parsed.error };
  }

  /** Calls `/api/v2/memory/<verb>`. */
  post(verb: string, body: unknown, headers?: Record<string, string>) {
    return this.request("POST", `/api/v2/memory/${verb}`, body, headers);
  }

  /** The same, for a call that has to succeed. Returns its `data`. */
  async call(verb: string, body: any): Promise<any> {
    // A search waits only so long for vectors, which on a busy machine is not long enough.
    if (verb === "recall" || (verb === "search" && body.method !== "keyword")) await this.embedded();
    const { status, data, error } = await this.post(verb, body);
    assert.ok(status < 300, `${verb} answered ${status}: ${error?.message}`);
    return data;
  }

  /** Waits until every passage has its vector, unless there are none to be had. */
  embedded() {
    const { backfill, embedder, indexes } = this.services;
    return eventually(async () => {
      backfill.routine.wake();
      await backfill.routine.idle();
      const isOffline = embedder.problem || embedder.languageProblem?.includes("could not be downloaded");
      assert.ok(await backfill.pending() === 0 || isOffline || indexes.backendProblem);
    }, 120_000);
  }

  add(session_id: string, messages: unknown[], more: object = {}) {
    return this.call("add", { session_id, messages, ...more });
  }

  /** Adds and flushes. */
  async remember(session_id: string, messages: unknown[], scope: object = {}) {
    await this.add(session_id, messages, scope);
    return await this.call("flush", { session_id, ...scope });
  }

  async episodes(user_id: string, more: object = {}): Promise<any[]> {
    return (await this.call("get", { user_id, memory_type: "episode", sort_order: "asc", page_size: 100, ...more }))
      .episodes;
  }

  async search(user_id: string, query: string, more: object = {}): Promise<any[]> {
    return (await this.call("search", { user_id, query, ...more })).episodes;
  }

  async buffered(user_id: string, session_id: string): Promise<any[]> {
    return (await this.call("search", { user_id, query: "x", method: "keyword", filters: { session_id } }))
      .unprocessed_messages;
  }

  async health() {
    return (await this.request("GET", "/health")).body;
  }

  /** Waits until no run is due or under way. */
  settled() {
    return eventually(async () => {
      const busy = await this.services.database.sql.selectFrom("runs").select(["strategy", "error"])
        .where(({ or, eb }) =>
          or([eb("status", "=", "running"), eb("turn", "is not", null), eb("run_at", "<=", this.clock.now() + 1000)])
        )
        .execute();
      assert.deepEqual(busy, []);
    });
  }

  /** A path in a user's folder in the default scope. */
  pathOf(userFolder: string, ...rest: string[]) {
    return join(this.root, "default_app", "default_project", "users", userFolder, ...rest);
  }

  filesHolding(text: string, folder = this.root) {
    return filesHolding(folder, text);
  }

  async [Symbol.asyncDispose]() {
    await this.stop();
    // Work that was cut short may still be finishing a write.
    await eventually(() => Deno.remove(this.root, { recursive: true }));
  }
}

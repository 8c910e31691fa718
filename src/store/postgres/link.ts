import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { messageOf } from "../../support/errors.ts";
import { randomHex } from "../../support/hash.ts";
import { log } from "../../support/log.ts";

const HEARTBEAT_MS = 1000;
const ANSWER_MS = 4000;
const RECONNECT_MS = 250;
/** Notifications wait this long for their like, so a busy node sends few. */
const GATHER_MS = 25;

/**
 * A node's standing connection. It carries notifications, and its heartbeat tells an absent server from a slow
 * query, so that queries need no time limit. A lost notification costs only time: every listener polls as well.
 */
export class Link {
  /** Why the server cannot be reached. Null while it can. */
  problem: unknown = null;
  readonly #node = randomHex(12);
  readonly #listeners: { topic: string; action(subject: string): void }[] = [];
  readonly #outgoing = new Set<string>();
  readonly #closing = new AbortController();
  #client: pg.Client | null = null;
  #watching: Promise<void> = Promise.resolve();

  constructor(private readonly config: pg.ClientConfig, private readonly onAway: () => void) {}

  /** Throws if the first connection fails. Later ones are tried for as long as it takes. */
  async open(): Promise<void> {
    await this.#connect();
    this.#watching = this.#watch();
  }

  listen(topic: string, action: (subject: string) => void): void {
    this.#listeners.push({ topic, action });
  }

  notify(topic: string, subject: string): void {
    const payload = [this.#node, topic, subject].join("\n");
    if (this.#outgoing.has(payload)) return;
    this.#outgoing.add(payload);
    this.#rest(GATHER_MS).then(() => {
      this.#outgoing.delete(payload);
      return this.#client?.query("select pg_notify('everkeep', $1)", [payload]);
    }).catch(() => {});
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#watching;
    await this.#disconnect();
  }

  async #watch(): Promise<void> {
    while (await this.#rest(this.#client ? HEARTBEAT_MS : RECONNECT_MS)) {
      await this.#client?.query("select 1").catch(() => this.#disconnect());
      if (!this.#client) await this.#connect().then(() => this.#found(), (error) => this.#lost(error));
    }
  }

  async #connect(): Promise<void> {
    const client = new pg.Client({ ...this.config, connectionTimeoutMillis: ANSWER_MS, query_timeout: ANSWER_MS });
    // The next heartbeat meets the same error.
    client.on("error", () => {});
    client.on("notification", ({ payload = "" }) => {
      const [sender, heard, subject] = payload.split("\n");
      for (const { topic, action } of this.#listeners) if (topic === heard && sender !== this.#node) action(subject);
    });
    try {
      await client.connect();
      await client.query("listen everkeep");
      this.#client = client;
    } catch (error) {
      await client.end();
      throw error;
    }
  }

  async #disconnect(): Promise<void> {
    const client = this.#client;
    this.#client = null;
    await client?.end();
  }

  #found(): void {
    if (this.problem) log.info`PostgreSQL is back`;
    this.problem = null;
  }

  #lost(error: unknown): void {
    if (!this.problem) log.error`PostgreSQL is away, and requests get 503 until it is back: ${messageOf(error)}`;
    this.problem = error;
    this.onAway();
  }

  /** False when the link was closed meanwhile. */
  #rest(ms: number): Promise<boolean> {
    return sleep(ms, true, { signal: this.#closing.signal }).catch(() => false);
  }
}

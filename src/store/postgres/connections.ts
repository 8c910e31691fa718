import type { PostgresPool, PostgresPoolClient } from "kysely";
import pg from "pg";
import { DatabaseAwayError, translated } from "./errors.ts";
import { Link } from "./link.ts";

const CHECKOUT_MS = 10_000;
const MAX_NAMED_STATEMENTS = 400;

/**
 * A paused node must not keep its row locks, so the server ends a transaction that idles. The queue tables swing between
 * empty and large, so a plan that was cached for an empty one must not be a scan. A commit must be on disk.
 */
const SESSION = `
  set idle_in_transaction_session_timeout = '4s'; set enable_seqscan = off; set jit = off;
  select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'`;

/**
 * A transaction that waits for a lock soon gives up, and is run again. That ends a deadlock sooner than the server would,
 * and keeps a paused node's queued transactions from taking a lock in turn, each to idle with it.
 */
const BEGIN = "begin isolation level read committed; set local lock_timeout = '300ms'";

/** Counts, sums and times in ms all fit a double. */
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);
types.setTypeParser(pg.types.builtins.NUMERIC, Number);

/** The pool, as Kysely uses it. While the server is away every query fails at once, those under way included. */
export class Connections implements PostgresPool {
  readonly options = {};
  readonly link: Link;
  readonly #pool: pg.Pool;
  readonly #inUse = new Set<pg.PoolClient>();
  readonly #checkouts = new Set<Promise<unknown>>();
  readonly #names = new Map<string, string>();
  #isEnding = false;

  constructor(url: string, size: number) {
    const config = { connectionString: url, fallback_application_name: "everkeep", keepAlive: true, types };
    this.link = new Link(config, () => this.#inUse.forEach((client) => this.#release(client, true)));
    this.#pool = new pg.Pool({
      ...config,
      max: size,
      connectionTimeoutMillis: CHECKOUT_MS,
      // A broken connection also fails its next query, which is where that is dealt with.
      onConnect: (client) => client.on("error", () => {}).query(SESSION),
    }).on("error", () => {});
  }

  async connect(): Promise<PostgresPoolClient> {
    const client = await this.#checkOut();
    let isBroken = false;
    const query = (text: string, values: unknown[] = []): Promise<pg.QueryResult> =>
      client.query({ text: text === "begin" ? BEGIN : text, values, name: this.#nameOf(text, values) }).catch(
        (cause) => {
          const error = translated(cause);
          isBroken ||= error instanceof DatabaseAwayError;
          throw error;
        },
      );
    return { query, release: () => this.#release(client, isBroken) } as unknown as PostgresPoolClient;
  }

  async end(): Promise<void> {
    this.#isEnding = true;
    // A pool that has ended never answers those who were waiting for it.
    await Promise.allSettled(this.#checkouts);
    await Promise.all([this.#pool.end(), this.link.close()]);
  }

  async #checkOut(): Promise<pg.PoolClient> {
    const problem = this.#isEnding ? "this node is stopping" : this.link.problem;
    if (problem) throw new DatabaseAwayError(problem);
    const checkout = this.#pool.connect().catch((cause) => Promise.reject(new DatabaseAwayError(cause)));
    this.#checkouts.add(checkout);
    const client = await checkout.finally(() => this.#checkouts.delete(checkout));
    this.#inUse.add(client);
    return client;
  }

  #release(client: pg.PoolClient, destroy: boolean): void {
    if (this.#inUse.delete(client)) client.release(destroy);
  }

  /** A named statement is parsed and planned once per connection. */
  #nameOf(text: string, values: unknown[]): string | undefined {
    const names = this.#names;
    if (values.length > 0 && names.size < MAX_NAMED_STATEMENTS && !names.has(text)) names.set(text, `s${names.size}`);
    return names.get(text);
  }
}
